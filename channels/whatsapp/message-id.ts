import { createHash } from "node:crypto";

const CHECK_DIGITS = 6;

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").toUpperCase();
const checked = (start: string): string => start + digest(start).slice(0, CHECK_DIGITS);

/** The sender chooses a message's ID, so every attempt at a chunk is the same message. This is WhatsApp Web's form. */
export function messageIdFor(idempotencyKey: string): string {
  return checked(`3EB0${digest(idempotencyKey).slice(0, 12)}`);
}

/** In a self-chat nothing else tells a gateway's messages from its owner's, and two gateways would talk for ever. */
export function isFromGateway(messageId: string): boolean {
  return messageId === checked(messageId.slice(0, -CHECK_DIGITS));
}
