import type { PeerKind } from "../../machines/message.ts";
import { unescapeId } from "./session-key.ts";

/** One way to read a session key. It selects settings, and is never an address to send to. */
export interface KeyReading {
  channel?: string;
  accountId?: string;
  kind: PeerKind;
  /** The session peer. For a room, any thread is still attached. */
  peer: string;
}

const AGENT_KEY = /^agent:([^:]+):(.+)$/is;

/** From the shortest prefix to the longest. `dm` is an older spelling of `direct`. */
const SHAPES = [
  /^(?<kind>direct|dm):(?<peer>.+)$/is,
  /^(?!direct:|dm:)(?<channel>[^:]+):(?<kind>direct|dm|group|channel):(?<peer>.+)$/is,
  /^(?!direct:|dm:)(?<channel>[^:]+):(?<accountId>[^:]+):(?<kind>direct|dm):(?<peer>.+)$/is,
];

export function agentIdOfKey(key: string): string | undefined {
  return AGENT_KEY.exec(key)?.[1]?.toLowerCase();
}

/** The key without its `agent:<id>:`. */
export function restOfKey(key: string): string {
  return AGENT_KEY.exec(key)?.[2] ?? key;
}

/** A main session's key has no reading, and an ambiguous key has two. */
export function readingsOfKey(key: string): KeyReading[] {
  const rest = restOfKey(key);
  return SHAPES.flatMap((shape): KeyReading[] => {
    const parts = shape.exec(rest)?.groups;
    if (parts?.peer === undefined) return [];
    const named = parts.kind?.toLowerCase();
    const kind = named === "group" || named === "channel" ? named : "direct";
    const channel = parts.channel?.toLowerCase();
    return [{ channel, accountId: parts.accountId?.toLowerCase(), kind, peer: unescapeId(parts.peer) }];
  });
}

/** Respells `dm` as `direct` in a key that was typed or imported, so that it names the session that routing gives. */
export function canonicalKey(key: string): string {
  const [reading, another] = readingsOfKey(key);
  if (reading?.kind !== "direct" || another) return key;
  const rest = restOfKey(key);
  const position = [reading.channel, reading.accountId].filter((part) => part !== undefined).length;
  return key.slice(0, -rest.length) + rest.split(":").with(position, "direct").join(":");
}
