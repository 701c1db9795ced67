import { assertEvent } from "xstate";
import type { SessionContext, Unheard } from "./context.ts";
import { decide } from "./queue.ts";
import { type Guards, session } from "./setup.ts";

// A conversation's recordings are transcribed one at a time, and its later messages wait behind them. Other
// conversations of the session go on.

export function withUnheard(unheard: Unheard[] | undefined): Pick<SessionContext, "unheard"> {
  return { unheard: unheard?.length ? unheard : undefined };
}

/** Those that have no recording or unchecked message ahead of them in their conversation. */
function foremost({ unheard = [] }: SessionContext): Unheard[] {
  const blocked = new Set<string>();
  return unheard.filter(({ source, input, check }) => {
    const isFree = !blocked.has(source);
    if (input ?? check) blocked.add(source);
    return isFree;
  });
}

const heard = (context: SessionContext): Unheard[] => foremost(context).filter(({ input, check }) => !input && !check);
const nextRecording = (context: SessionContext): Unheard | undefined =>
  foremost(context).find(({ input, isStarted }) => input && !isStarted);

function changed(context: SessionContext, change: (entry: Unheard) => Unheard): Pick<SessionContext, "unheard"> {
  return withUnheard(context.unheard?.map(change));
}

export const speechGuards = {
  waitsForTranscript: ({ context, event }) =>
    event.type === "message" &&
    !event.wasUnheard &&
    (event.needsTranscript === true || context.unheard?.some(({ source }) => source === event.input.source) === true),
  isTranscribing: ({ context }) => context.unheard !== undefined,
  allAreHeard: ({ context }) => context.unheard === undefined,
  someAreHeard: ({ context }) => context.unheard !== undefined && heard(context).length > 0,
  recordingIsNext: ({ context }) => context.unheard !== undefined && nextRecording(context) !== undefined,
} satisfies Guards;

export const speechActions = {
  noteUnheard: session.emit(({ event }) => {
    assertEvent(event, "message");
    const reason = `waiting for ${event.needsTranscript ? "its" : "an earlier message's"} transcript`;
    return decide([event.input], { fate: "queued", reason, key: "tools.media.audio" });
  }),
  addUnheard: session.assign(({ context, event }) => {
    assertEvent(event, "message");
    const { input, sender, needsTranscript, needsCheck } = event;
    const needs = { ...(needsTranscript && { input }), ...(needsCheck && { check: "due" as const }) };
    const entry = { id: input.id, source: input.source, sender, ...needs };
    return withUnheard([...(context.unheard ?? []), entry]);
  }),

  transcribe: session.emit(({ context }) => ({ type: "transcribe", messageId: nextRecording(context)?.id ?? 0 })),
  markStarted: session.assign(({ context }) => {
    const next = nextRecording(context);
    return changed(context, (entry) => (entry === next ? { ...entry, isStarted: true } : entry));
  }),
  markUnstarted: session.assign(({ context }) =>
    changed(context, ({ isStarted: _isStarted, ...entry }) => (entry.check ? { ...entry, check: "due" } : entry)),
  ),
  markHeard: session.assign(({ context, event }) => {
    assertEvent(event, "transcribed");
    return changed(context, (entry) => (entry.id === event.messageId ? { ...entry, input: undefined } : entry));
  }),

  readHeard: session.emit(({ context }) => ({ type: "readHeard", messages: heard(context).map(({ id }) => id) })),
  forgetHeard: session.assign(({ context }) => {
    const gone = new Set(heard(context));
    return withUnheard(context.unheard?.filter((entry) => !gone.has(entry)));
  }),
};
