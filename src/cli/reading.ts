import { existsSync } from "node:fs";
import type { Session } from "../../storage/agent/sessions.ts";
import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import type { Pairing, PairingRequest } from "../../storage/shared/pairing.ts";
import { SharedStore, sharedDatabaseFile } from "../../storage/shared/store.ts";
import { resolveStateDir } from "../config/paths.ts";
import { locateSession, NoSuchSessionError } from "../operator/sessions.ts";
import { catchUpOrWarn } from "./catch-up.ts";
import type { StateOptions } from "./state.ts";

// Reading needs neither the gateway nor a valid config.

async function reading<T>(
  stateDir: string,
  agentIds: string[],
  read: (stores: AgentStore[]) => T | Promise<T>,
): Promise<T> {
  const stores: AgentStore[] = [];
  try {
    for (const agentId of agentIds) stores.push(new AgentStore(stateDir, agentId, "read"));
    return await read(stores);
  } finally {
    for (const { db } of stores) db.close();
  }
}

export async function readingAgents<T>(
  options: StateOptions,
  read: (stores: AgentStore[]) => T | Promise<T>,
): Promise<T> {
  await catchUpOrWarn(options);
  const stateDir = resolveStateDir(options.stateDir, process.env);
  return reading(stateDir, storedAgentIds(stateDir), read);
}

export async function readingSession<T>(
  options: StateOptions,
  typed: string,
  read: (store: AgentStore, session: Session) => T | Promise<T>,
): Promise<T> {
  await catchUpOrWarn(options, { key: typed });
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const { agentId, key } = locateSession(stateDir, typed);
  return reading(stateDir, [agentId], ([store]) => {
    const session = store?.sessions.get(key);
    if (!store || !session) throw new NoSuchSessionError(typed);
    return read(store, session);
  });
}

export function readingShared<Row>(stateDir: string, read: (store: SharedStore) => Row[]): Row[] {
  if (!existsSync(sharedDatabaseFile(stateDir))) return [];
  const store = new SharedStore(stateDir, "read");
  try {
    return read(store);
  } finally {
    store.db.close();
  }
}

export const readingPairing = <Row>(stateDir: string, read: (pairing: Pairing) => Row[]): Row[] =>
  readingShared(stateDir, ({ pairing }) => read(pairing));

export const pendingRequests = (stateDir: string, channel: string): PairingRequest[] =>
  readingPairing(stateDir, (pairing) => pairing.waiting(channel, Date.now()));
