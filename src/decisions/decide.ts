import type { AgentRecord, AgentStore } from "../../storage/agent/store.ts";
import { type SharedRecord, SharedStore } from "../../storage/shared/store.ts";
import { type Decision, isOutage } from "./decision.ts";
import { Scope, type ScopeHost, type ScopeReader, type SharedScope } from "./scope.ts";

export interface WritingHost extends ScopeHost {
  /** Leaves nothing of a `write` that throws. */
  allOrNothing(write: () => void): void;
  /** Throws if the host cannot store one of them. */
  check?(records: Decision["records"]): void;
}

function rowOf(record: AgentRecord): string | number | undefined {
  if (record.type === "session") return record.session.key;
  return record.type === "messageState" ? record.message.id : undefined;
}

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
    const result = work({ key, now: host.now, pairing: stored.pairing, blocks: stored.blocks, records });
    return { result, records, effects: [], forOthers: [] };
  }
  const scope = new Scope(key, stored, host);
  const result = work(scope);
  const { effects, forOthers } = scope;
  // A row that changed twice is written once, as it ended.
  const records = [...new Map(scope.records.map((record) => [rowOf(record) ?? record, record])).values()];
  const snapshot = scope.snapshot && { value: scope.snapshot.value, context: scope.snapshot.context };
  return { result, snapshot, records, effects, forOthers };
}

/**
 * Makes a decision and writes it into the store's open transaction. If its records are refused, it is made again with
 * each of its events set aside, or the session would wait for them for ever.
 */
export function decideAndWrite<Result>(
  key: string,
  store: AgentStore | SharedStore,
  host: WritingHost,
  decide: (scope: never) => Result,
): Decision<Result> {
  let hasEvents = false;
  try {
    return host.router.atomically(host.now, () => {
      const decision = decideIn(key, store, host, decide);
      hasEvents = decision.snapshot !== undefined;
      host.check?.(decision.records);
      host.allOrNothing(() => {
        for (const record of decision.records) {
          if (store instanceof SharedStore) store.write(record as SharedRecord);
          else store.write(key, record as AgentRecord);
        }
      });
      return decision;
    });
  } catch (error) {
    if (isOutage(error) || !hasEvents || host.refusal) throw error;
    return decideAndWrite(key, store, { ...host, refusal: error }, decide);
  }
}
