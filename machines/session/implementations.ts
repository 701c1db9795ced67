import { and, not, or, stateIn } from "xstate";
import { isDue } from "../deadlines.ts";
import { approvalActions, approvalGuards } from "./approvals.ts";
import { backlogActions, backlogGuards } from "./backlog.ts";
import { budgetActions, budgetGuards } from "./budgets.ts";
import { clockActions } from "./clock.ts";
import { deathActions, deathGuards } from "./deaths.ts";
import { debounceActions, debounceGuards } from "./debounce.ts";
import { hookActions, hookGuards } from "./hooks.ts";
import { overflowActions, overflowGuards } from "./overflow.ts";
import { queueActions, queueGuards } from "./queue.ts";
import { replyActions, replyGuards } from "./replies.ts";
import { retryActions, retryGuards } from "./retries.ts";
import { reviewActions, reviewGuards } from "./reviews.ts";
import { revisionActions, revisionGuards } from "./revisions.ts";
import { type GuardArgs, session } from "./setup.ts";
import { speechActions, speechGuards } from "./speech.ts";
import { stepActions, stepGuards } from "./steps.ts";
import { stopActions, stopGuards } from "./stopping.ts";
import { takeoverActions, takeoverGuards } from "./takeovers.ts";
import { turnActions, turnGuards } from "./turns.ts";

const hasWork = (args: GuardArgs): boolean =>
  backlogGuards.hasBacklog(args) || debounceGuards.holdsMessages(args) || speechGuards.isTranscribing(args);

/** Every action and guard that the chart names. */
export const implemented = session.extend({
  actions: {
    ...debounceActions,
    ...speechActions,
    ...hookActions,
    ...revisionActions,
    ...queueActions,
    ...overflowActions,
    ...backlogActions,
    ...turnActions,
    ...stepActions,
    ...retryActions,
    ...replyActions,
    ...stopActions,
    ...deathActions,
    ...clockActions,
    ...approvalActions,
    ...reviewActions,
    ...takeoverActions,
    ...budgetActions,
  },
  guards: {
    ...debounceGuards,
    ...speechGuards,
    ...hookGuards,
    ...revisionGuards,
    ...queueGuards,
    ...overflowGuards,
    ...backlogGuards,
    ...turnGuards,
    ...stepGuards,
    ...retryGuards,
    ...replyGuards,
    ...deathGuards,
    ...stopGuards,
    ...approvalGuards,
    ...reviewGuards,
    ...takeoverGuards,
    ...budgetGuards,
    isDue: ({ context, event }: GuardArgs) => isDue(context.deadlines, event),
    continuesHeldBatch: and([debounceGuards.continuesBatch, debounceGuards.asksToBeHeld]),
    refusesMessage: and([hookGuards.answersCheck, hookGuards.isRefused]),
    wakes: or([queueGuards.arrivalWantsTurn, not(hookGuards.isChecking)]),
    wakesFromTakeover: or([hasWork, not(takeoverGuards.hasTakeovers)]),
    wakesFromReview: or([hasWork, takeoverGuards.hasTakeovers, not(reviewGuards.hasReviews)]),
    steerIsReadyAtBoundary: and([stateIn("#boundary"), turnGuards.steerIsReady]),
    compactionIsOverBudget: and([stepGuards.owesCompaction, budgetGuards.runIsOverBudget]),
  },
});
