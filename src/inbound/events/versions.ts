import { type Incoming, sourceKey } from "../../../machines/message.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import type { ScopeReader } from "../../decisions/scope.ts";

/** The message that an event is about, and its edits, oldest first and whatever became of them. */
export function versionsOf({ messages }: ScopeReader, event: Incoming): StoredMessage[] {
  if (!event.about) return [];
  const all = messages.versions(sourceKey(event), event.about.messageId);
  return all.filter(({ message: { about } }) => !about || about.type === "edit");
}

/** Those that their session took as messages. Any other edit changed one of these, or nothing. */
export function takenOf(versions: StoredMessage[], sessionKey: string): StoredMessage[] {
  return versions.filter((one) => one.sessionKey === sessionKey && one.fate !== "refused" && one.fate !== "applied");
}

export const UNKNOWN = {
  fate: "refused",
  reason: "the message that it is about was never admitted, or is no longer stored",
} as const;
export const NOT_THE_AUTHOR = { fate: "refused", reason: "the message that it is about is somebody else's" } as const;

export function isSameSender({ sender: a }: Incoming, { sender: b }: Incoming): boolean {
  const ids = [a?.id, ...(a?.aliases ?? [])];
  return b !== undefined && [b.id, ...(b.aliases ?? [])].some((id) => ids.includes(id));
}
