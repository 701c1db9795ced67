import type { SessionRows } from "../../../storage/agent/erasing.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { digestOf, type Leftovers, type Mark, REMEMBERED_MS } from "../../../storage/shared/deletions.ts";
import { filesSavedFor } from "../../agent/media/inbox.ts";
import { agentOfScope, ownerOfScope } from "../../decisions/scope-keys.ts";
import { chatDigest, marksOf } from "../../inbound/deleted.ts";
import { partsOf } from "./contents.ts";
import { type Erasure, gone } from "./erasure.ts";
import { hasNoSender, isImported, type Share, splitFrame } from "./share.ts";
import { randomStart } from "./uploads.ts";

const LONGEST_NAME = 100;

/** What a deletion does in one session. */
export interface SessionReport {
  /** `null` for an agent's sends that belong to no session. */
  key: string | null;
  agentId: string;
  /** The session itself goes. Otherwise it is shared, and goes on. */
  isWhole: boolean;
  messages: number;
  entries: number;
  files: number;
  sends: number;
  tasks: number;
  summaries: number;
  reminders: number;
  /** An operator's jobs that go because they deliver to the person's direct chat. */
  jobs: Pick<Job, "id" | "name">[];
  /** Other people's rows, which lose a quote or a repetition. */
  revised: number;
  /** Imported entries that stay, since they do not say who wrote them. */
  unattributed: number;
}

/** The report of one session, and what has to be known of it once its rows are gone. */
export interface Finding extends Pick<Leftovers, "looseFiles" | "sends" | "senders"> {
  scope: string;
  report: SessionReport;
  marks: Mark[];
}

type Lost = Omit<SessionRows, "session" | "asides">;

/** They go with their session. Any other job outlives it, and begins it anew. */
export const remindersOf = ({ jobs }: Pick<SessionRows, "jobs">): Job[] =>
  jobs.filter(({ kind }) => kind === "reminder");

const savedFor = (entries: StoredEntry[]): string[] => entries.flatMap(({ entry }) => filesSavedFor(entry));

const senderDigests = (key: string, names: string[]): string[] =>
  [...new Set(names)].map((name) => digestOf(key, Array.from(name).slice(0, LONGEST_NAME).join("")));

function findingOf(scope: string, lost: Lost, saved: string[], rest: Partial<SessionReport>, now: number): Finding {
  const agentId = agentOfScope(scope);
  const { messages, entries, sends, tasks } = lost;
  const summaries = entries.filter(({ entry }) => entry.role === "compaction").length;
  const counts = { messages: messages.length, entries: entries.length - summaries, files: 0, sends: sends.length };
  const report = { key: ownerOfScope(scope), agentId, isWhole: false, ...counts, tasks: tasks.length, summaries };
  const jobs = lost.jobs.flatMap(({ kind, id, name }) => (kind === "job" ? { id, name } : []));
  // The chat that a job or a webhook delivered to has a session of its own.
  const chats = messages.flatMap(({ message, prompt }) =>
    (rest.isWhole || message.peer.kind === "direct") && (message.sender || !prompt?.trigger) ? chatDigest(message) : [],
  );
  return {
    scope,
    report: { ...report, reminders: remindersOf(lost).length, jobs, revised: 0, unattributed: 0, ...rest },
    looseFiles: saved.flatMap((path) => (path.includes("/") ? [] : { agentId, start: randomStart(path) })),
    sends: sends.flatMap(({ address, chunk }) =>
      chunk.media ? { channel: address.channel, key: chunk.idempotencyKey } : [],
    ),
    senders: [],
    marks: [
      ...messages.flatMap(marksOf).filter(({ until }) => until >= now),
      ...[...new Set(chats)].map((digest) => ({ digest, until: now + REMEMBERED_MS })),
    ],
  };
}

export function wholeFinding(key: string, rows: SessionRows, now: number, jobs = remindersOf(rows)): Finding {
  const files = rows.entries.flatMap(({ entry }) => (entry.role === "user" ? splitFrame(entry).files : [])).length;
  const sends = rows.sends.filter(({ kind }) => kind !== "draft");
  const finding = findingOf(key, { ...rows, sends, jobs }, savedFor(rows.entries), { isWhole: true, files }, now);
  // Somebody else may have begun the session anew by the time that its senders are cleared.
  const names = rows.messages.flatMap(({ message: { sender } }) => sender?.name ?? sender?.username ?? []);
  return { ...finding, senders: senderDigests(key, names) };
}

export function partFinding(share: Share, erasure: Erasure, now: number): Finding {
  const { messages, entries, sends, tasks, jobs } = erasure;
  const lost = {
    messages: gone(messages),
    entries: gone(entries),
    sends: gone(sends),
    tasks: gone(tasks),
    jobs: gone(jobs),
  };
  const kept = new Set(entries.flatMap(({ after }) => (after ? filesSavedFor(after) : [])));
  const saved = savedFor(entries.map(({ row }) => row)).filter((path) => !kept.has(path));
  const { key, rows, person, otherNames } = share;
  const lostEntries = new Set(lost.entries);
  const report = {
    files: entries.flatMap(({ row: { id, entry } }) =>
      entry.role === "user" ? partsOf(share, id, entry).theirFiles : [],
    ).length,
    revised: [...messages, ...entries, ...sends, ...tasks, ...jobs].filter(({ after }) => after).length,
    unattributed: rows.entries.filter(
      (stored) =>
        stored.entry.role === "user" &&
        stored.entry.said.some((said) => isImported(said) && hasNoSender(said)) &&
        !lostEntries.has(stored),
    ).length,
  };
  const names = person.traces.names.filter((name) => !otherNames.has(name));
  return { ...findingOf(key, lost, saved, report, now), senders: senderDigests(key, names) };
}
