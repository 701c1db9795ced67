import type { BanRow, Blocked, Unblocked } from "./block-protocol.ts";
import { type Told, who } from "./pairing-words.ts";

// What the console and the CLI say of a block.

export const placeInWords = ({ channel, accountId }: Omit<BanRow, "senderId">): string =>
  accountId === null ? channel : `${channel} account "${accountId}"`;

export function blockInWords(block: Blocked): Told {
  const { wasBlocked, warning } = block;
  const place = placeInWords(block);
  const text = wasBlocked
    ? `${who(block)} was already blocked on ${place}.`
    : `Blocked ${who(block)} on ${place}. They are not told.`;
  return { text, warning };
}

export function unblockInWords({ blocks, warning }: Unblocked): Told {
  return { text: blocks.map((block) => `Unblocked ${who(block)} on ${placeInWords(block)}.`).join(" "), warning };
}
