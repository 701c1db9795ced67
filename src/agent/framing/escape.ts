import type { Sender } from "../../../machines/message.ts";
import { MARKER_OPENING } from "./markers.ts";

// The frame is made of lines. Only the gateway starts a line with a marker, a label, a number or a fence.

const LONGEST_STRING = 2000;
const LONGEST_NAME = 100;
const TRUNCATED = "…[truncated]";

// oxlint-disable-next-line no-control-regex -- some readers end a line at each of these
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\u0085\u2028\u2029]/;
const BRACKETED = /[[［]\P{L}*[^[［\]］]*[\]］]?/gu;
/** Words and everyday punctuation, which no part of the frame is made of. Modifier letters can look like colons. */
const PLAIN_LINE = /^[\p{Lu}\p{Ll}\p{Lo}\p{M}\p{N}\p{Extended_Pictographic} \t.,;!?'’"@。，！？、-]*$/u;

/** Gives round brackets to anything that reads as a marker, however it is cased, spaced or padded. */
function defuseMarkers(text: string): string {
  return text.replace(BRACKETED, (span) => {
    const letters = span.normalize("NFKD").replace(/[\P{L}\p{DI}]/gu, "");
    return MARKER_OPENING.test(letters.toLowerCase()) ? span.replace(/[[［]/g, "(").replace(/[\]］]/g, ")") : span;
  });
}

/** All lines are quoted or none is, so that code keeps its shape. */
function guardLines(lines: string[]): string[] {
  return lines.every((line) => PLAIN_LINE.test(line)) ? lines : lines.map((line) => `> ${line}`);
}

/** Whether a line can be the second or a later one of someone's text. */
export const isContinuation = (line: string): boolean => line.startsWith("> ") || PLAIN_LINE.test(line);

/** Someone's text, to follow a label on the same line. */
export function afterLabel(text: string): string {
  const [first = "", ...others] = defuseMarkers(text).split(LINE_BREAK);
  return [first, ...guardLines(others)].join("\n");
}

/** Someone's text, to stand on lines of its own. */
export function asLines(text: string): string {
  return guardLines(defuseMarkers(text).split(LINE_BREAK)).join("\n");
}

/** A file's text, with every line quoted so that its end is plain to see. */
export function quotedLines(text: string): string {
  return defuseMarkers(text)
    .split(LINE_BREAK)
    .map((line) => `> ${line}`)
    .join("\n");
}

/** Cuts to `limit` characters, `ending` included, and never inside a surrogate pair. */
function cut(text: string, limit: number, ending: string): string {
  if (text.length <= limit) return text;
  return text.slice(0, limit - ending.length).replace(/[\ud800-\udbff]$/, "") + ending;
}

export function oneLine(text: string, limit: number): string {
  return cut(defuseMarkers(text.replace(/[\s\p{Cc}]+/gu, " ").trim()), limit, "…");
}

/** Bounds a piece of context, and breaks up its fences with zero-width spaces. */
export function contextString(text: string): string {
  const unfenced = text.replace(/`{3,}/g, (run) => run.split("").join("\u200b"));
  return cut(unfenced, LONGEST_STRING, TRUNCATED);
}

/** An ID or file name, to stand inside a label or marker. */
export function token(text: string): string {
  return oneLine(text.replace(/[\p{Ps}\p{Pe}`]/gu, "_"), LONGEST_NAME).replaceAll(": ", ":");
}

/** People choose their own names, so a name loses whatever could end a label or begin some other kind of line. */
function safeName(name: string): string {
  const bare = name.replace(/[\p{Ps}\p{Pe}\p{Bidi_C}:：﹕︓꞉∶ː˸։׃`~]/gu, " ").replace(/^[\s\p{C}>/]+/u, "");
  return oneLine(bare, LONGEST_NAME);
}

/** `Name (id)`, or whichever part is known. */
export function senderLabel(sender: Sender | undefined): string {
  const name = safeName(sender?.name ?? "");
  const id = token(sender?.id ?? "");
  return name && id ? `${name} (${id})` : name || id || "unknown sender";
}

/** A label line and one line of fenced JSON. */
export function metadataBlock(label: string, fields: Record<string, string | boolean | undefined>): string {
  const json = JSON.stringify(fields, (_, value: unknown) =>
    typeof value === "string" ? contextString(defuseMarkers(value)) : value,
  );
  // JSON.stringify leaves these line breaks as they are.
  return `${label} (untrusted metadata):\n\`\`\`json\n${json.replace(/[\u0085\u2028\u2029]/g, "\\n")}\n\`\`\``;
}

/** A message as a frame shows it. An edit finds its message there by these same words. */
export function labelledLine(sender: Sender | undefined, text: string): string {
  return `${senderLabel(sender)}: ${afterLabel(text)}`;
}
