import { InvalidArgumentError } from "commander";
import type { Peer, PeerKind } from "../../machines/message.ts";

const PEER_KINDS = new Map<string, PeerKind>([
  ["direct", "direct"],
  ["dm", "direct"],
  ["group", "group"],
  ["channel", "channel"],
]);

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function peer(text: string): Peer {
  const [name = "", ...rest] = text.split(":");
  const kind = PEER_KINDS.get(name.toLowerCase());
  const id = rest.join(":").trim();
  if (kind && id) return { kind, id };
  throw new InvalidArgumentError("Expected KIND:ID, where KIND is direct, group or channel, such as group:-10077.");
}

/** A list that may be comma-separated, repeated or both. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

/** `KEY=VALUE`, as often as there are keys. */
export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^(\w+)=(.*)$/.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Expected KEY=VALUE.");
  return { ...earlier, [key]: value };
}

const UNIT_SECONDS = new Map(Object.entries({ s: 1, m: 60, h: 3600, d: 86_400 }));

/** A number alone is of seconds. */
export function seconds(text: string): number {
  const [, amount, unit = "s"] = /^(\d{1,9}(?:\.\d+)?)([smhd])?$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Expected a time such as 90s, 30m, 2h or 1d.");
  return Number(amount) * (UNIT_SECONDS.get(unit) ?? 1);
}
