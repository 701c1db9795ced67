import type { ChannelTraits } from "../../channels/traits.ts";
import type { Account } from "../config/accounts.ts";
import type { Setting } from "../config/setting.ts";

export type ChunkMode = "length" | "newline";

/** The most text in one message. It never exceeds the platform's cap. */
export function textChunkLimit(account: Account, traits: ChannelTraits): Setting<number> {
  const { value = traits.textLimit.default, key } = account.get("textChunkLimit");
  return { value: Math.min(value, traits.textLimit.max), key };
}

/** The most lines in one message, on a platform that has such a limit. */
export function maxLines(account: Account, { linesPerMessage }: ChannelTraits): number | undefined {
  const { value } = account.get("maxLinesPerMessage");
  return linesPerMessage !== undefined && typeof value === "number" ? value : linesPerMessage;
}

/** `newline` splits at blank lines even where the text would fit. */
export function chunkMode(account: Account): Setting<ChunkMode> {
  return account.read<ChunkMode>("streaming.chunkMode", ({ streaming }) => streaming?.chunkMode, "length");
}
