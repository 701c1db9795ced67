// Telegram's rules for message text: HTML entity parsing, then emptiness and length.
import { badRequest } from "./errors.ts";

const MAX_LENGTH = 4096;
const MAX_CAPTION_LENGTH = 1024;
const TAGS = new Set(
  "a b strong i em u ins s strike del span tg-spoiler tg-emoji tg-time code pre blockquote".split(" "),
);
const NAMED = { lt: "<", gt: ">", amp: "&", quot: '"' };
const START_TAG = /^<[^\s>]+(?:\s+[\w-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[\w.-]+))?)*\s*>/;

const parseError = (detail) => badRequest(`can't parse entities: ${detail}`);

function decode(text) {
  return text.replace(/&(?:(lt|gt|amp|quot)|#(\d+)|#x([\da-fA-F]+));/g, (whole, name, decimal, hex) => {
    if (name) return NAMED[name];
    const code = decimal ? Number(decimal) : parseInt(hex, 16);
    return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

/** Returns the text a reader would see, or throws the Bot API's 400. */
export function parseHtml(html) {
  const open = [];
  let plain = "";
  let cursor = 0;
  for (let at; (at = html.indexOf("<", cursor)) !== -1;) {
    plain += decode(html.slice(cursor, at));
    const rest = html.slice(at);
    const where = `at byte offset ${Buffer.byteLength(html.slice(0, at))}`;
    const [, closing, rawName] = /^<(\/?)([^\s>]*)/.exec(rest);
    const name = rawName.toLowerCase();
    const tag = (closing ? /^<\/[^\s>]*\s*>/ : START_TAG).exec(rest)?.[0];
    if (closing) {
      const expected = open.pop();
      if (!expected) throw parseError(`Unexpected end tag ${where}`);
      if (!tag) throw parseError(`Unclosed end tag ${where}`);
      if (name && name !== expected)
        throw parseError(`Unmatched end tag ${where}, expected "</${expected}>", found "</${name}>"`);
    } else {
      if (!TAGS.has(name)) throw parseError(`Unsupported start tag "${name}" ${where}`);
      if (!tag) throw parseError(`Unclosed start tag ${where}`);
      if (name === "span" && !tag.includes("tg-spoiler"))
        throw parseError(`Tag "span" must have class "tg-spoiler" ${where}`);
      open.push(name);
    }
    cursor = at + tag.length;
  }
  if (open.length > 0) throw parseError(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return plain + decode(html.slice(cursor));
}

/** Markdown parse modes are treated as plain text. */
function visible(text, parseMode) {
  const raw = String(text ?? "");
  return (parseMode?.toLowerCase() === "html" ? parseHtml(raw) : raw).trim();
}

/** Validates `text` as sendMessage does. */
export function visibleText(params) {
  const plain = visible(params.text, params.parse_mode);
  if (plain === "") throw badRequest("message text is empty");
  if (plain.length > MAX_LENGTH) throw badRequest("message is too long");
  return plain;
}

export function visibleCaption(params) {
  const plain = visible(params.caption, params.parse_mode);
  if (plain.length > MAX_CAPTION_LENGTH) throw badRequest("message caption is too long");
  return plain;
}

/** The mentions and the leading command that Telegram would find in `text`. */
export function entitiesOf(text) {
  return [...text.matchAll(/^\/\w+(?:@\w+)?|(?<!\w)@\w+/g)].map((match) => ({
    type: match[0].startsWith("/") ? "bot_command" : "mention",
    offset: match.index,
    length: match[0].length,
  }));
}
