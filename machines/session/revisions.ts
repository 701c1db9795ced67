import { assertEvent } from "xstate";
import { type Input, messagesOf, type Overflow, runOf, type SessionContext } from "./context.ts";
import { withBatches } from "./debounce.ts";
import type { SessionEvent } from "./events.ts";
import { type Guards, session } from "./setup.ts";
import { withUnheard } from "./speech.ts";

// What an edit or a deletion does, by where its message is.

/** Gives what stands in an input's place afterwards. */
type Revise = <Revised extends Input>(input: Revised) => Revised[];

function revisionBy(event: SessionEvent): Revise {
  assertEvent(event, ["edited", "deleted"]);
  if (event.type === "deleted") {
    return (input) => {
      const messages = input.messages.filter((id) => !event.messages.includes(id));
      return messages.slice(-1).map((id) => ({ ...input, id, messages }));
    };
  }
  // An edit that makes another kind of message of it comes as a deletion and a new message.
  const { ownThinking } = event.input;
  return (input) => [input.messages.includes(event.messageId) ? { ...input, ownThinking } : input];
}

const waitingIn = ({ batches, queue }: SessionContext): Input[] => [...batches.map(({ input }) => input), ...queue];

function isAbout(inputs: Input[], event: SessionEvent): boolean {
  assertEvent(event, ["edited", "deleted"]);
  const ids = event.type === "edited" ? [event.messageId] : event.messages;
  return messagesOf(inputs).some((id) => ids.includes(id));
}

function deletesRun(context: SessionContext, event: SessionEvent): boolean {
  const { inputs, deleted = [] } = runOf(context);
  return (
    event.type === "deleted" && messagesOf(inputs).every((id) => event.messages.includes(id) || deleted.includes(id))
  );
}

/** An edit that becomes a message of its own takes the place of the line about its dropped message. */
function withoutEditedAway(overflow: Overflow[], event: SessionEvent): Overflow[] {
  if (event.type !== "deleted" || event.by !== "edit") return overflow;
  const stays = (id: number): boolean => !event.messages.includes(id);
  return overflow.flatMap((entry) => {
    const lines = entry.lines.map((line) => line.filter(stays)).filter((line) => line.length > 0);
    const count = entry.count - entry.lines.length + lines.length;
    return count > 0 ? { ...entry, lines, count, owed: entry.owed?.filter(stays) } : [];
  });
}

export const revisionGuards = {
  messageWaits: ({ context, event }) => isAbout(waitingIn(context), event),
  isInChosenTurn: ({ context: { run }, event }) => run?.purpose === "turn" && isAbout(run.inputs, event),
  editsRun: ({ context: { run }, event }) =>
    event.type === "edited" && event.input.kind === "request" && run !== null && isAbout(run.inputs, event),
  /** Some of the run's messages are a banned sender's, and it goes on for the others. */
  bansFromRun: ({ context, event }) =>
    event.type === "deleted" &&
    event.ban !== undefined &&
    isAbout(runOf(context).inputs, event) &&
    !deletesRun(context, event),
  deletesRun: ({ context, event }) => deletesRun(context, event),
} satisfies Guards;

export const revisionActions = {
  reviseWaiting: session.assign(({ context, event }): Partial<SessionContext> => {
    const revise = revisionBy(event);
    const batches = context.batches.flatMap((batch) => revise(batch.input).map((input) => ({ ...batch, input })));
    const unheard = context.unheard?.filter(({ id }) => event.type !== "deleted" || !event.messages.includes(id));
    const overflow = withoutEditedAway(context.overflow, event);
    return {
      ...withBatches(context, batches),
      ...withUnheard(unheard),
      queue: context.queue.flatMap(revise),
      overflow,
    };
  }),
  reviseChosenTurn: session.assign(({ context, event }) => {
    const run = runOf(context);
    const inputs = run.inputs.flatMap(revisionBy(event));
    return { run: { ...run, inputs, lead: inputs.at(-1) ?? run.lead } };
  }),
  markDeletedInRun: session.assign(({ context: { run }, event }) => {
    assertEvent(event, "deleted");
    const deleted = messagesOf(run?.inputs ?? []).filter(
      (id) => event.messages.includes(id) || run?.deleted?.includes(id),
    );
    return run && deleted.length > 0 ? { run: { ...run, deleted } } : {};
  }),
  steerWithEdit: session.assign(({ context, event }) => {
    assertEvent(event, "edited");
    const steer: Input = { ...event.input, queue: { ...event.input.queue, mode: "steer" } };
    return { arrivals: [...context.arrivals, steer] };
  }),

  applyEdit: session.emit(({ event }) => {
    assertEvent(event, "edited");
    return { type: "applyEdit", messageId: event.messageId, editId: event.input.id };
  }),
  applyDeletion: session.emit(({ event }) => {
    assertEvent(event, "deleted");
    const { messages, chatter, by, ban } = event;
    return { type: "applyDeletion", messages, chatter, by, ban };
  }),
};
