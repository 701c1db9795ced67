import mime from "mime/lite";
import { z } from "zod";
import type { Attachment, Sender } from "../../machines/message.ts";
import { bareType, fileAt, note } from "../shared/content.ts";

export const text = z.string().optional();
export const user = z.object({ name: z.string(), displayName: text, type: text });

const file = z.object({
  contentName: text,
  contentType: text,
  attachmentDataRef: z.object({ resourceName: text }).optional(),
  driveDataRef: z.object({ driveFileId: text }).optional(),
});

const annotation = z.object({
  userMention: z.object({ user: user.partial() }).partial().optional(),
  richLinkMetadata: z.object({ uri: text, richLinkType: text }).optional(),
  customEmojiMetadata: z.object({ customEmoji: z.object({ emojiName: text }).optional() }).optional(),
});

const annotations = z.array(annotation).default([]);
const files = z.array(file).default([]);

const snapshot = z
  .object({ sender: text, text, annotations, attachments: files })
  .transform(({ attachments, ...rest }) => ({ ...rest, attachment: attachments }));

export const chatMessage = z.object({
  name: z.string(),
  sender: user,
  createTime: text,
  text,
  argumentText: text,
  thread: z.object({ name: text }).optional(),
  threadReply: z.boolean().optional(),
  slashCommand: z.object({}).optional(),
  annotations,
  attachment: files,
  attachedGifs: z.array(z.object({ uri: text })).optional(),
  cardsV2: z.array(z.unknown()).optional(),
  fallbackText: text,
  quotedMessageMetadata: z
    .object({ name: text, quoteType: text, quotedMessageSnapshot: snapshot.optional() })
    .optional(),
});

export type Message = z.output<typeof chatMessage>;
type Parts = Pick<Message, "text" | "annotations" | "attachment"> & Partial<Omit<Message, "sender">>;

const CHIPS = new Map([
  ["DRIVE_FILE", "Drive file"],
  ["CALENDAR_EVENT", "Calendar event"],
  ["MEET_SPACE", "Meeting"],
]);

/** What a message says and holds, with what it forwards. */
export function contentOf(message: Parts): { text: string; attachments: Attachment[] } {
  const { quoteType, quotedMessageSnapshot: quoted } = message.quotedMessageMetadata ?? {};
  const parts = quoteType === "FORWARD" && quoted ? [message, quoted] : [message];
  return {
    text: parts.flatMap(linesOf).filter(Boolean).join("\n"),
    attachments: parts.flatMap(({ attachment }) => attachment.flatMap(attachmentOf)),
  };
}

function linesOf(message: Parts): (string | undefined)[] {
  const { text: written = "", attachedGifs = [] } = message;
  // A chip or a custom emoji need not be in the text.
  const unlessWritten = (label: string, detail: string | undefined): string | undefined =>
    detail && !written.includes(detail) ? note(label, detail) : undefined;
  return [
    written,
    ...message.annotations.flatMap(({ richLinkMetadata: chip, customEmojiMetadata: emoji }) => [
      unlessWritten(CHIPS.get(chip?.richLinkType ?? "") ?? "Link", chip?.uri),
      unlessWritten("Emoji", emoji?.customEmoji?.emojiName),
    ]),
    // The app may not read Drive.
    ...message.attachment.map(({ attachmentDataRef, driveDataRef, contentName }) =>
      attachmentDataRef?.resourceName
        ? undefined
        : note(driveDataRef ? "Drive file" : "File", contentName, driveDataRef?.driveFileId),
    ),
    ...attachedGifs.map(({ uri }) => note("GIF", uri)),
    message.cardsV2?.length ? note("Card", message.fallbackText) : undefined,
  ];
}

function attachmentOf({ attachmentDataRef, contentType, contentName }: z.output<typeof file>): Attachment[] {
  const ref = attachmentDataRef?.resourceName;
  const given = bareType(contentType);
  const type = given && given !== "application/octet-stream" ? given : (mime.getType(contentName ?? "") ?? given);
  return ref ? [fileAt(ref, type, contentName)] : [];
}

export function isApp(name: string | undefined, botUser: string | undefined): boolean {
  return name !== undefined && (name === "users/app" || name === botUser);
}

export function senderOf({ name, displayName, type }: z.output<typeof user>, botUser: string | undefined): Sender {
  return {
    id: name,
    name: displayName,
    ...(type === "BOT" && { isBot: true }),
    ...(isApp(name, botUser) && { isSelf: true }),
  };
}

export const timeOf = (timestamp: string | undefined): number | undefined => Date.parse(timestamp ?? "") || undefined;
