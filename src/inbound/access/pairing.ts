import type { Reason } from "../../../machines/fate.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import type { PairingRequest } from "../../../storage/shared/pairing.ts";
import { DEFAULT_ACCOUNT } from "../../config/ids.ts";
import type { Config } from "../../config/schema.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { randomCode } from "../../random-code.ts";

/** Without 0, O, 1 and I, which are misread. */
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const CODE_LENGTH = 8;
export const LIFETIME_MS = 60 * 60 * 1000;
const MOST_PENDING = 3;
/** For this long a rejected stranger draws no new code, and so cannot fill the inbox again. */
export const REJECTION_MS = 24 * LIFETIME_MS;

/** Why a stranger's message is refused. */
export const UNPAIRED = {
  offered: "the sender is not paired, and was sent a pairing code",
  waiting: "the sender's pairing request is waiting for approval",
  rejected: "the sender's pairing request was rejected",
  full: `the sender is not paired, and ${MOST_PENDING} pairing requests are already waiting`,
};

type Request = Pick<PairingRequest, "senderId" | "code" | "expiresAt" | "rejectedAt">;

export interface PairingDecision extends Reason {
  /** Store the request and send the reply, which is Markdown. Unset means stay silent. */
  offer?: { request: Request; reply: string };
}

export function pairingReply({ channel, accountId, sender }: InboundMessage, code: string): string {
  const account = accountId === DEFAULT_ACCOUNT ? "" : ` --account ${accountId}`;
  return [
    "This bot answers only people that its owner has approved.",
    `Your sender ID: ${codeSpan(sender.id)}\nPairing code: \`${code}\` (valid for one hour)`,
    "Ask the owner to run:",
    `\`chartroom pairing approve ${channel} ${code}${account}\``,
  ].join("\n\n");
}

function pendingRequests<T extends Request>(stored: readonly T[], now: number): T[] {
  return stored.filter(({ expiresAt }) => now < expiresAt);
}

/** What to do about a stranger, given the requests stored for the channel account that they wrote to. */
export function decidePairing(message: InboundMessage, stored: readonly Request[], now: number): PairingDecision {
  const pending = pendingRequests(stored, now);
  const own = pending.find(({ senderId }) => senderId === message.sender.id);
  if (own) return { reason: own.rejectedAt === undefined ? UNPAIRED.waiting : UNPAIRED.rejected };
  if (pending.filter(({ rejectedAt }) => rejectedAt === undefined).length >= MOST_PENDING)
    return { reason: UNPAIRED.full };
  const request = {
    senderId: message.sender.id,
    code: randomCode(ALPHABET, CODE_LENGTH),
    expiresAt: now + LIFETIME_MS,
  };
  const offer = { request, reply: pairingReply(message, request.code) };
  return { offer, reason: UNPAIRED.offered };
}

/** The pending request with the code that an operator typed. */
export function findRequest<T extends Request>(stored: readonly T[], typed: string, now: number): T | undefined {
  return pendingRequests(stored, now).find(({ code }) => code === typed.trim().toUpperCase());
}

/** Whether the next approved sender also becomes an owner. */
export function lacksOwner(config: Config, storedOwners: readonly string[]): boolean {
  return storedOwners.length === 0 && !config.commands?.ownerAllowFrom?.length;
}
