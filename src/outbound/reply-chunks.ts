import { randomUUID } from "node:crypto";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { spellOutLinks } from "../../channels/shared/links.ts";
import type { Button, Chunk } from "../../machines/chunk.ts";
import type { Address } from "../../machines/message.ts";
import type { Media } from "../../machines/transcript.ts";
import { Account } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { UserError } from "../errors.ts";
import { chunkMode, maxLines, textChunkLimit } from "../rules/chunking.ts";
import { NO_TEXT, overflowOf, partsOf, type ReplyOptions, textOfReplyFile } from "./overflow.ts";
import { type Measure, textLength } from "./text/markdown.ts";

/** One reply, before it is cut to a platform's size. */
export interface ReplyContent {
  markdown: string;
  /** The whole of a text that was too long, and whose start has gone out in blocks. */
  overflowed?: string;
  media?: Media[];
  /** They go under the last of its text. */
  buttons?: Button[];
  prefix?: string;
  /** The platform message that it answers. Only its first chunk says so, unless `always`. */
  replyTo?: { id: string; always: boolean };
  pauseMs?: number;
}

/** Markdown that shows a text as it is. */
export function asMarkdown(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** All that a chunk shows, as plain text. */
export function wordsOf({ content, media, buttons = [] }: Chunk): string {
  const file = media && (textOfReplyFile(media) ?? `<${media.kind}${media.fileName ? `: ${media.fileName}` : ""}>`);
  return [spellOutLinks(content).text, file, ...buttons.map(({ label }) => `[${label}]`)].filter(Boolean).join("\n");
}

export function chunkOptions(config: Config, channels: ChannelRegistry, { channel, accountId }: Address): ReplyOptions {
  const account = new Account(config, channel, accountId);
  const traits = channels.traits(channel);
  const definition = channels.get(channel);
  const measure = definition?.measure?.bind(definition);
  const lines = maxLines(account, traits);
  return {
    limit: textChunkLimit(account, traits).value,
    chunkMode: chunkMode(account).value,
    parsesMarkdown: traits.parsesMarkdown,
    styles: traits.styles,
    underscoresUnderline: traits.underscoresUnderline,
    sendsFiles: traits.sendsFiles,
    measure: lines === undefined ? measure : withinLines(lines, measure),
  };
}

/** A chunk with too many lines fits no limit, so it is split like any that is too long. */
function withinLines(lines: number, measure: Measure = textLength): Measure {
  return (chunk) => (chunk.text.split("\n", lines + 1).length > lines ? Infinity : measure(chunk));
}

/** The platform requests that carry a reply: its text in chunks, then each file. */
export function chunksOf(reply: ReplyContent, options: ReplyOptions): Chunk[] {
  const { markdown, overflowed, media = [], buttons, prefix, replyTo, pauseMs } = reply;
  const texts = partsOf(markdown, { prefix, ...options });
  const overflow = overflowed === undefined ? [] : overflowOf(overflowed, options);
  const files = media.map((file) => ({ content: NO_TEXT, media: file }));
  const parts = [...texts, ...overflow, ...files];
  const lastText = buttons && parts.findLast((part) => !part.media);
  return parts.map((part, index) => ({
    idempotencyKey: randomUUID(),
    ...part,
    ...(part === lastText && { buttons }),
    replyTo: index === 0 || replyTo?.always ? replyTo?.id : undefined,
    pauseMs: index === 0 ? pauseMs : undefined,
  }));
}

/** What a person typed for a chat. Throws if it has nothing in it to show. */
export function chunksOfText(
  { config, channels }: { config: Config; channels: ChannelRegistry },
  address: Address,
  markdown: string,
): Chunk[] {
  const chunks = chunksOf({ markdown }, chunkOptions(config, channels, address));
  if (chunks.length === 0) throw new UserError("There is no text to send.");
  return chunks;
}
