import type { ContextMessage, Incoming } from "../../../machines/message.ts";
import type { ModelMessage, TranscriptEntry } from "../../../machines/transcript.ts";
import type { Session } from "../../../storage/agent/sessions.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { agentName } from "../../config/agents.ts";
import { cleanFinal } from "../../outbound/text/final.ts";
import { channelWindow } from "../../routing/history-limits.ts";
import { frameTurn } from "../framing/frame-turn.ts";
import type { Step } from "../steps/step.ts";
import { callsIn } from "../tools/results.ts";
import { textIn, toModelMessages } from "./messages.ts";
import type { Window } from "./window.ts";

/** Room for the tool calls and notices that lie between two chat messages. */
const ENTRIES_PER_MESSAGE = 4;

/** This prompt is never stored. */
const AFTER_EMPTY = "[Your reply was empty. Answer the message above.]";

const aside = (text: string): TranscriptEntry => ({ role: "marker", side: "user", text });

function isFinal(entry: TranscriptEntry): entry is Extract<TranscriptEntry, { role: "assistant" }> {
  return entry.role === "assistant" && callsIn(entry.content).length === 0;
}

function chatMessagesIn({ turn, store }: Step, { entry, turn: lead }: StoredEntry): ContextMessage[] {
  const fate = lead === null ? undefined : store.messages.stateOf(lead)?.fate;
  if (fate === "stopped") return [];
  if (isFinal(entry)) {
    const sender = { id: turn.agentId, name: agentName(turn.config, turn.agentId), isSelf: true };
    const { text } = cleanFinal(textIn(entry.content));
    return text === "" || fate === "withheld" || entry.unsent ? [] : [{ sender, text }];
  }
  if (entry.role !== "user") return [];
  return entry.said.map(({ text }) => ({ sender: turn.message.sender ?? { id: "" }, text }));
}

/** Where a platform has a window of its own, it adds the messages that the transcript's window has left out. */
function trimmedRecent(step: Step, session: Session, window: Window, currentId: number): TranscriptEntry[] {
  const { turn, store } = step;
  const applies = window.trimmed && turn.traits.dmWindow.default > 0;
  const limit = applies ? channelWindow(turn.config, turn.traits, turn.message).value : 0;
  if (limit === 0) return [];
  const firstShown = window.entries[0]?.id ?? currentId;
  const recent = store.transcript
    .latest(turn.key, limit * ENTRIES_PER_MESSAGE, currentId)
    .filter(({ id }) => id >= session.windowStart)
    .flatMap((stored) => chatMessagesIn(step, stored).map((message) => ({ message, shown: stored.id >= firstShown })))
    .slice(-limit)
    .flatMap(({ message, shown }) => (shown ? [] : message));
  return recent.length > 0 ? [aside(frameTurn({ inputs: [], recent, mayShow: () => true }))] : [];
}

/** Asks for the stranded final again. This prompt is never stored. */
function withRecoveryPrompt(entries: TranscriptEntry[]): TranscriptEntry[] {
  const final = entries.findLast(isFinal);
  if (!final) return entries;
  const prompt = [
    "[Your last reply was not posted: here, people see only what you send with the message tool.",
    'Send that same reply now by calling message with action "send". The reply was:]',
    cleanFinal(textIn(final.content)).text,
  ];
  return entries.toSpliced(entries.lastIndexOf(final), 1, { ...final, unsent: undefined }, aside(prompt.join("\n")));
}

/** Such a line waits for the next turn, or the model would take it for the one that it is to answer. */
function isOfOtherChat(entry: TranscriptEntry, { channel, peer }: Incoming): boolean {
  const line = entry.role === "marker" ? (entry.line ?? entry.place) : undefined;
  return line !== undefined && (line.channel !== channel || line.peerId !== peer.id);
}

export function conversationFor(step: Step, session: Session, window: Window): ModelMessage[] {
  const { turn, run } = step;
  const current = window.entries.find((stored) => stored.turn === turn.id && stored.entry.role === "user");
  const entries = window.entries.flatMap((stored) => {
    if (stored === current) return [...trimmedRecent(step, session, window, stored.id), stored.entry];
    return current && stored.id > current.id && isOfOtherChat(stored.entry, turn.message) ? [] : stored.entry;
  });
  const summary =
    window.summary === undefined ? [] : [aside(`[Summary of the conversation so far]\n${window.summary}`)];
  if (run.emptyFinals && run.final?.kind === "empty") entries.push(aside(AFTER_EMPTY));
  return toModelMessages([...summary, ...(run.purpose === "recovery" ? withRecoveryPrompt(entries) : entries)]);
}
