import { assertEvent } from "xstate";
import { runOf, type SessionContext } from "./context.ts";
import { finalIsVisible, replyGuards } from "./replies.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { isRunningCall } from "./steps.ts";

// A held reply ends its run, as a sent one does. Otherwise one reviewer's lunch would stop every chat of the session.

/** The task of the reply that came with the event. */
function reviewOf({ event }: GuardArgs): string | undefined {
  return event.type === "model.answered" ? event.final.review : "review" in event ? event.review : undefined;
}

const withReviews = (reviews: string[]): Pick<SessionContext, "reviews"> => ({
  reviews: reviews.length > 0 ? reviews : undefined,
});

export const reviewGuards = {
  blockNeedsReview: (args) => reviewOf(args) !== undefined && replyGuards.blockIsVisible(args),
  resultNeedsReview: (args) => reviewOf(args) !== undefined && isRunningCall(args),
  finalNeedsReview: ({ context }) => context.run?.final?.review !== undefined && finalIsVisible(runOf(context)),
  answersReview: ({ context, event }) =>
    event.type === "review.answered" && context.reviews?.includes(event.task) === true,
  hasReviews: ({ context }) => context.reviews !== undefined,
} satisfies Guards;

export const reviewActions = {
  holdForReview: session.emit((args) => ({
    type: "holdForReview",
    lead: runOf(args.context).lead.id,
    task: reviewOf(args) ?? "",
  })),
  addReview: session.assign((args) => withReviews([...(args.context.reviews ?? []), reviewOf(args) ?? ""])),

  endReview: session.emit(({ event }) => {
    assertEvent(event, "review.answered");
    return { type: "endReview", task: event.task, answer: event.answer };
  }),
  forgetReview: session.assign(({ context: { reviews = [] }, event }) => {
    assertEvent(event, "review.answered");
    return withReviews(reviews.filter((task) => task !== event.task));
  }),
  restoreReviews: session.assign(({ event }) => {
    assertEvent(event, "tasks.restored");
    return withReviews(event.reviews);
  }),
};
