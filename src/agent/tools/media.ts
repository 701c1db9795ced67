import { hash } from "node:crypto";
import type { ImagePart, Json, Media, ToolCallPart, ToolResultEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { UserError } from "../../errors.ts";
import { callsIn, isJsonObject } from "./results.ts";

const SCHEME = "tool:";

/** Of all a transcript's images, only one that is sent is read. */
function asMedia(image: ImagePart): Media {
  return {
    kind: "image",
    mimeType: image.mimeType,
    get data() {
      return image.data;
    },
  };
}

/** A result's files, each with the name that the message tool knows it by. The images that the model saw come last. */
function filesOf({ toolCallId, media = [], content }: ToolResultEntry): [reference: string, file: Media][] {
  const images = content.filter((part) => part.type === "image").map(asMedia);
  return [...media, ...images].map((file, index) => [`${SCHEME}${toolCallId}/${index + 1}`, file]);
}

export function withMediaNote(result: ToolResultEntry): ToolResultEntry {
  const references = filesOf(result).map(([reference]) => reference);
  if (references.length === 0) return result;
  const text = `[To send a file from this result, give the message tool one of these as media: ${references.join(", ")}]`;
  return { ...result, content: [...result.content, { type: "text", text }] };
}

export function isToolMedia(reference: string): boolean {
  return reference.startsWith(SCHEME);
}

export function findToolMedia(entries: readonly StoredEntry[], reference: string): Media {
  const files = new Map(entries.flatMap(({ entry }) => (entry.role === "toolResult" ? filesOf(entry) : [])));
  const file = files.get(reference);
  if (!file) throw new UserError(`No tool result in this conversation has the file ${reference}.`);
  // Read now, so that a file which is lost fails the call and not the commit.
  return { ...file };
}

/** The file that a result says was sent, if it answers a call of the message tool. */
function sentBy({ toolCallId, isError }: ToolResultEntry, calls: ToolCallPart[]): Json | undefined {
  const call = calls.find(({ id }) => id === toolCallId);
  return !isError && call?.name === "message" && isJsonObject(call.arguments) ? call.arguments["media"] : undefined;
}

/** The files that a turn's tools made for the person since its last final, less those it has sent itself. */
export function pendingMedia(entries: readonly StoredEntry[], turn: number): Media[] {
  // A list, since a provider may give calls in different replies the same ID. A reference then means the latest.
  let pending: ReturnType<typeof filesOf> = [];
  let calls: ToolCallPart[] = [];
  for (const { entry } of entries.filter((stored) => stored.turn === turn)) {
    if (entry.role === "assistant") {
      calls = callsIn(entry.content);
      if (calls.length === 0) pending = [];
    } else if (entry.role === "toolResult") {
      const sent = pending.findLastIndex(([reference]) => reference === sentBy(entry, calls));
      if (sent !== -1) pending.splice(sent, 1);
      pending.push(...filesOf(entry).slice(0, entry.media?.length ?? 0));
    }
  }
  // The first may go straight to an adapter, which may keep it. The rest are read one by one as the outbox stores them.
  return pending.map(([, file], index) => (index === 0 ? { ...file } : file));
}

/** Lets a statechart tell that two replies are the same without holding either. */
export function digestOf(text: string, media: readonly Media[] = []): string {
  return hash("sha256", text.trim() + media.map(({ data }) => data).join(""), "base64url").slice(0, 16);
}
