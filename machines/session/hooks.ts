import { assertEvent } from "xstate";
import { messagesOf, runOf, type SessionContext, type Unheard } from "./context.ts";
import { decide } from "./queue.ts";
import { type Guards, session } from "./setup.ts";
import { withUnheard } from "./speech.ts";

// A message that a plugin's hook has to see waits where recordings do, and so keeps its place in its conversation.
// Any number are checked at once, each when it has its transcript.

const isDue = ({ check, input }: Unheard): boolean => check === "due" && !input;

function onlyChecksWait({ unheard }: SessionContext): boolean {
  return unheard !== undefined && unheard.some(({ check }) => check) && !unheard.some(({ input }) => input);
}

export const hookGuards = {
  waitsForCheck: ({ event }) => event.type === "message" && event.needsCheck === true,
  checkIsDue: ({ context }) => context.unheard?.some(isDue) === true,
  answersCheck: ({ context, event }) =>
    event.type === "checked" && context.unheard?.some(({ id, check }) => check && id === event.messageId) === true,
  isRefused: ({ event }) => event.type === "checked" && event.isRefused === true,
  isChecking: ({ context }) => onlyChecksWait(context),
} satisfies Guards;

export const hookActions = {
  noteUnchecked: session.emit(({ event }) => {
    assertEvent(event, "message");
    return decide([event.input], { fate: "queued", reason: "waiting for a plugin's beforeTurn hook" });
  }),
  check: session.emit(({ context: { unheard = [] } }) => ({
    type: "check",
    messages: unheard.filter(isDue).map(({ id }) => id),
  })),
  markAsked: session.assign(({ context }) =>
    withUnheard(context.unheard?.map((entry) => (isDue(entry) ? { ...entry, check: "asked" } : entry))),
  ),
  markChecked: session.assign(({ context, event }) => {
    assertEvent(event, "checked");
    return withUnheard(
      context.unheard?.map((entry) => (entry.id === event.messageId ? { ...entry, check: undefined } : entry)),
    );
  }),
  forgetRefused: session.assign(({ context, event }) => {
    assertEvent(event, "checked");
    return withUnheard(context.unheard?.filter(({ id }) => id !== event.messageId));
  }),
  refuseByHook: session.emit(({ context, event }) => {
    if (event.type === "checked") return { type: "refuseByHook", messageId: event.messageId };
    const { lead, inputs } = runOf(context);
    return { type: "refuseByHook", messageId: lead.id, inRun: messagesOf(inputs) };
  }),
};
