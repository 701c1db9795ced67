import { z } from "zod";
import { isFinal } from "../../machines/fate.ts";
import type { Address } from "../../machines/message.ts";
import type { ApprovalView, DraftView, TakeoverView } from "../../visualizations/console/task-protocol.ts";
import type { FeedEvents } from "../actors/feed.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Gateway } from "../gateway.ts";
import { sendRef } from "../operator/refs.ts";
import { messageRef } from "../operator/sessions.ts";
import { approvalView, draftView, takeoverView } from "../operator/tasks.ts";
import { type Explanation, explainMessage } from "../operator/why.ts";
import { isGatewayWords } from "../outbound/outbox.ts";
import { wordsOf } from "../outbound/reply-chunks.ts";
import { method } from "../plugins.ts";

/** One message that a platform has taken. A long reply is several. */
export interface SentReply {
  /** Such as `main/send/7`. */
  id: string;
  /** Unset for a send that belongs to no session. */
  sessionKey?: string;
  /** The message whose turn sent it, as `why` names it. */
  inReplyTo?: string;
  address: Address;
  /** As the chat shows it, with the names of any file and buttons. */
  text: string;
  /** It is no answer, but the gateway's own words, reasoning or a tool's summary. */
  isNotice: boolean;
  platformId?: string;
}

/** What a listener is given, by the name of its event. */
export interface ChartroomEvents {
  /** A message has reached its final fate. */
  fate: Explanation;
  reply: SentReply;
  /** A tool call has begun to wait for a person, or its wait has ended. `status` says which. */
  approval: ApprovalView;
  /** The same for a reply that is held for review. */
  draft: DraftView;
  /** A chat has been handed off or taken over, its person has acted, or the takeover has ended. */
  takeover: TakeoverView;
}

export type Listener<Name extends keyof ChartroomEvents> = (event: ChartroomEvents[Name]) => unknown;
export type Listeners = { [Name in keyof ChartroomEvents]?: Listener<Name> };

type Source<Event> = (gateway: Gateway, tell: (read: () => Event | false | undefined) => void) => () => void;

/** `read` gives nothing for an event of the feed that is not the listener's. */
function from<Name extends "fate" | "sent" | "task", Event>(
  name: Name,
  read: (event: FeedEvents[Name][0], gateway: Gateway) => Event | false | undefined,
): Source<Event> {
  return (gateway, tell) => {
    const feed: NodeJS.EventEmitter = gateway.feed;
    const listener = (event: FeedEvents[Name][0]): void => tell(() => read(event, gateway));
    feed.on(name, listener);
    return () => void feed.off(name, listener);
  };
}

const SOURCES: { [Name in keyof ChartroomEvents]: Source<ChartroomEvents[Name]> } = {
  fate: from("fate", ({ agentId, messageId, verdict, isFollowed }, { stores }) => {
    const store = stores.agent(agentId);
    const stored = !isFollowed && isFinal(verdict.fate) && store.messages.find(messageId);
    return stored && explainMessage(store, stored);
  }),
  reply: from("sent", ({ agentId, id }, { stores }) => {
    const entry = stores.agent(agentId).outbox.find(id);
    return (
      entry && {
        id: sendRef(agentId, id),
        sessionKey: entry.sessionKey ?? undefined,
        inReplyTo: entry.turn === null ? undefined : messageRef(agentId, entry.turn),
        address: entry.address,
        text: wordsOf(entry.chunk),
        isNotice: isGatewayWords(entry),
        platformId: entry.platformId ?? undefined,
      }
    );
  }),
  approval: from("task", ({ task }) => task?.kind === "approval" && approvalView(task)),
  draft: from("task", ({ task }) => task?.kind === "review" && draftView(task)),
  takeover: from("task", ({ task }) => task?.kind === "takeover" && takeoverView(task)),
};

export const listenersShape = z.strictObject(
  Object.fromEntries(Object.keys(SOURCES).map((name) => [name, method.optional()])),
);

/** Returns the function that removes the listener. */
export function listen<Name extends keyof ChartroomEvents>(
  gateway: Gateway,
  name: Name,
  listener: Listener<Name>,
): () => void {
  if (!Object.hasOwn(SOURCES, name))
    throw new UserError(`on: there is no event "${String(name)}". The events are ${Object.keys(SOURCES).join(", ")}.`);
  if (typeof listener !== "function") throw new UserError("on: listener: expected a function");
  let isListening = true;
  const call = async (read: () => ChartroomEvents[Name] | false | undefined): Promise<void> => {
    // A copy, since the gateway may still use the original.
    const event = structuredClone(read());
    // The listener must not run inside the gateway's own work.
    await Promise.resolve();
    if (event && isListening) await listener(event);
  };
  const failed = (error: unknown): void =>
    gateway.log.error({ err: error }, `a listener for "${name}" failed: ${messageOf(error)}`);
  // A program may have any number of listeners, and of turns that it waits for.
  gateway.feed.setMaxListeners(0);
  const stop = SOURCES[name](gateway, (read) => void call(read).catch(failed));
  return () => {
    isListening = false;
    stop();
  };
}
