import { user } from "../../../test/support/fake-telegram.ts";
import { waitFor } from "../../rig/figures.ts";

/** Writes to each chat at once, and waits for as many replies. */
export function playRound(telegram, chats) {
  const due = telegram.sent.length + chats.length;
  for (const chat of chats) telegram.dm(user(chat), "ping");
  return waitFor("a round's replies", () => telegram.sent.length >= due, 180_000, 2);
}
