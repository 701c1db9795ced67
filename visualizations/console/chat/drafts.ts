import { onLogOut } from "../secret.ts";

const storageKey = (sessionKey: string): string => `chartroom.draft.${sessionKey}`;

/** Those that the tab's storage has no room for. */
const oversized = new Map<string, string>();
onLogOut(() => oversized.clear());

/** What is in a session's message box. It lasts as long as the tab, or until a logout. */
export function draftOf(sessionKey: string): string {
  return oversized.get(sessionKey) ?? sessionStorage.getItem(storageKey(sessionKey)) ?? "";
}

export function saveDraft(sessionKey: string, text: string): void {
  oversized.delete(sessionKey);
  sessionStorage.removeItem(storageKey(sessionKey));
  try {
    if (text !== "") sessionStorage.setItem(storageKey(sessionKey), text);
  } catch {
    oversized.set(sessionKey, text);
  }
}
