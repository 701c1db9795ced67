import type { Pairing, PairingRequest, SenderRef } from "../../storage/shared/pairing.ts";
import type { PairedRow, PairingRow, People } from "../../visualizations/console/protocol.ts";
import type { SendPorts } from "./send.ts";

export const ownerName = ({ channel, senderId }: Omit<SenderRef, "accountId">): string => `${channel}:${senderId}`;

export function rowOfRequest({
  channel,
  accountId,
  senderId,
  senderName,
  code,
  expiresAt,
}: PairingRequest): PairingRow {
  return { channel, accountId, senderId, senderName, code, expiresAt };
}

/** The latest first. */
export function approvedOn(pairing: Pairing, channel: string): PairedRow[] {
  const owners = pairing.owners();
  return pairing.senders(channel).map((sender) => ({ ...sender, owner: owners.includes(ownerName(sender)) }));
}

/** On every channel. */
export function pairingLists(
  ports: Pick<SendPorts, "stores" | "channels">,
  now: number,
): People & { waiting: PairingRow[] } {
  const { pairing } = ports.stores.shared;
  const channels = ports.channels.all().map(({ id }) => id);
  const requests = channels.flatMap((id) => pairing.requests(id, now));
  return {
    waiting: requests.filter(({ rejectedAt }) => rejectedAt === undefined).map(rowOfRequest),
    rejected: requests.filter(({ rejectedAt }) => rejectedAt !== undefined).map(rowOfRequest),
    approved: channels.flatMap((id) => approvedOn(pairing, id)).sort((a, b) => b.approvedAt - a.approvedAt),
  };
}
