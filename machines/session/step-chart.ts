import { implemented } from "./implementations.ts";
import {
  CLOSE_UNREPEATABLE,
  FAIL,
  FINISH_CALL,
  GIVE_UP,
  HOLD,
  LEAVE_TO_PERSON,
  OVER_BUDGET,
  REPLIES,
  TAKE_OVER,
  TAKE_REPLY,
} from "./transitions.ts";

/** The region of an active run that holds its step: the loop of model and tools. */
export const stepChart = implemented.createStateConfig({
  initial: "boundary",
  states: {
    boundary: {
      id: "boundary",
      description: "Between two steps: the only place where a steer is taken.",
      always: [
        { guard: "compactionIsOverBudget", ...OVER_BUDGET },
        { guard: "owesCompaction", target: "compacting" },
        { guard: "owesContinuation", target: "continuing" },
        { guard: "nextCallAsks", target: "#awaitingApproval" },
        { guard: "hasPendingCalls", target: "callingTools" },
        { guard: "isOutOfSteps", target: "#draining", actions: FAIL },
        {
          guard: "hasRepliedOverBudget",
          target: "#draining",
          actions: ["closeOpenCalls", "tellOverBudget", "noteOutcome"],
        },
        { guard: "runIsOverBudget", ...OVER_BUDGET },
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
          { guard: "resultIsOverBudget", ...OVER_BUDGET },
          { guard: "mayRetry", target: "#backingOff", actions: "scheduleRetry" },
          { guard: "mayCompact", target: "compacting" },
          { guard: "mayShortenHistory", target: "boundary", actions: "shortenHistory" },
          { guard: "mayFallBack", target: "boundary", actions: "fallBack" },
          ...GIVE_UP,
        ],
        "context.full": [
          { guard: "resultIsOverBudget", ...OVER_BUDGET },
          { guard: "isCurrent", target: "compacting" },
        ],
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
        "tool.finished": [
          {
            description: "hand off",
            guard: "handsOff",
            target: "#draining",
            actions: ["recordStep", "closeLaterCalls", "markTakenOver", ...TAKE_OVER, ...LEAVE_TO_PERSON],
          },
          { guard: "resultNeedsReview", actions: [...FINISH_CALL, ...HOLD] },
          { guard: "isRunningCall", actions: FINISH_CALL },
        ],
        resume: [
          { guard: "someCallIsRepeatable", actions: [...CLOSE_UNREPEATABLE, "nextStep", "callTools"] },
          { actions: [...CLOSE_UNREPEATABLE, "nextStep"] },
        ],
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
        resume: [
          { guard: "runIsOverBudget", ...OVER_BUDGET },
          { target: "compacting", reenter: true },
        ],
      },
    },

    judging: {
      description: "Decides who sees the final.",
      always: [
        { guard: "finalNeedsReview", target: "answered", actions: [...HOLD, "markReplied"] },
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
});
