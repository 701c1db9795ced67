import type { ChannelTraits } from "../../channels/traits.ts";
import {
  type Attachment,
  chatMessageId,
  type ContextMessage,
  type Incoming,
  sourceKey,
  spokenText,
} from "../../machines/message.ts";
import { messagesOf } from "../../machines/session/context.ts";
import type { WriteEffect } from "../../machines/session/events.ts";
import type { Said, UserEntry } from "../../machines/transcript.ts";
import { type MessageContent, type Trigger, withSender } from "../../storage/agent/messages.ts";
import { takeHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { channelWindow, historyLimit } from "../routing/history-limits.ts";
import { banOn } from "../rules/access/bans.ts";
import { type ContextFilter, contextFilter } from "../rules/access/visibility.ts";
import { historyEntry } from "./framing/attachments.ts";
import { mayQuote } from "./framing/context.ts";
import { firstOfBatch, frameTurn } from "./framing/frame-turn.ts";
import { messageHeader } from "./framing/header.ts";
import { frameTrigger } from "./framing/trigger.ts";
import { wordingOf } from "./framing/wording.ts";
import type { Setups } from "./setups.ts";
import { Turn } from "./turn.ts";

type RecordInputs = Extract<WriteEffect, { type: "recordInputs" }>;

export const textOf = ({ message, prompt }: MessageContent): string => wordingOf(message, prompt?.text ?? "");

/** The files that go to the model with a turn: its own, and those that it refers to. A transcript stands for its recording. */
function filesFor(messages: Incoming[], recent: ContextMessage[], mayShow: ContextFilter): Attachment[] {
  const ownIds = new Set(messages.map(({ id }) => id));
  const kept = messages.filter(({ revised }) => revised !== "deleted");
  const quoted = kept.filter(
    (one) => one.ReplyToAttachments && !ownIds.has(one.ReplyToId ?? "") && mayQuote(one, mayShow),
  );
  const files = [
    ...recent.flatMap(({ sender, attachments }) => (attachments && mayShow(sender, "history") ? attachments : [])),
    ...quoted.flatMap(({ ReplyToAttachments }) => ReplyToAttachments ?? []),
    ...kept.flatMap(({ attachments }) => attachments ?? []),
  ];
  return [...new Map(files.map((file) => [file.ref, file])).values()].filter((file) => spokenText(file) === undefined);
}

function toSaid(stored: MessageContent): Said {
  const { channel, sender } = withSender(stored);
  return { messageId: stored.id, channel, sender: sender.name ?? sender.id, text: textOf(stored) };
}

/** Whose pending history a turn is shown. A message that opens a thread was written in the room, after its chatter. */
export function historySource(traits: ChannelTraits, message: Incoming): string {
  const opensThread = traits.repliesOpenThreads === true && message.threadId === chatMessageId(message);
  return sourceKey(opensThread ? { ...message, threadId: undefined } : message);
}

/** What the platform supplied that the gateway never saw itself, and that is newer than the last turn and reset. */
function unseenRecent(scope: Scope, { config, traits, message, inRoom }: Turn): ContextMessage[] {
  if (!message.recent) return [];
  const limit = (inRoom ? historyLimit : channelWindow)(config, traits, message).value;
  const lastTurn = scope.lastEntry("user");
  const since = Math.max(lastTurn?.at ?? 0, scope.entry(scope.session()?.windowStart ?? 0)?.at ?? 0);
  const isStored = (id: string | undefined): boolean =>
    id !== undefined && scope.stored.messages.original(sourceKey(message), id, 0) !== undefined;
  const isOwnAnswer = (earlier: ContextMessage): boolean => earlier.sender.isSelf === true && lastTurn !== undefined;
  // History names a file without showing it, and the session may be older than the thread.
  const bringsFiles = ({ attachments }: ContextMessage): boolean =>
    Boolean(attachments?.length) && !scope.stored.messages.hadTurn(scope.key, sourceKey(message));
  const isUnseen = (earlier: ContextMessage): boolean =>
    (earlier.sentAt ?? 1) > since && !isStored(earlier.id) && !isOwnAnswer(earlier);
  const first = message.recent.length - limit;
  return message.recent.filter((earlier, index) => bringsFiles(earlier) || (index >= first && isUnseen(earlier)));
}

/** Such a turn is one message, and takes none of its chat's history. */
function recordTriggered(scope: Scope, { id, message, prompt, config }: Turn, trigger: Trigger): void {
  const { now } = scope;
  const timeZone = config.agents?.defaults?.userTimezone;
  if (trigger.isFresh && scope.session()?.windowTurns)
    appendEntry(scope, null, { role: "reset", reason: "each of its runs has a fresh context" });
  const entryId = appendEntry(scope, id, {
    role: "user",
    header: messageHeader(message, now, timeZone),
    content: [{ type: "text", text: frameTrigger(prompt.text, { trigger, sender: message.sender, now, timeZone }) }],
    said: [{ messageId: id, channel: message.channel, sender: labelOf(trigger), text: prompt.text }],
  });
  const state = scope.messageState(id);
  if (state) scope.updateMessage(state, { entryId });
}

const labelOf = ({ kind, name }: Trigger): string => (name === undefined ? kind : `${kind} ${name}`);

/** Writes a turn's messages, or those that steer it, into the transcript with the context that they are due. */
export function recordInputs(scope: Scope, { lead, as, inputs, overflow }: RecordInputs, setups: Setups): void {
  // A rebuilt session takes its run again, and the transcript already has that run's messages.
  const isNew = (id: number): boolean => !scope.messageState(id)?.entryId;
  const groups = inputs.map((input) => input.messages.filter(isNew).map((id) => scope.contentOf(id)));
  const all = groups.flat();
  const newest = all.at(-1);
  if (!newest) return;

  const turn = Turn.inScope(setups, scope, newest.id);
  if (turn.prompt.trigger) return recordTriggered(scope, turn, turn.prompt.trigger);
  const roomEvent = inputs.every((input) => input.kind === "room_event");
  // In a direct chat it holds only reactions.
  const earlier = turn.prompt.origin
    ? []
    : takeHistory(scope, historySource(turn.traits, turn.message), Math.max(...messagesOf(inputs)));
  // The limit may have been lowered while they waited.
  if (earlier.length > 0 && turn.inRoom)
    earlier.splice(0, earlier.length - historyLimit(turn.config, turn.traits, turn.message).value);
  const recent = as === "turn" ? unseenRecent(scope, turn) : [];
  const { bans } = setups.current;
  const mayShow = contextFilter(turn.config, turn.traits, turn.message, bans);
  // A dropped message has its final fate, so it may have been pruned.
  const textIfKept = (id: number): string => (scope.messageState(id) ? textOf(scope.contentOf(id)) : "");
  const isBanned = (id: number): boolean => Boolean(scope.messageState(id) && banOn(bans, scope.contentOf(id)));
  const dropped = overflow?.lines.filter((line) => !line.some(isBanned)) ?? [];
  const text = frameTurn({
    inputs: groups.map((group) => group.map((stored) => ({ message: withSender(stored), text: textOf(stored) }))),
    collected: as === "turn" && inputs.length > 1,
    roomEvent,
    history: earlier.map((id) => historyEntry(withSender(scope.contentOf(id)))),
    recent,
    dropped: overflow && {
      count: overflow.count - overflow.lines.length + dropped.flat().length,
      texts: dropped.flatMap((batch) => firstOfBatch(batch.map(textIfKept))),
    },
    mayShow,
  });

  const attachments = filesFor(
    all.map(({ message }) => message),
    recent,
    mayShow,
  );
  const entry: UserEntry = {
    role: "user",
    header: messageHeader(turn.message, scope.now, turn.config.agents?.defaults?.userTimezone),
    content: text === "" ? [] : [{ type: "text", text }],
    said: all.map(toSaid),
    ...(groups.length > 1 && { parts: groups.map(({ length }) => length) }),
    ...(roomEvent && { ambient: true }),
    ...(attachments.length > 0 && { unfetched: attachments }),
  };
  const entryId = appendEntry(scope, lead, entry);
  const told = [...all.map(({ id }) => id), ...dropped.flat()];
  for (const state of told.flatMap((id) => scope.messageState(id) ?? [])) scope.updateMessage(state, { entryId });
}
