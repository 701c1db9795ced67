import assert from "node:assert/strict";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { CheckId, ContractPeer } from "./peer.ts";
import type { Rig } from "./rig.ts";

export type Check = (rig: Rig, peer: ContractPeer) => Promise<void>;

export interface NamedCheck {
  id: CheckId;
  name: string;
  check: Check;
  /** For a capability: whether the channel claims it. */
  isClaimed?: (traits: ChannelTraits) => unknown;
}

export function needs<K extends keyof ContractPeer>(
  peer: ContractPeer,
  member: K,
): asserts peer is ContractPeer & Required<Pick<ContractPeer, K>> {
  assert.ok(peer[member], `The peer has no ${member}. Give it one, or say in \`cannot\` why there can be none.`);
}

export async function ask(rig: Rig, peer: ContractPeer, text: string): Promise<void> {
  const before = rig.count("answered");
  await peer.write(text);
  await rig.until(`"${text}" to be answered`, () => rig.count("answered") > before);
}
