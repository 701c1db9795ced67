import { isDeepStrictEqual } from "node:util";
import { type StateValue, transition } from "xstate";
import type { SessionContext } from "../../machines/session/context.ts";
import { sessionMachine, type SessionSnapshot, type SnapshotData } from "../../machines/session/machine.ts";
import type { JournalEntry, JournalEvent } from "../../storage/agent/journal.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Transition } from "../actors/feed.ts";
import { decodeSnapshot, idleSnapshot, migrated, serialise, SNAPSHOT_VERSION } from "../decisions/snapshots.ts";
import { UserError } from "../errors.ts";

const FIXTURE_FORMAT = 1;

/** A session's journal from a checkpoint on, and the snapshot that it should lead to. It is plain JSON. */
export interface Recording {
  format: typeof FIXTURE_FORMAT;
  /** The format of its snapshot. A checkpoint is an idle session, which is the same in all of them. */
  version: number;
  entries: { id: number; event: JournalEvent; checkpoint?: SnapshotData }[];
  /** Missing if the stored one is damaged. */
  snapshot?: SnapshotData;
}

export interface ReplayStep {
  /** The journal entry. */
  id: number;
  event: JournalEvent;
  previous: StateValue;
  value: StateValue;
  context: SessionContext;
}

export interface Replay {
  steps: ReplayStep[];
  /** Where the machine and the record part ways. Unset if they agree throughout. */
  mismatch?: string;
}

const dataOf = (snapshot: SessionSnapshot): SnapshotData => JSON.parse(serialise(snapshot)) as SnapshotData;

function storedData(store: AgentStore, key: string): SnapshotData | undefined {
  const stored = store.sessions.snapshot(key);
  try {
    return dataOf(stored ? decodeSnapshot(stored) : idleSnapshot());
  } catch {
    return undefined;
  }
}

function toEntry({ id, event, checkpoint }: JournalEntry): Recording["entries"][number] {
  return { id, event, ...(checkpoint !== null && { checkpoint: JSON.parse(checkpoint) as SnapshotData }) };
}

/** With `latest`, it starts at the last checkpoint that leaves at least that many events before `before`. */
export function recordingOf(store: AgentStore, key: string, latest?: number, before?: number): Recording {
  return store.db.consistently(() => ({
    format: FIXTURE_FORMAT,
    version: SNAPSHOT_VERSION,
    entries: store.journal.replayable(key, SNAPSHOT_VERSION, latest, before).map(toEntry),
    snapshot: storedData(store, key),
  }));
}

/** Runs a recording through the production machine. No effect is performed. */
export function replay({ format, version, entries, snapshot: stored }: Recording): Replay {
  if (format !== FIXTURE_FORMAT || !(version >= 1 && version <= SNAPSHOT_VERSION))
    throw new UserError(`This recording is of format ${format}.${version}, which this Chartroom cannot replay.`);
  const steps: ReplayStep[] = [];
  let snapshot: SessionSnapshot | undefined;
  let mismatch: string | undefined;
  for (const { id, event, checkpoint } of entries) {
    if (checkpoint && snapshot && event.type !== "rebuilt" && !isDeepStrictEqual(dataOf(snapshot), checkpoint))
      mismatch ??= `the replay differs from the checkpoint before event ${id}`;
    const before = checkpoint ? sessionMachine.resolveState(checkpoint) : (snapshot ?? idleSnapshot());
    const previous = (snapshot ?? before).value;
    snapshot = event.type === "rebuilt" ? before : transition(sessionMachine, before, event)[0];
    steps.push({ id, event, previous, value: snapshot.value, context: snapshot.context });
  }
  if (!stored) mismatch ??= "the stored snapshot is damaged";
  else if (snapshot && !isDeepStrictEqual(dataOf(snapshot), migrated(stored, version)))
    mismatch ??= "the replay does not end at the stored snapshot";
  return { steps, mismatch };
}

/** The last `limit` transitions before the entry `before`, each with the ID of its entry. */
export function transitionsOf(
  store: AgentStore,
  key: string,
  limit: number,
  before?: number,
): [id: number, transition: Omit<Transition, "actorId">][] {
  const recording = recordingOf(store, key, limit, before);
  const { steps } = replay(recording);
  const start = Math.max(0, steps.length - limit);
  return steps.slice(start).map((step, offset) => {
    const index = start + offset;
    const from = recording.entries[index]?.checkpoint ?? steps[index - 1] ?? step;
    const after = sessionMachine.resolveState(step);
    return [step.id, { before: sessionMachine.resolveState(from), event: step.event, after }];
  });
}

/** The machine only ever compares these, so any stand-in serves. A digest would let a short reply be guessed. */
const PRIVATE_FIELDS = new Set([
  "source",
  "chat",
  "policyKey",
  "sender",
  "senders",
  "group",
  "permissions",
  "digest",
  "sourceReply",
  "sourceReplies",
]);

/** A journal holds no text. This also takes out who wrote, and where. */
export function anonymised(recording: Recording): Recording {
  const aliases = new Map([["", ""]]);
  const aliasOf = (value: unknown): unknown => {
    if (typeof value !== "string") return Array.isArray(value) ? value.map(aliasOf) : value;
    if (!aliases.has(value)) aliases.set(value, `x${aliases.size}`);
    return aliases.get(value);
  };
  const replace = (name: string, value: unknown): unknown => (PRIVATE_FIELDS.has(name) ? aliasOf(value) : value);
  return JSON.parse(JSON.stringify(recording, replace)) as Recording;
}
