import type { SnapshotFrom, StateValue } from "xstate";
import type { SessionContext } from "./context.ts";
import { implemented } from "./implementations.ts";

const FAIL = ["noteFailure", "markFailed", "postFailureNotice"] as const;
const CANCEL_WAITING = ["noteCancelled", "cancelWaiting", "cancelBacklog"] as const;
const STOP_RUN = ["noteStopped", "closeOpenCalls", "markStopped"] as const;
const APPLY_DELETION = ["reviseWaiting", "applyDeletion"] as const;
const START_AT_ONCE = { guard: "arrivalWantsTurn", target: "awaitingSlot", actions: "takeArrival" } as const;
const TAKE_REPLY = ["recordStep", "takeReply"] as const;
const REPLIES = {
  "model.wroteBlock": { guard: "blockIsVisible", actions: ["postReply", "markReplied"] },
  "model.calledTools": { guard: "isCurrent", target: "boundary", actions: TAKE_REPLY },
  "model.answered": { guard: "isCurrent", target: "judging", actions: TAKE_REPLY },
} as const;
const GIVE_UP = [
  { guard: "recoveryHasReplied", target: "#draining", actions: "noteOutcome" },
  { guard: "mayAwaitProvider", target: "#awaitingProvider", actions: "awaitProvider" },
  { guard: "isCurrent", target: "#draining", actions: FAIL },
] as const;
const CLOSE_UNREPEATABLE = ["closeUnrepeatableCalls", "keepRepeatableCalls"] as const;
const INTERRUPT = { guard: "interruptIsWaiting", target: "aborting", actions: STOP_RUN } as const;
const CUT_SHORT = {
  stop: { target: "aborting", actions: [...CANCEL_WAITING, ...STOP_RUN] },
  cancel: { guard: "cancelsRun", target: "aborting", actions: STOP_RUN },
  deleted: { guard: "deletesRun", target: "aborting", actions: [...APPLY_DELETION, ...STOP_RUN] },
  "timer.run": { guard: "isDue", target: "aborting", actions: ["closeOpenCalls", ...FAIL] },
} as const;

/** One conversation: what waits, what runs, and what becomes of each message. */
export const sessionMachine = implemented.createMachine({
  id: "session",
  initial: "idle",
  context: { batches: [], arrivals: [], queue: [], overflow: [], run: null, step: 0, deadlines: {} },

  on: {
    message: [
      { guard: "sessionIsFull", actions: "noteTurnedAway" },
      { guard: "joinsBacklog", actions: ["noteInBacklog", "addToBacklog"] },
      { guard: "waitsForTranscript", actions: ["noteUnheard", "awaitTranscript"] },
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
    "transcription.lost": { actions: "markUnstarted" },
    "timer.debounce": { guard: "isDue", actions: "flushDue" },
    "timer.quiet": { guard: "isDue", actions: "endQuiet" },
    "timer.backlog": [
      { guard: "readIsDue", actions: ["cancelRead", "readBacklog", "shrinkBacklog"] },
      { guard: "isDue", actions: "cancelRead" },
    ],
    "clock.stepped": { actions: "followClock" },
    stop: { actions: CANCEL_WAITING },
    cancel: { actions: CANCEL_WAITING },
  },

  // Places each arrival that the current state does not start a turn with.
  always: [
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
        { guard: "isTranscribing", target: "transcribing" },
      ],
    },

    transcribing: {
      description: "A voice message is being transcribed, and nothing else waits for a turn.",
      always: [START_AT_ONCE, { guard: "nothingIsUnheard", target: "idle" }],
    },

    debouncing: {
      description: "A sender may still be typing.",
      always: [START_AT_ONCE, { guard: "holdsNothing", target: "idle" }],
    },

    awaitingSlot: {
      id: "awaitingSlot",
      description: "The turn is chosen and waits for one of the gateway's run slots.",
      tags: "wantsSlot",
      always: { guard: "interruptIsWaiting", target: "draining", actions: "noteStopped" },
      on: {
        "slot.granted": [
          {
            guard: "isTurn",
            target: "active",
            actions: ["recordTurn", "forgetOverflow", "noteMerged", "noteRunning", "startClock"],
          },
          { target: "active", actions: ["noteRunning", "startClock"] },
        ],
        stop: { target: "draining", actions: [...CANCEL_WAITING, "noteStopped"] },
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
      always: INTERRUPT,
      on: {
        ...CUT_SHORT,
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

        step: {
          initial: "boundary",
          states: {
            boundary: {
              id: "boundary",
              description: "Between two steps: the only place where a steer is taken.",
              always: [
                { guard: "owesCompaction", target: "compacting" },
                { guard: "owesContinuation", target: "continuing" },
                { guard: "hasPendingCalls", target: "callingTools" },
                { guard: "isOutOfSteps", target: "#draining", actions: FAIL },
                { description: "let others run", guard: "yieldsSlot", target: "#resuming" },
                { guard: "noSteerIsReady", target: "callingModel" },
              ],
            },

            callingModel: {
              entry: ["nextStep", "callModel"],
              exit: "forgetDeaths",
              on: {
                ...REPLIES,
                "model.reachedLimit": { guard: "isCurrent", target: "continuing", actions: TAKE_REPLY },
                "model.failed": [
                  { guard: "mayRetry", target: "#backingOff", actions: "scheduleRetry" },
                  { guard: "mayCompact", target: "compacting" },
                  { guard: "mayShortenHistory", target: "boundary", actions: "shortenHistory" },
                  { guard: "mayFallBack", target: "boundary", actions: "fallBack" },
                  ...GIVE_UP,
                ],
                "context.full": { guard: "isCurrent", target: "compacting" },
                resume: "boundary",
              },
            },

            continuing: {
              description: "An answer reached the output limit, and the model is asked once for the rest.",
              entry: ["nextStep", "continueAnswer"],
              exit: "forgetDeaths",
              on: {
                ...REPLIES,
                "model.failed": { guard: "isCurrent", target: "#draining", actions: FAIL },
                "process.died": {
                  guard: "mayBeKilling",
                  target: "#backingOff",
                  actions: ["countDeath", "pauseSuspect", "resumeContinuing"],
                },
                resume: { target: "continuing", reenter: true },
              },
            },

            callingTools: {
              entry: ["launchCalls", "nextStep", "callTools"],
              always: { guard: "callsHaveFinished", target: "boundary" },
              on: {
                "tool.finished": { guard: "isRunningCall", actions: ["recordStep", "finishCall", "forgetDeaths"] },
                resume: { actions: [...CLOSE_UNREPEATABLE, "nextStep", "callTools"] },
              },
            },

            compacting: {
              entry: ["nextStep", "compact"],
              exit: "forgetDeaths",
              on: {
                "compaction.finished": [
                  { guard: "endsCompactCommand", target: "#draining", actions: ["recordStep", "noteOutcome"] },
                  { guard: "isCurrent", target: "boundary", actions: ["recordStep", "markCompacted"] },
                ],
                "model.failed": [
                  { guard: "mayRetry", target: "#backingOff", actions: ["scheduleRetry", "resumeCompacting"] },
                  { guard: "endsCompactCommandBadly", target: "#draining", actions: ["recordStep", "noteOutcome"] },
                  { guard: "summaryModelFailed", target: "boundary", actions: "markCompacted" },
                  { guard: "mayFallBack", target: "boundary", actions: "fallBack" },
                  ...GIVE_UP,
                ],
                "process.died": {
                  guard: "mayBeKilling",
                  target: "#backingOff",
                  actions: ["countDeath", "pauseSuspect", "resumeCompacting"],
                },
                resume: { target: "compacting", reenter: true },
              },
            },

            judging: {
              description: "Decides who sees the final.",
              always: [
                { guard: "finalIsVisible", target: "answered", actions: ["postReply", "markReplied"] },
                { guard: "mayAskAgain", target: "boundary", actions: "askAgain" },
                { guard: "finalIsMissing", target: "#draining", actions: FAIL },
                {
                  description: "recovery retry",
                  guard: "finalIsStranded",
                  target: "#awaitingSlot",
                  actions: ["withholdFinal", "stopClock", "startRecovery"],
                },
                {
                  guard: "recoverySentNothing",
                  target: "#draining",
                  actions: ["noteStranded", "postStrandedNotice"],
                },
                { target: "answered", actions: "withholdFinal" },
              ],
            },

            answered: {
              always: [
                { guard: "steerIsReady", target: "boundary" },
                { target: "#draining", actions: "noteOutcome" },
              ],
            },
          },
        },
      },
    },

    suspended: {
      description: "The run keeps its work, and holds no slot.",
      initial: "backingOff",
      exit: "cancelLate",
      always: [INTERRUPT, { guard: "someoneIsUntold", actions: "scheduleLate" }],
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
        resuming: {
          id: "resuming",
          description: "It waits for a run slot again.",
          tags: "wantsSlot",
          entry: "pauseClock",
          on: { "slot.granted": { target: "#active", actions: "startClock" } },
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
  | "debouncing"
  | "awaitingSlot"
  | "running"
  | "steering"
  | "suspended"
  | "aborting"
  | "draining";

/** The one word for where a session is. */
export function stateOf({ value }: SessionSnapshot): SessionState {
  if (typeof value === "string") return value;
  return "active" in value ? value.active.input : "suspended";
}
