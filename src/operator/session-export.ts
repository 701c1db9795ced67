import type { Session } from "../../storage/agent/sessions.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import { summaryOf } from "./sessions.ts";

const PAGE_SIZE = 500;

/** An image's small copy is the gateway's own, and no part of what was said. */
export function withoutSmallCopies(stored: StoredEntry): StoredEntry {
  const { entry } = stored;
  if (entry.role !== "user" && entry.role !== "toolResult") return stored;
  for (const part of entry.content) if (part.type === "image") delete part.smallCopy;
  return stored;
}

/** Reads a page at a time, and files an entry at a time, so that any transcript fits in memory. */
export function* exportLines({ transcript }: AgentStore, session: Session): Generator<object> {
  yield { format: 1, session: summaryOf(session) };
  let page: StoredEntry[] = [];
  do {
    page = transcript.from(session.key, (page.at(-1)?.id ?? -1) + 1, PAGE_SIZE);
    for (const stored of page) yield withoutSmallCopies(stored);
  } while (page.length === PAGE_SIZE);
}
