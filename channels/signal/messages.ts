import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Attachment, InboundMessage } from "../../machines/message.ts";
import type { People } from "./people.ts";
import type { MessageName, Person } from "./transport.ts";

const MESSAGES_KEPT = 1000;
const EDITS_STORED = 200;
/** A quote shows only a few lines. */
const QUOTED = /^.{0,300}/su;

const stored = z.object({ originals: z.array(z.tuple([z.string(), z.string()])) });

export function parseMessageId(id: string | undefined): MessageName | undefined {
  const [, timestamp, author] = /^(\d{1,15}):(\+\d+|[\da-f-]{36})$/i.exec(id ?? "") ?? [];
  return author === undefined ? undefined : { timestamp: Number(timestamp), author };
}

/** The latest messages. A quote has to bring the text that it shows, and one that comes in lacks the files. */
export class Messages {
  readonly #seen = new LRUCache<string, { chat: string; text: string; attachments?: Attachment[] }>({
    max: MESSAGES_KEPT,
  });
  readonly #originals = new LRUCache<string, string>({ max: MESSAGES_KEPT });

  constructor(private readonly people: People) {}

  /** The account's own messages go by what the config says of it, as that is all that a send knows. */
  idOf(timestamp: number, author: Person): string {
    const { uuid, number } = this.people.isSelf(author) ? this.people.self : author;
    return `${timestamp}:${uuid ?? number}`;
  }

  /** Once a message is edited, Signal's clients name it by the time of its latest edit. */
  originalId(timestamp: number, author: Person): string {
    const id = this.idOf(timestamp, author);
    return this.#originals.get(id) ?? id;
  }

  /** `message` is the original, or an edit of it. */
  remember(originalId: string, { id, peer, to, Body = "", attachments }: InboundMessage): void {
    if (id !== undefined && id !== originalId) this.#originals.set(id, originalId);
    this.#seen.set(originalId, { chat: to ?? peer.id, text: QUOTED.exec(Body)?.[0] ?? "", attachments });
  }

  /** Which message each of the latest edits was of. */
  toCursor(): string {
    return JSON.stringify({ originals: [...this.#originals.entries()].slice(0, EDITS_STORED).toReversed() });
  }

  restore(cursor: string | undefined): void {
    const { originals = [] } = stored.safeParse(JSON.parse(cursor ?? "null")).data ?? {};
    for (const [edit, original] of originals) this.#originals.set(edit, original);
  }

  forget(id: string): void {
    this.#seen.delete(id);
  }

  /** Only in the chat that it was written in, since anybody can name any message. */
  find(chat: string, id: string | undefined): { text: string; attachments?: Attachment[] } | undefined {
    const seen = this.#seen.get(id ?? "");
    return seen?.chat === chat ? seen : undefined;
  }
}
