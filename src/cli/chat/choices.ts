import type { ChatClient } from "../../../visualizations/chat/client.ts";
import type { EventFrame } from "../../../visualizations/chat/protocol.ts";

export const ALREADY_USED = "[Those buttons have been used already.]";

/** Lets a number press one of the latest buttons, until anything else is said. */
export class Choices {
  #open: { entryId: number; count: number } | undefined;

  follow({ event, payload }: EventFrame): void {
    if (event === "chat.pressed" && payload.entryId === this.#open?.entryId) this.#open = undefined;
    if (event !== "chat.entry") return;
    const { entry } = payload;
    if (entry.role === "user") this.#open = undefined;
    if (entry.role !== "tool" || !entry.buttons) return;
    const { labels, pressed } = entry.buttons;
    this.#open = pressed === undefined ? { entryId: entry.id, count: labels.length } : undefined;
  }

  /** Sends a line as a press or as a message. Gives no run for a press that came second. */
  async send(client: ChatClient, line: string, idempotencyKey: string): Promise<number | undefined> {
    const open = this.#open;
    const index = /^\s*\d+\s*$/.test(line) ? Number(line) - 1 : -1;
    if (!open || index < 0 || index >= open.count) return (await client.send(line, idempotencyKey)).runId;
    const { runId, duplicate } = await client.press(open.entryId, index);
    return duplicate ? undefined : runId;
  }
}
