import type { Peer } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import type { Directory } from "./directory.ts";

/** A direct chat and a group's have IDs of their own, which a target gives as a channel's. */
export async function peerAt(to: string, directory: Directory): Promise<Peer> {
  const peer = peerOfPrefixed(to);
  if (peer.kind === "direct") return peer;
  const { type, userId } = await directory.conversation(peer.id, undefined);
  if (userId !== undefined) return { kind: "direct", id: userId };
  if (type === undefined) throw new ChannelError("permanent", `Slack did not say what kind of chat ${peer.id} is`);
  return { kind: type === "mpim" ? "group" : "channel", id: peer.id };
}
