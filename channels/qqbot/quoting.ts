import type { Quotable, Quotes } from "../shared/quotes.ts";
import { sceneOf } from "./target.ts";

// Outside guild channels, a quote names a message by an index that is not its ID. So a message is kept under both,
// and the handle of each is the other.

export function remember(quotes: Quotes, to: string, names: { id?: string; index?: string }, message: Quotable): void {
  const { id, index } = names;
  if (id) quotes.remember(to, id, { ...message, handle: sceneOf(to).scene === "channel" ? id : index });
  if (index) quotes.remember(to, index, { ...message, handle: id });
}

export function messageIdOf(quotes: Quotes, to: string, index: string | undefined): string | undefined {
  return quotes.find(to, index)?.handle;
}
