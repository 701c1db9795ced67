import { unansweredPage } from "../../../src/operator/unanswered.ts";
import { OPEN } from "../../support/harness.ts";
import { OWNED, startWithPeople } from "../people/support.ts";

export const KEY = "channels.test.denyFrom";
export const BLOCKED = { reason: "the sender is blocked on test" };
export const LISTED = { reason: "the sender is banned", key: KEY };

export const denying = (denyFrom, settings) => ({ channels: { test: { ...OPEN, denyFrom, ...settings } } });

export async function startWithBans(config, options) {
  const h = await startWithPeople(config, options);
  const target = (senderId, more) => ({ channel: "test", senderId, ...more });
  return Object.assign(h, {
    block: (senderId, more) => h.operate("block", target(senderId, more)),
    unblock: (senderId, more) => h.operate("unblock", target(senderId, more)),
    deny: (senderId) => h.reload({ ...OWNED, ...config, ...denying([senderId], config?.channels?.test) }),
    inbox: () => unansweredPage(h.gateway.operator, { limit: 25 }, h.clock.now()).messages,
    /** All that the model has been shown in its requests from this one on. */
    seenSince: (count) => JSON.stringify(h.model.requests.slice(count).map(({ messages }) => messages)),
  });
}

/** The two ways to ban, each with what its fates say. */
export const WAYS = [
  ["block", BLOCKED],
  ["deny", LISTED],
];
