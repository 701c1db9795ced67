// A ban on one message's sender, in each state of other walks that has a message.
import { sessionMachine } from "../../machines/session/machine.ts";
import { take } from "./explore.ts";
import { messagesIn } from "./session-walks.ts";

export const BAN = { reason: "the sender is banned", key: "channels.a.denyFrom" };

export function withBans(steps) {
  const states = new Map(steps.map(({ from, before, event }) => [from, { before, at: event.at }]));
  return [...states.values()].flatMap(({ before, at }) =>
    messagesIn(before.context).map((id) =>
      take(sessionMachine, before, { type: "deleted", messages: [id], ban: BAN, at }),
    ),
  );
}
