import { and, type SnapshotFrom, stateIn, type StateValue } from "xstate";
import { isDue } from "../deadlines.ts";
import type { SessionContext } from "./context.ts";
import { debounceActions, debounceGuards } from "./debounce.ts";
import { queueActions, queueGuards } from "./queue.ts";
import { replyActions, replyGuards } from "./replies.ts";
import { type GuardArgs, session } from "./setup.ts";
import { stepActions, stepGuards } from "./steps.ts";
import { stopActions, stopGuards } from "./stopping.ts";
import { turnActions, turnGuards } from "./turns.ts";

const FAIL = ["noteFailure", "markFailed", "postFailureNotice"] as const;
const CANCEL_WAITING = ["noteCancelled", "cancelWaiting"] as const;
const STOP_RUN = ["noteStopped", "closeOpenCalls", "markStopped"] as const;
const START_AT_ONCE = { guard: "arrivalWantsTurn", target: "awaitingSlot", actions: "takeArrival" } as const;
const TAKE_REPLY = ["recordStep", "takeReply"] as const;
const REPLIES = {
  "model.wroteBlock": { guard: "blockIsVisible", actions: ["postReply", "markReplied"] },
  "model.calledTools": { guard: "isCurrent", target: "boundary", actions: TAKE_REPLY },
  "model.answered": { guard: "isCurrent", target: "judging", actions: TAKE_REPLY },
} as const;

/** One conversation: what waits, what runs, and what becomes of each message. */
export const sessionMachine = session
  .extend({
    actions: { ...debounceActions, ...queueActions, ...turnActions, ...stepActions, ...replyActions, ...stopActions },
    guards: {
      ...debounceGuards,
      ...queueGuards,
      ...turnGuards,
      ...stepGuards,
      ...replyGuards,
      ...stopGuards,
      isDue: ({ context, event }: GuardArgs) => isDue(context.deadlines, event),
      steerIsReadyAtBoundary: and([stateIn("#boundary"), turnGuards.steerIsReady]),
    },
  })
  .createMachine({
    id: "session",
    initial: "idle",
    context: { batches: [], arrivals: [], queue: [], overflow: [], run: null, step: 0, deadlines: {} },

    on: {
      message: [
        { guard: "asksToBeHeld", actions: ["flushSender", "hold", "noteHeld"] },
        { actions: ["flushSender", "arrive"] },
      ],
      "timer.debounce": { guard: "isDue", actions: "flushDue" },
      "timer.quiet": { guard: "isDue", actions: "endQuiet" },
      stop: { actions: CANCEL_WAITING },
      cancel: { actions: CANCEL_WAITING },
    },

    // Places each arrival that the current state does not start a turn with.
    always: [
      { guard: "arrivalIsUnaddressed", actions: ["keepAsHistory", "forgetArrival"] },
      { guard: "arrivalInterrupts", actions: ["noteSuperseded", "noteQueued", "replaceQueue"] },
      { description: "refuse the newest", guard: "overflowNew", actions: ["noteRejected", "forgetArrival"] },
      { description: "drop the oldest", guard: "overflowOld", actions: ["noteDiscarded", "forgetOldest"] },
      {
        description: "summarize the oldest",
        guard: "overflowSummarize",
        actions: ["noteSummarized", "summarizeOldest", "forgetOldest"],
      },
      { guard: "hasArrival", actions: ["noteQueued", "enqueue"] },
    ],

    states: {
      idle: {
        description: "Nothing waits and nothing runs.",
        entry: "endQuiet",
        always: [START_AT_ONCE, { guard: "holdsMessages", target: "debouncing" }],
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
              actions: ["recordTurn", "forgetOverflow", "noteMerged", "noteRunning"],
            },
            { target: "active", actions: "noteRunning" },
          ],
          stop: { target: "draining", actions: [...CANCEL_WAITING, "noteStopped"] },
          cancel: { guard: "cancelsRun", target: "draining", actions: "noteStopped" },
        },
      },

      active: {
        description: "A run is under way.",
        type: "parallel",
        tags: "holdsSlot",
        entry: "startClock",
        exit: "stopClock",
        always: { guard: "interruptIsWaiting", target: "aborting", actions: STOP_RUN },
        on: {
          stop: { target: "aborting", actions: [...CANCEL_WAITING, ...STOP_RUN] },
          cancel: { guard: "cancelsRun", target: "aborting", actions: STOP_RUN },
          "timer.run": { guard: "isDue", target: "aborting", actions: ["closeOpenCalls", ...FAIL] },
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
                  { guard: "isCompactCommand", target: "compacting" },
                  { guard: "hasPendingCalls", target: "callingTools" },
                  { guard: "isOutOfSteps", target: "#draining", actions: FAIL },
                  { guard: "noSteerIsReady", target: "callingModel" },
                ],
              },

              callingModel: {
                entry: ["nextStep", "callModel"],
                on: {
                  ...REPLIES,
                  "model.reachedLimit": { guard: "isCurrent", target: "continuing", actions: TAKE_REPLY },
                  "model.failed": [
                    { guard: "mayRetry", target: "backingOff", actions: "scheduleRetry" },
                    { guard: "mayCompact", target: "compacting" },
                    { guard: "mayShortenHistory", target: "boundary", actions: "shortenHistory" },
                    { guard: "mayFallBack", target: "boundary", actions: "fallBack" },
                    { guard: "recoveryHasReplied", target: "#draining", actions: "noteOutcome" },
                    { guard: "isCurrent", target: "#draining", actions: FAIL },
                  ],
                  "context.full": { guard: "isCurrent", target: "compacting" },
                  resume: "boundary",
                },
              },

              continuing: {
                description: "An answer reached the output limit, and the model is asked once for the rest.",
                entry: ["nextStep", "continueAnswer"],
                on: {
                  ...REPLIES,
                  "model.failed": { guard: "isCurrent", target: "#draining", actions: FAIL },
                  resume: { target: "continuing", reenter: true },
                },
              },

              backingOff: {
                exit: "cancelRetry",
                on: { "timer.retry": { guard: "isDue", target: "boundary" } },
              },

              callingTools: {
                entry: ["launchCalls", "nextStep", "callTools"],
                always: { guard: "callsHaveFinished", target: "boundary" },
                on: {
                  "tool.finished": { guard: "isRunningCall", actions: ["recordStep", "finishCall"] },
                  resume: { actions: ["closeUnrepeatableCalls", "keepRepeatableCalls", "nextStep", "callTools"] },
                },
              },

              compacting: {
                entry: ["nextStep", "compact"],
                on: {
                  "compaction.finished": [
                    { guard: "endsCompactCommand", target: "#draining", actions: ["recordStep", "noteOutcome"] },
                    { guard: "isCurrent", target: "boundary", actions: ["recordStep", "markCompacted"] },
                  ],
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
                    actions: ["withholdFinal", "startRecovery"],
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
          { guard: "queueIsEmpty", target: "idle" },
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

export type SessionState = "idle" | "debouncing" | "awaitingSlot" | "running" | "steering" | "aborting" | "draining";

/** The one word for where a session is. */
export function stateOf({ value }: SessionSnapshot): SessionState {
  return typeof value === "string" ? value : value.active.input;
}
