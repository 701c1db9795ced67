import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { Deliveries } from "../../../src/outbound/deliveries.ts";

const address = { channel: "test", accountId: "default", to: "1" };
const entry = { id: 1, sessionKey: "agent:main:main", address, chunk: { content: { text: "hello" } } };

// A reply that left before then would be in doubt together with the last, and a restart would repeat both.
it.each([
  ["was sent", async () => ({ messageId: "7" }), 1],
  ["was given up", () => Promise.reject(new ChannelError("permanent", "blocked")), 2],
])("keeps a conversation busy until it is on disk that its last chunk %s", async (_, transmit, records) => {
  const commits = [];
  const deliveries = new Deliveries({
    config: () => ({}),
    channels: { traits: () => ({ retryBaseMs: 1 }) },
    stores: { agent: () => ({ outbox: { find: () => entry } }) },
    writer: { submit: (_scope, _decide, _input, committed) => commits.push(() => committed?.()) },
    holds: () => true,
    transmitter: { isOnline: () => true, transmit },
    feed: { isWatched: false },
    clock: { now: () => 0, random: () => 0 },
    log: { warn() {} },
  });
  deliveries.enqueue(address, [{ agentId: "main", id: 1, createdAt: 0, pauseMs: 0 }], entry);
  await setImmediate();

  expect(commits).toHaveLength(records);
  for (const commit of commits) {
    expect(deliveries.isFree(address)).toBe(false);
    commit();
  }
  expect(deliveries.isFree(address)).toBe(true);
});
