import type { SnapshotFrom, StateValue } from "xstate";
import type { SessionContext } from "./context.ts";
import { implemented } from "./implementations.ts";
import { stepChart } from "./step-chart.ts";
import {
  APPLY_DELETION,
  CANCEL_WAITING,
  CLOSE_UNREPEATABLE,
  CUT_SHORT,
  END_TAKEOVER,
  INTERRUPT,
  LEAVE_TO_PERSON,
  REFUSE,
  REFUSE_RUN,
  START_AT_ONCE,
  TAKE_OVER,
  YIELD_TO_PERSON,
} from "./transitions.ts";

/** One conversation: what waits, what runs, and what becomes of each message. */
export const sessionMachine = implemented.createMachine({
  id: "session",
  initial: "idle",
  context: { batches: [], arrivals: [], queue: [], overflow: [], run: null, step: 0, deadlines: {} },

  on: {
    message: [
      { guard: "goesToPerson", actions: "arrive" },
      { guard: "messageIsOverBudget", actions: REFUSE },
      { guard: "sessionIsFull", actions: "noteTurnedAway" },
      { guard: "joinsBacklog", actions: ["noteInBacklog", "addToBacklog"] },
      { guard: "waitsForCheck", actions: ["noteUnchecked", "addUnheard"] },
      { guard: "waitsForTranscript", actions: ["noteUnheard", "addUnheard"] },
      { guard: "continuesHeldBatch", actions: ["hold", "noteHeld"] },
      { guard: "continuesBatch", actions: "completeBatch" },
      { guard: "asksToBeHeld", actions: ["flushSender", "hold", "noteHeld"] },
      { actions: ["flushSender", "arrive"] },
    ],
    edited: [
      { description: "replace", guard: "messageWaits", actions: ["reviseWaiting", "applyEdit"] },
      { description: "steer", guard: "editsRun", actions: "steerWithEdit" },
      { description: "correct", actions: "applyEdit" },
    ],
    deleted: { actions: [...APPLY_DELETION, "markDeletedInRun"] },
    transcribed: { guard: "isTranscribing", actions: "markHeard" },
    checked: [
      { guard: "refusesMessage", actions: ["refuseByHook", "forgetRefused"] },
      { guard: "answersCheck", actions: "markChecked" },
    ],
    "transcription.lost": { actions: "markUnstarted" },
    "timer.debounce": { guard: "isDue", actions: "flushDue" },
    "timer.quiet": { guard: "isDue", actions: "endQuiet" },
    "timer.backlog": [
      { guard: "readIsDue", actions: ["cancelRead", "readBacklog", "shrinkBacklog"] },
      { guard: "isDue", actions: "cancelRead" },
    ],
    "review.answered": { guard: "answersReview", actions: ["endReview", "forgetReview"] },
    takeover: { guard: "namesFreeChat", actions: TAKE_OVER },
    "takeover.renewed": { guard: "namesTakenChat", actions: "renewTakeover" },
    release: { guard: "namesTakenChat", actions: END_TAKEOVER },
    "timer.takeover": { guard: "isDue", actions: END_TAKEOVER },
    "tasks.restored": { actions: ["restoreReviews", "restoreTakeovers"] },
    "clock.stepped": { actions: "followClock" },
    stop: { actions: CANCEL_WAITING },
    cancel: { actions: CANCEL_WAITING },
  },

  // Places each arrival that the current state does not start a turn with.
  always: [
    { guard: "someAreForPerson", actions: ["keepForPerson", "forgetKept"] },
    { guard: "arrivalIsUnaddressed", actions: ["keepAsHistory", "forgetArrival"] },
    { guard: "arrivalInterrupts", actions: ["noteSuperseded", "noteQueued", "replaceQueue"] },
    {
      description: "refuse the newest",
      guard: "overflowNew",
      actions: ["noteRejected", "forgetExcess"],
    },
    {
      description: "drop the oldest",
      guard: "overflowOld",
      actions: ["noteDiscarded", "forgetExcess"],
    },
    {
      description: "summarize the oldest",
      guard: "overflowSummarize",
      actions: ["noteSummarized", "summarizeExcess", "forgetExcess"],
    },
    { guard: "hasArrival", actions: ["noteQueued", "enqueue"] },
    { guard: "someAreHeard", actions: ["readHeard", "forgetHeard"] },
    { guard: "recordingIsNext", actions: ["transcribe", "markStarted"] },
    { guard: "checkIsDue", actions: ["check", "markAsked"] },
    { guard: "backlogCanMove", actions: "scheduleRead" },
  ],

  states: {
    idle: {
      description: "Nothing waits and nothing runs.",
      entry: ["endQuiet", "forgetSenders"],
      always: [
        START_AT_ONCE,
        { guard: "hasBacklog", target: "draining" },
        { guard: "holdsMessages", target: "debouncing" },
        { guard: "isChecking", target: "checking" },
        { guard: "isTranscribing", target: "transcribing" },
        { guard: "hasTakeovers", target: "takenOver" },
        { guard: "hasReviews", target: "awaitingReview" },
      ],
    },

    takenOver: {
      description: "A person has one of its chats, and nothing waits for a turn.",
      always: [START_AT_ONCE, { guard: "wakesFromTakeover", target: "idle" }],
    },

    awaitingReview: {
      description: "A reply is held until a person sends or discards it, and nothing waits for a turn.",
      always: [START_AT_ONCE, { guard: "wakesFromReview", target: "idle" }],
    },

    transcribing: {
      description: "A voice message is being transcribed, and nothing else waits for a turn.",
      always: [START_AT_ONCE, { guard: "allAreHeard", target: "idle" }, { guard: "isChecking", target: "checking" }],
    },

    checking: {
      description: "A plugin's hook has yet to pass a message, and nothing else waits for a turn.",
      always: { guard: "wakes", target: "idle" },
    },

    debouncing: {
      description: "A sender may still be typing.",
      always: [START_AT_ONCE, { guard: "holdsNothing", target: "idle" }],
    },

    awaitingSlot: {
      id: "awaitingSlot",
      description: "The turn is chosen and waits for one of the gateway's run slots.",
      tags: "wantsSlot",
      always: [
        { guard: "runIsTakenOver", target: "draining", actions: LEAVE_TO_PERSON },
        { guard: "interruptIsWaiting", target: "draining", actions: "noteStopped" },
      ],
      on: {
        "slot.granted": [
          { guard: "newTurnIsOverBudget", target: "draining", actions: [...REFUSE, "requeueRest"] },
          { guard: "runIsOverBudget", target: "draining", actions: REFUSE_RUN },
          {
            guard: "isTurn",
            target: "active",
            actions: ["tighten", "recordTurn", "forgetOverflow", "noteMerged", "noteRunning", "startClock"],
          },
          { target: "active", actions: ["noteRunning", "startClock"] },
        ],
        stop: { guard: "stopsChosenTurn", target: "draining", actions: [...CANCEL_WAITING, "noteStopped"] },
        cancel: { guard: "cancelsRun", target: "draining", actions: "noteStopped" },
        edited: { guard: "isInChosenTurn", actions: ["reviseChosenTurn", "applyEdit"] },
        deleted: [
          { guard: "deletesRun", target: "draining", actions: [...APPLY_DELETION, "noteStopped"] },
          { guard: "isInChosenTurn", actions: ["reviseChosenTurn", ...APPLY_DELETION] },
        ],
      },
    },

    active: {
      id: "active",
      description: "A run is under way.",
      type: "parallel",
      tags: "holdsSlot",
      always: [YIELD_TO_PERSON, INTERRUPT],
      on: {
        ...CUT_SHORT,
        "hook.refused": {
          guard: "isCurrent",
          target: "aborting",
          actions: ["recordStep", "finishCall", "closeOpenCalls", "refuseByHook", "markFailed"],
        },
        downtime: { actions: "skipDowntime" },
        "process.died": [
          {
            guard: "keepsKilling",
            target: "draining",
            actions: [...CLOSE_UNREPEATABLE, "closeOpenCalls", "noteSetAside", "markFailed", "postSetAsideNotice"],
          },
          {
            guard: "mayBeKilling",
            target: "#backingOff",
            actions: ["countDeath", "pauseSuspect", ...CLOSE_UNREPEATABLE, "putCallsBack"],
          },
          { actions: "countDeath" },
        ],
      },
      states: {
        input: {
          initial: "running",
          states: {
            running: {
              description: "The run has everything that was said to it.",
              always: { guard: "hasSteers", target: "steering" },
            },
            steering: {
              description: "Newer messages will join the run at its next boundary.",
              always: [
                {
                  guard: "steerIsReadyAtBoundary",
                  target: "running",
                  actions: ["skipPendingCalls", "recordSteers", "forgetOverflow", "noteSteered", "takeSteers"],
                },
                { guard: "hasNoSteers", target: "running" },
              ],
            },
          },
        },

        step: stepChart,
      },
    },

    suspended: {
      description: "The run keeps its work, and holds no slot.",
      initial: "backingOff",
      exit: "cancelLate",
      always: [YIELD_TO_PERSON, INTERRUPT, { guard: "someoneIsUntold", actions: "scheduleLate" }],
      on: {
        ...CUT_SHORT,
        downtime: { actions: "skipDowntime" },
        "timer.late": { guard: "isDue", actions: ["tellLate", "markTold", "cancelLate"] },
      },
      states: {
        backingOff: {
          id: "backingOff",
          description: "A step failed, or the process died in it, and it is made again after a pause.",
          exit: "cancelRetry",
          on: {
            "timer.retry": [
              { description: "format 1", guard: "retryIsDueInSlot", target: "#active" },
              { guard: "isDue", target: "resuming" },
            ],
          },
        },
        awaitingProvider: {
          id: "awaitingProvider",
          description: "Its provider is down, and is probed by one run at a time.",
          exit: "cancelRetry",
          on: {
            "provider.ready": "resuming",
            "timer.retry": { guard: "isDue", target: "resuming" },
          },
        },
        awaitingApproval: {
          id: "awaitingApproval",
          description: "Its next call runs only if a person approves it in time.",
          entry: ["pauseClock", "startExpiry", "askApproval"],
          exit: ["endApproval", "settleCall", "cancelExpiry"],
          always: { guard: "someoneWaitsUntold", actions: ["tellWaiting", "markToldOfApproval"] },
          on: {
            "approval.answered": { guard: "answersInTime", target: "resuming" },
            "timer.approval": { guard: "isDue", target: "resuming" },
            deleted: {
              description: "a ban",
              guard: "bansFromRun",
              target: "resuming",
              actions: [...APPLY_DELETION, "markDeletedInRun", "skipPendingCalls", "forgetPendingCalls"],
            },
          },
        },
        resuming: {
          id: "resuming",
          description: "It waits for a run slot again.",
          tags: "wantsSlot",
          entry: "pauseClock",
          on: { "slot.granted": { target: "#active", actions: ["tighten", "startClock"] } },
        },
      },
    },

    aborting: {
      description: "The run was cut short. The next one starts once its work has ended.",
      tags: "holdsSlot",
      entry: ["forgetRun", "halt", "startGrace"],
      exit: "endGrace",
      on: {
        "run.halted": { guard: "isCurrent", target: "draining" },
        "timer.halt": { guard: "isDue", target: "draining" },
        resume: "draining",
      },
    },

    draining: {
      id: "draining",
      description: "Waiting messages get their turns, once their senders have gone quiet.",
      entry: "forgetRun",
      always: [
        { guard: "nothingWaits", target: "idle" },
        { guard: "quietHasElapsed", target: "awaitingSlot", actions: "takeNextTurn" },
      ],
    },
  },
});

export type SessionSnapshot = SnapshotFrom<typeof sessionMachine>;

/** A snapshot as plain JSON. */
export interface SnapshotData {
  value: StateValue;
  context: SessionContext;
}

export type SessionState =
  | "idle"
  | "transcribing"
  | "checking"
  | "debouncing"
  | "awaitingSlot"
  | "running"
  | "steering"
  | "suspended"
  | "awaitingApproval"
  | "awaitingReview"
  | "takenOver"
  | "aborting"
  | "draining";

/** The one word for where a session is. */
export function stateOf({ value }: Pick<SnapshotData, "value">): SessionState {
  const known = value as SessionSnapshot["value"];
  if (typeof known === "string") return known;
  if ("active" in known) return known.active.input;
  return known.suspended === "awaitingApproval" ? known.suspended : "suspended";
}

/** In these a session may stay for days. It has no work under way, so it needs neither an actor nor a `resume`. */
const WAITING_FOR_PERSON: readonly SessionState[] = ["awaitingApproval", "awaitingReview", "takenOver"];

export const waitsForPerson = (snapshot: Pick<SnapshotData, "value">): boolean =>
  WAITING_FOR_PERSON.includes(stateOf(snapshot));
