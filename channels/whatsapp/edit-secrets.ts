import type { WAMessage } from "baileys";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Link } from "../contract.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { contentOf } from "./content.ts";

/** A message can be edited for a quarter of an hour, but an edit may wait long for the gateway. So they go by count. */
const KEPT = 2000;
const STORED = 200;

const stored = z.object({ editSecrets: z.array(z.tuple([z.string(), z.string()])) });

/** The secrets that the latest messages came with, under which their edits are encrypted. */
export class EditSecrets {
  /** In base64. */
  readonly #secrets = new LRUCache<string, string>({ max: KEPT });
  #hasNew = false;

  remember(chat: string, { key, message }: WAMessage): void {
    const secret = message?.messageContextInfo?.messageSecret ?? contentOf(message)?.messageContextInfo?.messageSecret;
    // Senders choose their IDs, so a later message must not take an earlier one's place.
    if (!secret?.length || this.find(chat, key.id ?? "")) return;
    this.#secrets.set(`${chat} ${key.id}`, Buffer.from(secret).toString("base64"));
    this.#hasNew = true;
  }

  find(chat: string, id: string): Buffer | undefined {
    const secret = this.#secrets.get(`${chat} ${id}`);
    return secret === undefined ? undefined : Buffer.from(secret, "base64");
  }

  /** The newest are stored when the connection ends, and not with each message, which would cost every turn a write. */
  keepIn(link: Link, lifetime: Lifetime): void {
    this.#restore(link.cursor());
    lifetime.onEnd(() => {
      if (!this.#hasNew) return;
      this.#hasNew = false;
      const editSecrets = [...this.#secrets.entries()].slice(0, STORED).toReversed();
      // An edit whose secret was lost is refused, with that reason.
      link.saveCursor(JSON.stringify({ editSecrets })).catch(() => {});
    });
  }

  #restore(cursor: string | undefined): void {
    const { editSecrets = [] } = stored.safeParse(JSON.parse(cursor ?? "null")).data ?? {};
    for (const [message, secret] of editSecrets) if (!this.#secrets.has(message)) this.#secrets.set(message, secret);
  }
}
