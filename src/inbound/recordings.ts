import { type Attachment, filesOf, type InboundMessage, type Incoming } from "../../machines/message.ts";
import type { Setup } from "../agent/setups.ts";
import { isInScope, servicesOf } from "../agent/speech/services.ts";

const MOST_RECORDINGS = 5;

const isRecording = ({ kind, mimeType, transcript }: Attachment): boolean =>
  !transcript && (kind === "audio" || mimeType?.startsWith("audio/") === true);

export function withFiles<Message extends Incoming>(
  message: Message,
  change: (file: Attachment) => Attachment,
): Message {
  const { attachments, ReplyToAttachments } = message;
  return { ...message, attachments: attachments?.map(change), ReplyToAttachments: ReplyToAttachments?.map(change) };
}

function whyNotTranscribed({ config, env }: Setup, message: Incoming, sessionKey: string): string | undefined {
  if (!isInScope(config, message, sessionKey)) return "voice messages are not transcribed in this chat";
  if (servicesOf(config, env).services.length > 0) return undefined;
  return "no transcription service is set up";
}

/** Marks each recording as awaiting its transcript, or says why it gets none. */
export function withRecordingsMarked(setup: Setup, message: InboundMessage, sessionKey: string): InboundMessage {
  const recordings = filesOf(message).filter(isRecording);
  if (recordings.length === 0) return message;
  const most = setup.config.tools?.media?.audio?.attachments?.maxAttachments ?? MOST_RECORDINGS;
  const forAll = whyNotTranscribed(setup, message, sessionKey);
  return withFiles(message, (file) => {
    const place = recordings.indexOf(file);
    const problem = forAll ?? (place < most ? undefined : `only ${most} recordings of a message are transcribed`);
    return place === -1 ? file : { ...file, transcript: problem === undefined ? "awaited" : { problem } };
  });
}
