import { z } from "zod";
import { ChannelError } from "../../channels/contract.ts";
import { CHATS } from "./scenario.ts";
import { never } from "./world.ts";

const REDELIVERS_FOR_MS = 5 * 60_000;

/** Chat platforms that deliver until they are acknowledged, and fail in every way that real ones do. */
export function createPlatform(world, checks) {
  const accounts = new Map();
  let lastId = 0;

  function accountOf(channel, accountId) {
    const key = `${channel}/${accountId}`;
    if (!accounts.has(key)) accounts.set(key, { unacknowledged: [], wake() {} });
    return accounts.get(key);
  }

  function post(message) {
    const account = accountOf(message.channel, message.accountId);
    account.unacknowledged.push(message);
    account.wake();
  }

  async function listen(process, account, link) {
    const isOver = () => process.isDead || link.signal.aborted;
    await world.sleep(world.fault("late connection", 0.1) ? 30_000 : 5);
    if (!isOver()) link.ready();
    while (!isOver()) {
      const batch = account.unacknowledged.slice(0, 1 + world.below(4));
      if (batch.length === 0) await new Promise((resolve) => (account.wake = resolve));
      else await deliver(batch, account, link, isOver);
    }
  }

  async function deliver(batch, account, link, isOver) {
    await link.receive(batch);
    if (isOver()) return;
    for (const message of batch) checks.acknowledged(message);
    if (world.fault("lost acknowledgement", 0.02)) throw new Error("connection reset");
    account.unacknowledged.splice(0, batch.length);
    if (world.fault("redelivery", 0.05)) world.after(world.below(REDELIVERS_FOR_MS), () => post(batch[0]));
    await world.sleep(world.below(20));
  }

  async function answer(process, call, request) {
    if (process.isDead) return never();
    checks.requested(request);
    if (world.fault("429", 0.03)) throw new ChannelError("transient", "too many requests", world.below(20_000));
    if (world.fault("platform error", 0.04)) throw new ChannelError("transient", "bad gateway");
    if (world.fault("rejected markup", 0.01)) throw new ChannelError("markup", "cannot parse");
    if (world.fault("rejected reply", 0.005)) throw new ChannelError("permanent", "blocked");
    if (world.fault("request lost", 0.005)) return never();
    checks.delivered(call, request);
    if (world.fault("answer lost", 0.005)) return never();
    await world.sleep(world.below(100));
    return process.isDead ? never() : { messageId: `s${++lastId}` };
  }

  return {
    post,
    isDrained: () => [...accounts.values()].every(({ unacknowledged }) => unacknowledged.length === 0),

    channelsFor: (process) =>
      ["telegram", "plain"].map((channel) => ({
        id: channel,
        settings: z.object({ endpoint: z.string() }),
        peerOf: (to) => CHATS.find(({ peer }) => peer.id === to)?.peer,
        open: async ({ accountId }) => ({
          listen: (link) => listen(process, accountOf(channel, accountId), link),
          send: (request) => answer(process, "send", { ...request, channel, accountId }),
          edit: (request) => answer(process, "edit", { ...request, channel, accountId }),
          delete: async () => {},
          async typing() {
            if (!process.isDead) checks.typed();
          },
        }),
      })),
  };
}
