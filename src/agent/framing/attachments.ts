import { type Attachment, type ContextMessage, type InboundMessage, spokenText } from "../../../machines/message.ts";
import { quotedLines, token } from "./escape.ts";
import { attachmentMarker } from "./markers.ts";
import { wordingOf } from "./wording.ts";

const CAUSES = {
  unsupported: "you cannot be given this kind of file",
  too_large: "it is too large",
  not_utf8: "it is not UTF-8 text",
  failed: "the download failed",
};

/** An attachment that the model is not given. */
export interface Unseen {
  attachment: Attachment;
  cause: keyof typeof CAUSES;
  /** Where it is in the workspace. */
  savedAs?: string;
}

export function attachmentNote({
  attachment: { kind, fileName, mimeType, transcript },
  cause,
  savedAs,
}: Unseen): string {
  const why = typeof transcript === "object" && "problem" in transcript ? transcript.problem : CAUSES[cause];
  const details = [kind, fileName, mimeType].filter((detail) => detail !== undefined).map(token);
  const place = savedAs === undefined ? "" : `. It is in your workspace as ${token(savedAs)}`;
  return attachmentMarker(`${details.join(", ")}: ${why}${place}`);
}

/** A text file that someone sent. */
export function documentBlock({ fileName }: Attachment, content: string): string {
  return `Attached file ${token(fileName ?? "without a name")} (untrusted content):\n${quotedLines(content)}`;
}

/** What the history buffer keeps of a message. Attachments are named, so that a bare photo is not an empty line. */
export function historyEntry(message: InboundMessage): ContextMessage {
  const { id, sender, sentAt, attachments = [], forwardedFrom } = message;
  const unspoken = attachments.filter((file) => spokenText(file) === undefined);
  const tags = [...(forwardedFrom === undefined ? [] : ["forwarded"]), ...unspoken.map(({ kind }) => kind)];
  const text = [...tags.map((tag) => `<${tag}>`), wordingOf(message)].filter((part) => part !== "").join(" ");
  return { sender, text, ...(id !== undefined && { id }), ...(sentAt !== undefined && { sentAt }) };
}
