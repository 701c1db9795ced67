import type { Peer, PeerKind } from "../../machines/message.ts";

const KINDS = new Map<string, PeerKind>([
  ["group", "group"],
  ["chat_id", "group"],
  ["channel", "channel"],
]);

/** For targets of the form `<kind>:<id>`. One with any other prefix, or with none, is a person's. */
export function peerOfPrefixed(to: string): Peer {
  const colon = to.indexOf(":");
  return { kind: KINDS.get(to.slice(0, Math.max(0, colon))) ?? "direct", id: to.slice(colon + 1) };
}
