import type { Chunk, Reply } from "../../machines/chunk.ts";
import { completeEntry } from "../agent/prompt/attachments.ts";
import { postFromStep } from "../agent/steps/step.ts";
import { saveCursor } from "../connections/connection.ts";
import type { Decide } from "../decisions/decision.ts";
import { forgetHistory } from "../decisions/history.ts";
import { ownerOfScope } from "../decisions/scope-keys.ts";
import { sendSignal, setAside } from "../decisions/session.ts";
import type { DecisionPorts } from "../host/host.ts";
import { admit, readmit, setMessageAside, startTurn, storeOnly } from "../inbound/admit.ts";
import { offerPairing } from "../inbound/screening.ts";
import { release } from "../inbound/sequential-broadcasts.ts";
import { abort, reset } from "../inbound/session-control.ts";
import { approve } from "../operator/pairing.ts";
import { prune } from "../operator/retention.ts";
import { forgetDrafts, recordDrafts, releaseDrafts } from "../outbound/draft-records.ts";
import { beginSend, giveUp, post, recordFailure, recordSent, resend } from "../outbound/outbox.ts";

type AnyDecide = Decide<never, never, unknown, DecisionPorts>;

/** A function cannot travel to another gateway, so each decision has a name. Restate stores these: never change one. */
export const DECISIONS = {
  admit,
  readmit,
  setMessageAside,
  storeOnly,
  startTurn,
  release,
  signal: sendSignal,
  setAside,
  abort,
  reset,
  forgetHistory,
  completeEntry,
  post,
  postFromStep,
  beginSend,
  recordSent,
  recordFailure,
  giveUp,
  resend,
  recordDrafts,
  releaseDrafts,
  forgetDrafts,
  prune,
  offerPairing,
  approve,
  saveCursor,
} satisfies Record<string, AnyDecide>;

/** A decision that is yet to be made, as Restate carries it. */
export interface Job {
  name: keyof typeof DECISIONS;
  input: unknown;
}

export function toJob(key: string, decide: AnyDecide, input: unknown): Job {
  const name = (Object.keys(DECISIONS) as Job["name"][]).find((known) => DECISIONS[known] === decide);
  if (!name) throw new Error(`The decision ${decide.name} is not listed in cluster/jobs.ts`);
  if (name === "signal") return { name, input: renamed(input as WithPayload, "chunks", "letters") };
  if (name !== "post" && name !== "postFromStep") return { name, input };
  const { chunks, step, ...header } = input as Reply & { step?: number };
  return { name, input: { step, envelope: { ...header, sessionKey: ownerOfScope(key) }, letters: chunks } };
}

/** The job that gives a `signal` job up. */
export function settingAside({ input }: Job, problem: string): Job {
  return { name: "setAside", input: { signal: (input as { signal: unknown }).signal, problem } };
}

export function inputOf({ name, input }: Job): unknown {
  if (name === "signal") return renamed(input as WithPayload, "letters", "chunks");
  if (name !== "post" && name !== "postFromStep") return input;
  const { envelope, letters, step } = input as { envelope: Omit<Reply, "chunks">; letters: Chunk[]; step?: number };
  return { ...envelope, chunks: letters, ...(step !== undefined && { step }) };
}

type Part = Record<string, unknown>;
type WithPayload = { payload?: { reply?: Part; announcements?: Part[] } };

/** In format 1, a job calls its chunks `letters`. */
function renamed({ payload, ...rest }: WithPayload, from: string, to: string): WithPayload {
  const rename = ({ [from]: chunks, ...part }: Part): Part => ({ ...part, [to]: chunks });
  const { reply, announcements } = payload ?? {};
  return { ...rest, payload: { ...payload, reply: reply && rename(reply), announcements: announcements?.map(rename) } };
}
