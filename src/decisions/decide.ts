import type { AgentRecord, AgentStore } from "../../storage/agent/store.ts";
import { type SharedRecord, SharedStore } from "../../storage/shared/store.ts";
import type { Decision } from "./decision.ts";
import { SHARED_SCOPE } from "./scope-keys.ts";
import { Scope, type ScopeHost, type ScopeReader, type SharedScope } from "./scope.ts";

/** Runs `decide` on a view of the scope `key`, and returns all that it decided. */
export function decideIn<Result>(
  key: string,
  stored: ScopeReader | SharedStore,
  host: ScopeHost,
  decide: (scope: never) => Result,
): Decision<Result> {
  // The writer's types pair each decision with the key of a scope of its kind.
  const work = decide as (scope: Scope | SharedScope) => Result;
  if (stored instanceof SharedStore) {
    const records: SharedRecord[] = [];
    const result = work({ key: SHARED_SCOPE, now: host.now, pairing: stored.pairing, records });
    return { result, records, effects: [], messages: [] };
  }
  const scope = new Scope(key, stored, host);
  const result = work(scope);
  const { records, effects, messages } = scope;
  const snapshot = scope.snapshot && { value: scope.snapshot.value, context: scope.snapshot.context };
  return { result, snapshot, records, effects, messages };
}

/** Writes a decision into the open transaction of the store that it was made on. */
export function writeRecords(key: string, store: AgentStore | SharedStore, { records }: Decision): void {
  for (const record of records) {
    if (store instanceof SharedStore) store.write(record as SharedRecord);
    else store.write(key, record as AgentRecord);
  }
}
