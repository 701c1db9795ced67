import type { Deletion, Mark, Traces } from "../../../storage/shared/deletions.ts";
import type { SenderRef } from "../../../storage/shared/pairing.ts";
import type { SharedScope } from "../../decisions/scope.ts";
import { ownerName } from "../pairing-lists.ts";

type Pairing = SharedScope["pairing"];

/** A person's requests, expired ones too, and their approvals. */
export function pairingRowsOf(
  pairing: Pairing,
  { channel, ids }: Pick<Traces, "channel" | "ids">,
): (SenderRef & { senderName: string | null })[] {
  return [...pairing.requests(channel, 0), ...pairing.senders(channel)].filter(({ senderId }) =>
    ids.includes(senderId),
  );
}

export function ownerRowsOf(pairing: Pairing, { channel, ids }: Traces): string[] {
  return pairing.owners().filter((owner) => ids.some((senderId) => owner === ownerName({ channel, senderId })));
}

/** Stores how far a deletion has got. With its plan, a person's pairing goes. A block stays, and loses their name. */
export function recordDeletion(
  { pairing, blocks, records }: SharedScope,
  { deletion, marks }: { deletion: Deletion; marks: Mark[] },
): void {
  records.push({ type: "deletion", deletion, marks });
  const traces = deletion.plan?.traces;
  if (!traces || !deletion.plan?.scopes) return;
  for (const { channel, accountId, senderId } of pairingRowsOf(pairing, traces)) {
    const sender = { channel, accountId, senderId };
    records.push({ type: "requestDropped", sender }, { type: "revocation", sender });
  }
  for (const block of blocks.withAnyOf(traces.channel, traces.ids))
    records.push({ type: "block", block: { ...block, senderName: null } });
  for (const owner of ownerRowsOf(pairing, traces)) records.push({ type: "formerOwner", owner });
}
