const KINDS = ["channel", "id", "e164", "username", "name"] as const;

/** A key of `toolsBySender`, other than `"*"`. */
export interface SenderKey {
  kind: (typeof KINDS)[number];
  value: string;
}

/** As in OpenClaw, a key without one of the prefixes is an ID. */
export function readSenderKey(key: string): SenderKey {
  const written = key.trim();
  const kind = KINDS.find((prefix) => written.toLowerCase().startsWith(`${prefix}:`));
  return kind ? { kind, value: written.slice(kind.length + 1).trim() } : { kind: "id", value: written };
}
