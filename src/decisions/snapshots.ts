import { crc32 } from "node:zlib";
import { initialTransition, matchesState } from "xstate";
import {
  sessionMachine,
  type SessionSnapshot,
  type SnapshotData,
  stateOf,
  waitsForPerson,
} from "../../machines/session/machine.ts";
import type { JournalEvent } from "../../storage/agent/journal.ts";
import type { StoredSnapshot } from "../../storage/agent/sessions.ts";
import type { Scope } from "./scope.ts";

export type SnapshotMigration = (older: SnapshotData) => SnapshotData;

/**
 * Entry N takes a snapshot from version N + 1 to N + 2. Renaming a state or reshaping the context needs a new entry,
 * and a database migration beside it so that an older gateway refuses the file instead of misreading it.
 */
const MIGRATIONS: readonly SnapshotMigration[] = [
  ({ value, context }) => ({
    value: matchesState("active.step.backingOff", value) ? { suspended: "backingOff" } : value,
    context,
  }),
];

export const SNAPSHOT_VERSION = MIGRATIONS.length + 1;

const [initial] = initialTransition(sessionMachine);

/** An idle session whose next step will be numbered after `step`. */
export function idleSnapshot(step = 0): SessionSnapshot {
  return sessionMachine.resolveState({ value: initial.value, context: { ...initial.context, step } });
}

export function serialise({ value, context }: SessionSnapshot): string {
  return JSON.stringify({ value, context });
}

export function encodeSnapshot(snapshot: SessionSnapshot): StoredSnapshot {
  const json = serialise(snapshot);
  return { version: SNAPSHOT_VERSION, json, checksum: crc32(json) };
}

/** Throws if the snapshot is damaged or does not fit the machine. */
export function decodeSnapshot({ version, json, checksum }: StoredSnapshot, migrations = MIGRATIONS): SessionSnapshot {
  if (crc32(json) !== checksum) throw new Error("its checksum does not match");
  if (version < 1 || version > migrations.length + 1) throw new Error(`its version, ${version}, is unknown`);
  return sessionMachine.resolveState(migrated(JSON.parse(json) as SnapshotData, version, migrations));
}

export function migrated(stored: SnapshotData, version: number, migrations = MIGRATIONS): SnapshotData {
  return migrations.slice(version - 1).reduce((data, migrate) => migrate(data), stored);
}

/** Adds an event to the session's journal, and makes `after` its stored snapshot. */
export function recordEvent(scope: Scope, before: SessionSnapshot, event: JournalEvent, after: SessionSnapshot): void {
  const checkpoint = before.value === "idle" || waitsForPerson(before) ? serialise(before) : null;
  scope.records.push(
    { type: "journal", entry: { id: scope.host.newId("journal"), version: SNAPSHOT_VERSION, event, checkpoint } },
    { type: "snapshot", state: stateOf(after), snapshot: encodeSnapshot(after) },
  );
}
