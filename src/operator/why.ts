import type { ReplyKind } from "../../machines/chunk.ts";
import type { Fate } from "../../machines/fate.ts";
import { type Address, addressOf, agentText, type Peer, spokenText } from "../../machines/message.ts";
import { type StoredMessage, type TimelineStep, type Trigger, withSender } from "../../storage/agent/messages.ts";
import type { OutboxState, SendStatus } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { adviceFor } from "./advice.ts";
import { messageRef } from "./sessions.ts";
import { startedBy } from "./started-by.ts";

/** What became of one message, and why. */
export interface Explanation {
  /** The gateway's own name for it, such as `main/12`. */
  id: string;
  /** For an event, that of the message which it is about. */
  platformId?: string;
  event?: "edit" | "deletion" | "reaction" | "button";
  sessionKey: string;
  channel: string;
  accountId: string;
  peer: Peer;
  sender: { id: string; name?: string };
  /** Set if nobody typed it. `startedBy` says it in words, and without an `address` the answer stays in its session. */
  trigger?: Pick<Trigger, "kind" | "name" | "jobId" | "dueAt"> & { startedBy: string; address?: Address };
  text: string;
  receivedAt: number;
  fate: Fate;
  reason: string;
  /** The config key that decided. */
  key?: string;
  /** What to change for another outcome. */
  advice?: string;
  timeline: TimelineStep[];
  sends: { kind: Exclude<ReplyKind, "cut">; status: SendStatus; error: string | null; uncertain: boolean }[];
  /** The message whose turn it joined, that it repeats, or that it was retried as. */
  joined?: Explanation;
}

function explainSend({ kind, status, error, uncertain }: OutboxState): Explanation["sends"] {
  if (kind === "draft" || status === "shown" || status === "stale") return [];
  return [{ kind: kind === "cut" ? "notice" : kind, status, error, uncertain: uncertain === 1 }];
}

function explainTrigger(stored: StoredMessage): Pick<Explanation, "trigger"> {
  const { trigger, address = addressOf(stored.message) } = stored.prompt ?? {};
  if (!trigger) return {};
  const { kind, name, jobId, dueAt } = trigger;
  const chat = address.channel === WEBCHAT ? undefined : address;
  return { trigger: { kind, name, jobId, dueAt, startedBy: startedBy(stored) ?? kind, address: chat } };
}

export function explainMessage(store: AgentStore, stored: StoredMessage): Explanation {
  const { id, sessionKey, receivedAt, fate, timeline, message } = stored;
  const { channel, accountId, peer, sender } = withSender(stored);
  const { reason = "", key } = timeline.at(-1) ?? {};
  const spoken = Array.isArray(message.attachments)
    ? message.attachments.flatMap((file) => spokenText(file) ?? [])
    : [];
  const joined = stored.joined === null ? undefined : store.messages.find(stored.joined);
  return {
    id: messageRef(store.agentId, id),
    platformId: message.about?.messageId ?? message.id,
    ...(message.about && { event: message.about.type }),
    sessionKey,
    channel,
    accountId,
    peer,
    sender: { id: sender.id, name: sender.name },
    ...explainTrigger(stored),
    // What an adapter got wrong is stored as it came, and may be the very thing that is asked about.
    text: [agentText(message), ...spoken].filter((part) => part !== "").join("\n"),
    receivedAt,
    fate,
    reason,
    key,
    advice: adviceFor(store.agentId, stored),
    timeline,
    sends: store.outbox.ofTurn(id).flatMap(explainSend),
    joined: joined && explainMessage(store, joined),
  };
}

export interface WhyQuery {
  /** The gateway's ID of a message, the platform's, or some of its text. */
  about?: string;
  sessionKey?: string;
  limit: number;
}

/** The newest messages that a query means, oldest first. An ID wins over text that happens to contain it. */
export function explain(stores: readonly AgentStore[], { about, sessionKey, limit }: WhyQuery): Explanation[] {
  const byOwnId = (store: AgentStore): StoredMessage[] => {
    const id = Number(about?.replace(`${store.agentId}/`, ""));
    const found = Number.isSafeInteger(id) ? store.messages.find(id) : undefined;
    return found && found.sessionKey === (sessionKey ?? found.sessionKey) ? [found] : [];
  };
  const searches = [
    (store: AgentStore) => store.messages.newest({ sessionKey, platformId: about }, limit),
    byOwnId,
    (store: AgentStore) => store.messages.newest({ sessionKey, text: about }, limit),
  ];
  for (const search of searches) {
    const found = stores.flatMap((store) => search(store).map((stored) => explainMessage(store, stored)));
    if (found.length > 0)
      return found
        .reverse()
        .sort((a, b) => a.receivedAt - b.receivedAt)
        .slice(-limit);
  }
  return [];
}
