import { isFinal } from "../../machines/fate.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Feed } from "../actors/feed.ts";
import type { Reader } from "../decisions/decision.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";
import { messageRef } from "./sessions.ts";

export interface WaitPorts {
  feed: Feed;
  stores: Stores;
  host: { reader: Reader };
}

export interface FateWait<Result> {
  sessionKey: string;
  id: number;
  /** Called as soon as the message has its final fate. */
  read(this: void, store: AgentStore, stored: StoredMessage): Result;
  signal?: AbortSignal;
}

/** Waits for messages' final fates, whichever gateway holds their sessions. */
export class FateWaits {
  readonly #waits = new Set<(reason: unknown) => void>();

  /** Rejects if `signal` aborts, the message is deleted or `close` is called, which ends only the wait. */
  wait<Result>({ feed, host, stores }: WaitPorts, awaited: FateWait<Result>): Promise<Result> {
    const { sessionKey: key, id, read, signal } = awaited;
    signal?.throwIfAborted();
    const undo: (() => void)[] = [];
    const waiting = new Promise<Result>((resolve, reject) => {
      const look = (): void => {
        try {
          const store = stores.ofSession(key);
          const stored = store.messages.find(id);
          if (!stored)
            throw new UserError(
              `The message ${messageRef(store.agentId, id)} has been deleted, by an operator or by retention.`,
            );
          if (isFinal(stored.fate)) resolve(read(store, stored));
        } catch (error) {
          reject(error);
        }
      };
      const onFate = ({ sessionKey, messageId }: { sessionKey: string; messageId: number }): void => {
        if (messageId === id && sessionKey === key) look();
      };
      const onAbort = (): void => reject(signal?.reason);
      feed.setMaxListeners(0).on("fate", onFate);
      signal?.addEventListener("abort", onAbort);
      this.#waits.add(reject);
      undo.push(
        () => feed.off("fate", onFate),
        () => signal?.removeEventListener("abort", onAbort),
        () => this.#waits.delete(reject),
      );
      // Until then a copy on a cluster may not have the message.
      Promise.resolve(host.reader.read([key], look)).then(() => {
        if (this.#waits.has(reject)) undo.push(host.reader.follow(key, look));
      }, reject);
    });
    return waiting.finally(() => undo.forEach((step) => step()));
  }

  /** For a gateway that has stopped. */
  close(): void {
    for (const fail of this.#waits)
      fail(new UserError("The gateway stopped before the turn had its fate. The turn goes on at the next start."));
  }
}
