import { agentText, type Attachment, type Incoming, spokenText } from "../../../machines/message.ts";

// How the model is told what became of a message, within that message's own text.

export const TAGS = {
  editedLate: "<edited after it was answered>",
  deleted: "<deleted>",
  banned: "<removed, since its sender has been banned>",
  edit: "<edit: this replaces the wording of an earlier message>",
  button: "<pressed the button>",
  voice: "<voice message, transcribed>",
};

export function spokenIn(attachments: readonly Attachment[] = []): string[] {
  return attachments.flatMap((file) => {
    const text = spokenText(file);
    return text === undefined ? [] : `${TAGS.voice} ${text}`;
  });
}

/** What its sender wrote and said. `text` is what they wrote, without directives. */
export function wordingOf(message: Incoming, text = agentText(message)): string {
  if (message.revised === "deleted") return TAGS.deleted;
  const type = message.about?.type;
  const written = type === "edit" || type === "button" ? `${TAGS[type]} ${text}` : text;
  return message.attachments ? [written, ...spokenIn(message.attachments)].filter(Boolean).join("\n") : written;
}
