import { existsSync } from "node:fs";
import { lineSchema, messageSchema } from "../../storage/legacy/format.ts";
import { sharedDatabaseFile, SharedStore } from "../../storage/shared/store.ts";
import { senderDigest, sessionDigest } from "../inbound/deleted.ts";
import type { Found } from "./session.ts";
import type { StoreReader } from "./store-reader.ts";

/** Recognises what an operator deleted here before it was imported, for as long as the deletion's digests are kept. */
export class EarlierDeletions {
  readonly #shared: SharedStore | undefined;
  readonly #hasAny: boolean;

  constructor(stateDir: string) {
    const shared = existsSync(sharedDatabaseFile(stateDir)) ? new SharedStore(stateDir, "inspect") : undefined;
    this.#shared = shared;
    const hasTable = shared?.db.get("SELECT 1 FROM sqlite_schema WHERE name = 'deletion_marks'") !== undefined;
    this.#hasAny = hasTable && shared.deletions.hasMarks;
  }

  /** Why the session is left out. It goes whole, since its summaries and answers may repeat a person's words. */
  async reasonAgainst(session: Found, reader: StoreReader): Promise<string | undefined> {
    if (!this.#hasAny) return undefined;
    if (this.#isSince(sessionDigest(session.key), 0)) return "it has been deleted here";
    return (await this.#hasForgotten(session, reader)) ? "somebody who wrote in it has been forgotten here" : undefined;
  }

  close(): void {
    this.#shared?.db.close();
  }

  #isSince(digest: string, at: number): boolean {
    return at <= (this.#shared?.deletions.deletedAt(digest, Date.now()) ?? -1);
  }

  async #hasForgotten({ origin, lastInteractionAt, ended, current }: Found, reader: StoreReader): Promise<boolean> {
    if (
      origin?.peer.kind === "direct" &&
      this.#isSince(senderDigest(origin.channel, origin.peer.id), lastInteractionAt)
    )
      return true;
    for (const transcript of [...ended, current].filter(({ bytes }) => bytes > 0)) {
      for await (const read of reader.lines(transcript)) {
        const { message, timestamp = 0 } = ("value" in read && lineSchema.safeParse(read.value).data) || {};
        const { senderId, transport } = messageSchema.safeParse(message).data?.__openclaw ?? {};
        const channel = transport?.channel ?? origin?.channel;
        if (senderId && channel && this.#isSince(senderDigest(channel, senderId), timestamp)) return true;
      }
    }
    return false;
  }
}
