import type { Chunk } from "../../machines/chunk.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import { DRAFT_TURN, type DraftEntry } from "../../storage/agent/outbox.ts";
import type { Scope } from "../decisions/scope.ts";
import { NO_TEXT } from "./overflow.ts";

/*
 * The decisions that keep track of drafts. At any moment one row answers for a draft: its own, or that of the chunk
 * which will replace or clear it. So no draft is forgotten, and none is deleted once it has become a reply.
 */

export interface DraftRefs {
  address: Address;
  messageIds: string[];
}

export const draftsNamedBy = ({ replaces, clears = [] }: Chunk): string[] =>
  replaces === undefined ? clears : [replaces, ...clears];

export function recordDrafts(scope: Scope, drafts: DraftRefs): void {
  add(scope, drafts, "shown");
}

/** For the drafts of a chunk that has no more use for them. */
export function recordStaleDrafts(scope: Scope, drafts: DraftRefs): void {
  add(scope, drafts, "stale");
}

/** Has them deleted, except those that a chunk has taken over. */
export function releaseDrafts(scope: Scope, drafts: DraftRefs): void {
  for (const { address: _address, ...draft } of shown(scope, drafts)) scope.updateOutbox(draft, { status: "stale" });
}

export function forgetDrafts(scope: Scope, { ids }: { ids: number[] }): void {
  if (ids.length > 0) scope.records.push({ type: "pruned", rows: { table: "outbox", sessionKey: scope.key, ids } });
}

/** Gives a chunk the drafts that it names. One that was released may be deleted at any moment, so it is not edited. */
export function takeOverDrafts(scope: Scope, address: Address, chunk: Chunk): Chunk {
  const messageIds = draftsNamedBy(chunk);
  if (messageIds.length === 0) return chunk;
  const taken = shown(scope, { address, messageIds });
  forgetDrafts(scope, { ids: taken.map(({ id }) => id) });
  const mayEdit = taken.some(({ platformId }) => platformId === chunk.replaces);
  return mayEdit ? chunk : { ...chunk, replaces: undefined, clears: messageIds };
}

function shown(scope: Scope, { address, messageIds }: DraftRefs): DraftEntry[] {
  return scope.stored.outbox
    .drafts(scope.key)
    .filter((draft) => draft.status === "shown" && addressKey(draft.address) === addressKey(address))
    .filter(({ platformId }) => messageIds.includes(platformId));
}

function add(scope: Scope, { address, messageIds }: DraftRefs, status: "shown" | "stale"): void {
  const header = { kind: "draft", sessionKey: scope.key, turn: DRAFT_TURN, callKey: null, address } as const;
  const state = { status, uncertain: 0, createdAt: scope.now, settledAt: null, error: null } as const;
  const chunk = { content: NO_TEXT, idempotencyKey: "" };
  for (const platformId of messageIds) {
    const id = scope.host.newId("outbox");
    scope.records.push({ type: "outbox", entry: { ...header, ...state, id, platformId, chunk } });
  }
}
