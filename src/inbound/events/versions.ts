import { type Attachment, type Incoming, sourceKey } from "../../../machines/message.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import type { ScopeReader } from "../../decisions/scope.ts";

/** The message that an event is about, and those of its edits that were refused or became messages, oldest first. */
export function versionsOf({ messages }: ScopeReader, event: Incoming): StoredMessage[] {
  return event.about ? messages.versions(sourceKey(event), event.about.messageId) : [];
}

/** Those that this session has taken. The last has the message's present wording. */
export function takenOf(versions: StoredMessage[], sessionKey: string): StoredMessage[] {
  return versions.filter((one) => one.sessionKey === sessionKey && (one.fate !== "refused" || one.entryId !== null));
}

/** An edit that steered a run holds no files that the run had already. */
export function filesIn(versions: StoredMessage[]): Attachment[] | undefined {
  return versions.findLast(({ message }) => message.attachments?.length)?.message.attachments;
}

/** One that has no prompt was a command, unless its agent sat a broadcast out. */
export function wasAddressed({ prompt, timeline }: StoredMessage): boolean {
  return prompt?.mentioned ?? timeline[0]?.reason !== SITS_OUT.reason;
}

export const SITS_OUT = { fate: "silent", reason: "it names other agents of the broadcast" } as const;
export const UNKNOWN = {
  fate: "refused",
  reason: "the message that it is about was never admitted, or is no longer stored",
} as const;
export const NOT_THE_AUTHOR = { fate: "refused", reason: "the message that it is about is somebody else's" } as const;

export function isSameSender({ sender: a }: Incoming, { sender: b }: Incoming): boolean {
  const ids = [a?.id, ...(a?.aliases ?? [])];
  return b !== undefined && [b.id, ...(b.aliases ?? [])].some((id) => ids.includes(id));
}
