import type { Message } from "grammy/types";
import type { AccountContext } from "../contract.ts";

/** They are saved with every cursor, and anyone who can add the bot to a group can make one. */
const MOST_UPGRADES = 200;

/** A group that became a supergroup, which is a new chat with a new ID. */
export interface Upgrade {
  from: number;
  to: number;
}

/** Telegram announces an upgrade in both chats, in either order. */
export function upgradeIn(message: Message | undefined): Upgrade | undefined {
  if (!message?.chat) return undefined;
  const { chat, migrate_from_chat_id: from = chat.id, migrate_to_chat_id: to = chat.id } = message;
  return from !== to && Number.isSafeInteger(from) && Number.isSafeInteger(to) ? { from, to } : undefined;
}

export function upgradeWarning({ from, to }: Upgrade): [subject: string, problem: string] {
  const where = "groups, groupAllowFrom, bindings, broadcast and the targets of sends";
  return [`group ${from}`, `The group ${from} is now the supergroup ${to}. Change its ID to ${to} in ${where}`];
}

/** The upgrades that an account was told of. Each supergroup continues its group's conversation. */
export class Supergroups {
  /** By the new ID, oldest first. */
  readonly #upgrades = new Map<number, Upgrade>();
  readonly #listed: object;

  constructor({ settings: { groups } }: AccountContext) {
    this.#listed = typeof groups === "object" && groups !== null ? groups : {};
  }

  all(): Upgrade[] {
    return [...this.#upgrades.values()];
  }

  add(upgrade: Upgrade): void {
    this.#upgrades.set(upgrade.to, upgrade);
    if (this.#upgrades.size <= MOST_UPGRADES) return;
    const all = this.all();
    const spare = all.find(({ from, to }) => !this.isListed(from) && !this.isListed(to)) ?? all[0];
    if (spare) this.#upgrades.delete(spare.to);
  }

  /** Whether `groups` had an entry for the chat when the account was opened. */
  isListed(chatId: number): boolean {
    return Object.hasOwn(this.#listed, chatId);
  }

  formerId(chatId: number): number | undefined {
    return this.#upgrades.get(chatId)?.from;
  }

  laterId(chatId: number): number | undefined {
    for (const { from, to } of this.#upgrades.values()) if (from === chatId) return to;
    return undefined;
  }

  /** The gateway's ID of a message. */
  messageId(chatId: number, id: number): string {
    return this.#upgrades.has(chatId) ? inChat(chatId, id) : String(id);
  }
}

/** A supergroup numbers its messages afresh. In the conversation that it continues, their IDs also name the chat. */
export function inChat(chatId: number, id: number): string {
  return `${chatId}/${id}`;
}
