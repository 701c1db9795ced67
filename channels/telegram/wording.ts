import type { Location, Message, MessageEntity } from "grammy/types";
import { note } from "../shared/content.ts";

/** What the sender typed, as text or as a caption. Entity offsets count UTF-16 code units, as strings do. */
export interface Typed {
  text: string;
  entities: MessageEntity[];
}

/** A message, or what Telegram tells of one in another chat. */
export type Content = Partial<Message>;

export function typedIn(message: Message): Typed {
  if (message.rich_message) return flattenRich(message.rich_message.blocks);
  return { text: message.text ?? message.caption ?? "", entities: message.entities ?? message.caption_entities ?? [] };
}

/** The text with each hidden link written out as Markdown, since its address is not among the characters. */
export function withLinks({ text, entities }: Typed): string {
  const links = entities.filter((entity) => entity.type === "text_link").sort((a, b) => a.offset - b.offset);
  let written = "";
  let from = 0;
  for (const { offset, length, url } of links) {
    written += `${text.slice(from, offset)}[${text.slice(offset, offset + length)}](${url})`;
    from = offset + length;
  }
  return written + text.slice(from);
}

/** Words for the content that is neither typed nor a file. Service messages have none. */
export function describe(message: Content): string | undefined {
  const { sticker, venue, location, contact, poll, checklist, dice, game, invoice, giveaway } = message;
  if (sticker) return note("Sticker", sticker.emoji);
  if (venue) return note("Location", venue.title, venue.address, coordinates(venue.location));
  if (location) return note(location.live_period ? "Live location" : "Location", coordinates(location));
  if (contact) return note("Contact", fullName(contact), contact.phone_number);
  if (poll) return note("Poll", poll.question, ...poll.options.map(({ text }) => text));
  if (checklist) return note("Checklist", checklist.title, ...checklist.tasks.map(({ text }) => text));
  if (dice) return note("Dice", dice.emoji, String(dice.value));
  if (game) return note("Game", game.title);
  if (invoice) return note("Invoice", invoice.title, invoice.description);
  if (giveaway) return note("Giveaway", giveaway.prize_description);
  if (message.story) return note("Story");
  return message.paid_media && note("Paid media");
}

export function fullName({ first_name, last_name }: { first_name?: string; last_name?: string }): string {
  return [first_name, last_name].filter(Boolean).join(" ");
}

function coordinates({ latitude, longitude }: Location): string {
  return `${latitude}, ${longitude}`;
}

/** A rich message is a tree of blocks with no text of its own. Its words, links and mentions are kept. */
function flattenRich(blocks: unknown[]): Typed {
  const text = lines(blocks);
  const entities = [...text.matchAll(/(?<![\w/])@\w+/g)].map(({ 0: name, index }): MessageEntity => ({
    type: "mention",
    offset: index,
    length: name.length,
  }));
  return { text, entities };
}

function lines(nodes: unknown): string {
  return Array.isArray(nodes) ? nodes.map(wordsOf).filter(Boolean).join("\n") : "";
}

function wordsOf(node: unknown): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(wordsOf).join("");
  if (typeof node !== "object" || node === null) return "";
  const fields: Record<string, unknown> = { ...node };
  const { text, url, summary, expression, alternative_text, blocks, items, cells, caption, credit } = fields;
  if (typeof url === "string") return `[${wordsOf(text)}](${url})`;
  const rows = Array.isArray(cells) ? cells.map((row: unknown[]) => row.map(wordsOf).join(" | ")) : [];
  return lines([summary, text, expression, alternative_text, lines(blocks), lines(items), ...rows, caption, credit]);
}
