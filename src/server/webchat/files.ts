import { type Address, addressOf, type Attachment, spokenText } from "../../../machines/message.ts";
import type { EntryPart, ToolResultEntry, UserEntry } from "../../../machines/transcript.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { sentFile } from "../../../storage/agent/watching.ts";
import type { EntryFile } from "../../../visualizations/chat/protocol.ts";
import { sendsOf } from "./sends.ts";

const UNKNOWN_TYPE = "application/octet-stream";

/** A file of an entry. The gateway has it in base64, or else only the platform that it came from has it. */
export interface FoundFile {
  info: EntryFile;
  source: { data: string } | { address: Address; attachment: Attachment };
}

/** Reading `data` reads the file, so the holder is passed on as it is. */
function storedIn(part: EntryPart): FoundFile | undefined {
  if (part.type === "image") return { info: { kind: "image", mimeType: part.mimeType }, source: part };
  const source = "pdf" in part ? part.pdf.file : undefined;
  return source && { info: { kind: "document", mimeType: "application/pdf" }, source };
}

/** Its messages' own files come first, so that their places are the same before and after they are downloaded. */
function received({ messages }: AgentStore, { said, content, unfetched }: UserEntry): FoundFile[] {
  const own = said.flatMap(({ messageId }) => {
    const message = messages.find(messageId)?.message;
    if (!message?.attachments || message.revised === "deleted") return [];
    return message.attachments.map((attachment) => ({ messageId, attachment, address: addressOf(message) }));
  });
  // The download ends the entry with one part for each of these, in order.
  const fetched = unfetched ? [] : own.filter(({ attachment }) => spokenText(attachment) === undefined);
  const start = content.length - fetched.length;
  const parts = new Map(fetched.map((file, index) => [file, start < 0 ? undefined : content[start + index]]));
  const files = own.map((file): FoundFile => {
    const { kind, mimeType = UNKNOWN_TYPE, fileName } = file.attachment;
    const part = parts.get(file);
    const source = (part && storedIn(part)?.source) ?? file;
    return { info: { kind, mimeType, fileName, messageId: file.messageId }, source };
  });
  const others = start < 0 ? content : content.slice(0, start);
  return [...files, ...others.flatMap((part) => storedIn(part) ?? [])];
}

function made({ media = [], content }: ToolResultEntry): FoundFile[] {
  const files = media.map((source) => {
    const { kind, mimeType, fileName } = source;
    return { info: { kind, mimeType, fileName }, source };
  });
  return [...files, ...content.flatMap((part) => storedIn(part) ?? [])];
}

function sent(store: AgentStore, stored: StoredEntry): FoundFile[] {
  return sendsOf(store, stored).flatMap(({ id }) => {
    const info = sentFile(store.db, id);
    const source = {
      get data() {
        return store.outbox.get(id).chunk.media?.data ?? "";
      },
    };
    return info ? { info, source } : [];
  });
}

/** What people attached, what a tool made, or what the message tool sent. None of them is read. */
export function filesIn(store: AgentStore, stored: StoredEntry): FoundFile[] {
  const { entry } = stored;
  if (entry.role === "user") return received(store, entry);
  return entry.role === "toolResult" ? [...made(entry), ...sent(store, stored)] : [];
}
