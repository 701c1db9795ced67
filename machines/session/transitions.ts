// Transitions and lists of actions that several states of the chart share.

export const FAIL = ["noteFailure", "markFailed", "postFailureNotice"] as const;
export const CANCEL_WAITING = ["noteCancelled", "cancelWaiting", "cancelBacklog"] as const;
export const STOP_RUN = ["noteStopped", "closeOpenCalls", "markStopped"] as const;
export const APPLY_DELETION = ["reviseWaiting", "applyDeletion"] as const;
export const START_AT_ONCE = { guard: "arrivalWantsTurn", target: "awaitingSlot", actions: "takeArrival" } as const;
export const TAKE_REPLY = ["recordStep", "takeReply"] as const;
export const HOLD = ["holdForReview", "addReview"] as const;
export const REPLIES = {
  "model.wroteBlock": [
    { guard: "blockNeedsReview", actions: [...HOLD, "markReplied"] },
    { guard: "blockIsVisible", actions: ["postReply", "markReplied"] },
  ],
  "model.calledTools": { guard: "isCurrent", target: "boundary", actions: TAKE_REPLY },
  "model.answered": { guard: "isCurrent", target: "judging", actions: TAKE_REPLY },
} as const;
export const GIVE_UP = [
  { guard: "recoveryHasReplied", target: "#draining", actions: "noteOutcome" },
  { guard: "mayAwaitProvider", target: "#awaitingProvider", actions: "awaitProvider" },
  { guard: "isCurrent", target: "#draining", actions: FAIL },
] as const;
export const CLOSE_UNREPEATABLE = ["closeUnrepeatableCalls", "keepRepeatableCalls"] as const;
export const INTERRUPT = { guard: "interruptIsWaiting", target: "aborting", actions: STOP_RUN } as const;
export const FINISH_CALL = ["recordStep", "finishCall", "forgetDeaths"] as const;
export const TAKE_OVER = ["beginTakeover", "addTakeover"] as const;
export const END_TAKEOVER = ["endTakeover", "forgetTakeover"] as const;
export const LEAVE_TO_PERSON = ["leaveRunToPerson", "markRunOwed"] as const;
export const YIELD_TO_PERSON = {
  guard: "runIsTakenOver",
  target: "aborting",
  actions: ["closeOpenCalls", ...LEAVE_TO_PERSON, "markTakenOver"],
} as const;
export const CUT_SHORT = {
  stop: { target: "aborting", actions: [...CANCEL_WAITING, ...STOP_RUN] },
  cancel: { guard: "cancelsRun", target: "aborting", actions: STOP_RUN },
  deleted: { guard: "deletesRun", target: "aborting", actions: [...APPLY_DELETION, ...STOP_RUN] },
  "timer.run": { guard: "isDue", target: "aborting", actions: ["closeOpenCalls", ...FAIL] },
} as const;
export const REFUSE = ["noteOverBudget", "tellOverBudget"] as const;
export const REFUSE_RUN = [...REFUSE, "stopRest", "tellRest"] as const;
export const OVER_BUDGET = { target: "#draining", actions: ["closeOpenCalls", ...REFUSE_RUN, "markFailed"] } as const;
