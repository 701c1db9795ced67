import { note } from "../shared/content.ts";
import { escapeEntities, unescapeEntities } from "../shared/markers.ts";
import type { Block, Card, SlackMessage } from "./events.ts";

// Writes what a message shows as mrkdwn, the form in which its `text` comes.

type Node = Record<string, unknown>;

/** Where blocks keep words and other blocks, in the order that they are shown. */
const PARTS = [
  "title",
  "rich_text_title",
  "subtitle",
  "label",
  "text",
  "body",
  "description",
  "details",
  "output",
  "fields",
  "elements",
  "child_blocks",
  "rows",
  "items",
  "block",
  "tasks",
  "options",
  "element",
  "accessory",
  "actions",
];

/** Deeper than Block Kit nests. */
const DEEPEST = 12;

const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const lines = (parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n");
const literal = (value: unknown): string =>
  typeof value === "string" || typeof value === "number" ? escapeEntities(String(value)) : "";

function written(value: unknown, depth = 0): string {
  if (depth > DEEPEST) return "";
  const inner = (child: unknown): string => written(child, depth + 1);
  if (Array.isArray(value)) return lines(value.map(inner));
  if (!isNode(value)) return literal(value);
  const inline = (): string => listOf(value.elements).map(inner).join("");

  switch (value.type) {
    case "mrkdwn":
      return typeof value.text === "string" ? value.text : "";
    case "plain_text":
      // Slack may have escaped it already.
      return typeof value.text === "string" ? literal(unescapeEntities(value.text)) : "";
    case "raw_number":
      return literal(value.text ?? value.value);
    case "user":
      return `<@${literal(value.user_id)}>`;
    case "channel":
      return `<#${literal(value.channel_id)}>`;
    case "usergroup":
      return `@${literal(value.usergroup_id)}`;
    case "broadcast":
      return `<!${literal(value.range)}>`;
    case "emoji":
      return `:${literal(value.name)}:`;
    case "date":
      return literal(value.fallback ?? value.timestamp);
    case "link":
    case "message_mention":
      return value.text ? `<${literal(value.url)}|${literal(value.text)}>` : literal(value.url);
    case "rich_text_section":
      return inline();
    case "rich_text_quote":
      return inline().replace(/^/gm, "&gt; ");
    case "rich_text_preformatted":
      return `\`\`\`${inline()}\`\`\``;
    case "rich_text_list":
      return lines(
        listOf(value.elements).map((item, at) => `${value.style === "ordered" ? `${at + 1}.` : "•"} ${inner(item)}`),
      );
    case "table":
    case "data_table":
      return lines([literal(value.caption), ...listOf(value.rows).map((row) => tableRow(listOf(row).map(inner)))]);
    case "image":
      return note("Image", inner(value.title) || literal(value.alt_text));
    case "video":
      return note("Video", inner(value.title), literal(value.title_url ?? value.video_url));
    case "button":
      return note("Button", inner(value.text), literal(value.url));
    case "data_visualization":
      return note("Chart", literal(value.title));
    default:
      return lines(PARTS.map((part) => inner(value[part])));
  }
}

function tableRow(cells: string[]): string {
  // The bar in a link's tag does not end a cell.
  const kept = cells.map((cell) => cell.replace(/<[^<>]*>|\|/g, (found) => (found === "|" ? "\\|" : found)));
  return `| ${kept.join(" | ").replaceAll("\n", " ")} |`;
}

/** A block without words, such as a call, is at least named. */
function fromBlocks(blocks: Block[]): string {
  const shown = blocks.filter(({ type }) => type !== "divider");
  return lines(shown.map((block) => written(block) || note("Slack block", literal(block.type))));
}

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");

/** A person's `text` repeats their rich text. An app's may repeat its blocks, sum them up or say something else. */
function withBlocks(text: string, blocks: Block[], isFromApp: boolean): string {
  const shown = fromBlocks(isFromApp || text === "" ? blocks : blocks.filter(({ type }) => type !== "rich_text"));
  if (!isFromApp || shown === "" || text === "") return lines([text, shown]);
  const [said, repeated] = [lettersOf(text), lettersOf(shown)];
  if (said === repeated) return text;
  return repeated.includes(said) ? shown : lines([text, shown]);
}

export const isShared = (card: Card): boolean => card.is_share === true || card.is_msg_unfurl === true;

const isPreview = (card: Card): boolean => card.from_url !== undefined || card.is_app_unfurl === true;

function fromCard({ pretext, title, text, fields, blocks, fallback }: Card): string | undefined {
  const pairs = fields.map((field) => [field.title, field.value].filter(Boolean).join(": "));
  return lines([pretext, title, text, ...pairs, fromBlocks(blocks)]) || fallback;
}

/** All that its writer put in a message: the text, blocks, pasted tables and cards. */
export function wordsOf({ text, blocks, attachments, bot_id: botId }: SlackMessage): string {
  const cards = attachments.filter((card) => !isShared(card) && !isPreview(card));
  return lines([withBlocks(text, blocks, botId !== undefined), ...cards.map(fromCard)]);
}

/** The words of a message that was shared. */
export function sharedWordsOf({ text = "", blocks, message_blocks: originals }: Card): string {
  return withBlocks(text, originals[0]?.message.blocks ?? blocks, false);
}
