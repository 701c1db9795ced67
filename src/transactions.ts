import type { SessionSignal } from "../machines/session/events.ts";
import type { TranscriptEntry } from "../machines/transcript.ts";
import { deleteOld, type OldRows } from "../storage/agent/pruning.ts";
import type { Services } from "./agent/services.ts";
import type { StepPayload } from "./agent/steps/payload.ts";
import { postFromStep } from "./agent/steps/step.ts";
import type { AgentTransaction, SharedTransaction } from "./host/stores.ts";
import type { Store, Transaction } from "./host/transaction.ts";
import type { Job } from "./host/writer.ts";
import { admit, readmit, setMessageAside } from "./inbound/admit.ts";
import { release } from "./inbound/relay.ts";
import { offerPairing } from "./inbound/screening.ts";
import { abort, reset } from "./inbound/session-control.ts";
import { approve } from "./operator/pairing.ts";
import type { Posting } from "./outbound/courier.ts";
import { beginSend, giveUp, recordFailure, recordSent, resend } from "./outbound/sends.ts";

interface Signal {
  signal: SessionSignal;
  payload?: StepPayload;
}

function signal({ sessions }: Services, tx: AgentTransaction, key: string, input: Signal): void {
  sessions.send(tx, key, input.signal, input.payload);
}

function setAside(
  { sessions }: Services,
  tx: AgentTransaction,
  key: string,
  input: Signal & { problem: string },
): void {
  sessions.setAside(tx, key, input.signal, `what its run produced could not be stored: ${input.problem}`);
}

function post({ courier }: Services, tx: AgentTransaction, _: string, { envelope, letters }: Posting): number[] {
  return courier.post(tx, envelope, letters);
}

function completeEntry(
  _: Services,
  tx: AgentTransaction,
  __: string,
  { id, entry }: { id: number; entry: TranscriptEntry },
): void {
  tx.store.transcript.complete(id, entry);
}

function prune(_: Services, tx: AgentTransaction, __: string, rows: OldRows): void {
  deleteOld(tx.store.db, rows);
}

function saveCursor(
  _: Services,
  tx: SharedTransaction,
  __: string,
  at: Record<"channel" | "accountId" | "cursor", string>,
): void {
  tx.store.cursors.save(at.channel, at.accountId, at.cursor);
}

/**
 * Every way in which stored state changes. Each takes the services, an open transaction, its scope and an input.
 * Inputs and results are plain JSON, since on a cluster a transaction runs on whichever gateway Restate calls.
 */
export const TRANSACTIONS = {
  admit,
  readmit,
  setMessageAside,
  release,
  signal,
  setAside,
  abort,
  reset,
  completeEntry,
  post,
  postFromStep,
  beginSend,
  recordSent,
  recordFailure,
  giveUp,
  resend,
  prune,
  offerPairing,
  approve,
  saveCursor,
};

type AnyTransaction = (services: Services, tx: Transaction<Store>, scope: string, input: unknown) => unknown;

export function perform(services: Services, tx: Transaction<Store>, scope: string, { name, input }: Job): unknown {
  return (TRANSACTIONS[name] as AnyTransaction)(services, tx, scope, input);
}
