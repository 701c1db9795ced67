import { LRUCache } from "lru-cache";
import type { Destination, TypingRequest } from "../contract.ts";
import { toLiveChat, topicOf } from "./address.ts";
import type { Bot } from "./bot.ts";

const LASTS_MS = 5000;
/** Long enough for the gateway to stop typing after a last block, which would otherwise be followed by 5 s of it. */
const RESTORE_AFTER_MS = 300;
const MOST_CHATS = 1000;

interface Shown {
  at: number;
  restoring?: NodeJS.Timeout;
}

const keyOf = ({ to, threadId = "" }: Destination): string => `${to} ${threadId}`;

/** Telegram takes the indicator down with any message of the bot's, also a block or a preview in the middle of a run. */
export class Typing {
  readonly #shown = new LRUCache<string, Shown>({ max: MOST_CHATS, dispose: (shown) => clearTimeout(shown.restoring) });

  constructor(private readonly bot: Bot) {}

  show(request: TypingRequest): Promise<void> {
    this.#shown.set(keyOf(request), { at: performance.now() });
    return this.#send(request, request.signal);
  }

  stop(destination: Destination): void {
    this.#shown.delete(keyOf(destination));
  }

  /** After a send: shows it again, if the gateway still wants it by then. */
  restore({ to, threadId }: Destination): void {
    const shown = this.#shown.get(keyOf({ to, threadId }));
    if (!shown || performance.now() - shown.at > LASTS_MS) return;
    clearTimeout(shown.restoring);
    shown.restoring = setTimeout(() => {
      this.#send({ to, threadId }, AbortSignal.timeout(LASTS_MS)).catch((error: unknown) => {
        this.bot.account.log.debug(`Could not show typing again: ${String(error)}`);
      });
    }, RESTORE_AFTER_MS).unref();
  }

  /** Unlike a send, typing shows in the General topic only if it is named. */
  async #send(destination: Destination, signal: AbortSignal): Promise<void> {
    const action = { message_thread_id: topicOf(destination), action: "typing" } as const;
    await toLiveChat(this.bot, destination, (chat) =>
      this.bot.client.call("sendChatAction", { chat_id: chat, ...action }, signal),
    );
  }
}
