import type { InboundMessage } from "../../machines/message.ts";
import type { AccountContext } from "../contract.ts";

/** As much as can be made out, whatever its type. */
interface Clues {
  id?: unknown;
  chat?: unknown;
}

const asId = (clue: unknown): string | undefined =>
  typeof clue === "string" || typeof clue === "number" ? String(clue) : undefined;

/**
 * Stands in for a message that its adapter cannot read, so that it gets a fate and is acknowledged. Left
 * unacknowledged, it would come back for ever and hold up all behind it.
 */
export function unreadable(
  channel: string,
  { accountId, log }: AccountContext,
  error: unknown,
  clues: Clues = {},
): InboundMessage {
  const id = asId(clues.id);
  const chat = asId(clues.chat) ?? "unknown";
  log.warn(`Message ${id ?? "unknown"} in chat ${chat} could not be read, so it is refused: ${String(error)}`);
  return { channel, accountId, id, peer: { kind: "direct", id: chat }, sender: { id: "unknown" }, unreadable: true };
}

export function readOrRefuse(
  channel: string,
  account: AccountContext,
  read: () => InboundMessage | undefined,
  clues?: Clues,
): InboundMessage | undefined {
  try {
    return read();
  } catch (error) {
    return unreadable(channel, account, error, clues);
  }
}
