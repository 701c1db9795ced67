import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { InboundMessage } from "../../machines/message.ts";
import { sceneOf } from "./target.ts";

/** For how long a message may be answered, and how often. */
const TERMS = {
  c2c: { minutes: 60, answers: 4 },
  group: { minutes: 5, answers: 5 },
  channel: { minutes: 5, answers: Infinity },
};
const MARGIN_MS = 10_000;
/** The newest are stored with each message, so that a restart can still answer them. */
const STORED = 20;
const KEPT_PER_CHAT = 5;

export const storedInvitations = z.array(z.object({ to: z.string(), messageId: z.string(), until: z.number() }));

type Stored = z.output<typeof storedInvitations>;

interface Invitation {
  messageId: string;
  until: number;
  /** The keys of the sends that have used it. */
  uses: Set<string>;
}

/** What makes a send an answer. QQ takes each pair only once, so it is also the send's idempotency key. */
export interface Answering {
  msg_id: string;
  msg_seq: number;
}

/**
 * QQ limits the messages that are not replies, and people can switch that off. So a send answers its chat's latest message
 * for as long as QQ allows, and then one before it: the turn of an earlier message may have used up the latest.
 */
export class Invitations {
  /** Newest first. */
  readonly #byChat = new LRUCache<string, Invitation[]>({ max: 1000 });
  /** A second attempt must answer what the first did, even if a newer message has come since. */
  readonly #bySend = new LRUCache<string, Invitation>({ max: 1000 });

  open({ to = "", id: messageId = "", sentAt = Date.now() }: InboundMessage): void {
    const until = sentAt + TERMS[sceneOf(to).scene].minutes * 60_000 - MARGIN_MS;
    this.restore([{ to, messageId, until }]);
  }

  /** One that is known, or older than the known one, changes nothing. */
  restore(stored: Stored): void {
    for (const { to, messageId, until } of stored) {
      const known = this.#byChat.get(to) ?? [];
      if (known.some((one) => one.messageId === messageId || one.until > until)) continue;
      this.#byChat.set(to, [{ messageId, until, uses: new Set<string>() }, ...known].slice(0, KEPT_PER_CHAT));
    }
  }

  /** Oldest first. */
  stored(): Stored {
    const open: Stored = [];
    for (const [to, [latest]] of this.#byChat.entries()) {
      if (latest && latest.until > Date.now()) open.unshift({ to, messageId: latest.messageId, until: latest.until });
      if (open.length === STORED) break;
    }
    return open;
  }

  /** Undefined if no message can be answered. `form` keeps a plain retry from counting as a repeat of refused Markdown. */
  claim(to: string, key: string, form = "plain"): Answering | undefined {
    const hasRoom = ({ until, uses }: Invitation): boolean =>
      Date.now() < until && (uses.has(key) || uses.size < TERMS[sceneOf(to).scene].answers);
    const invitation = [this.#bySend.get(key), ...(this.#byChat.get(to) ?? [])].find(
      (found) => found && hasRoom(found),
    );
    if (!invitation) return undefined;
    invitation.uses.add(key);
    this.#bySend.set(key, invitation);
    return {
      msg_id: invitation.messageId,
      msg_seq: createHash("sha256").update(key).update(form).digest().readUIntBE(0, 3) + 1,
    };
  }

  /** Typing uses up an answer, so it is shown only while none is used. */
  claimFirst(to: string): Answering | undefined {
    const invitation = this.#byChat.get(to)?.[0];
    return invitation?.uses.size === 0 ? this.claim(to, `typing ${invitation.messageId}`) : undefined;
  }

  /** QQ refused a send as an answer. */
  withdraw(key: string): void {
    const invitation = this.#bySend.get(key);
    if (invitation) invitation.until = 0;
  }
}
