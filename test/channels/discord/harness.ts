import { setMaxListeners } from "node:events";
import { expect, it, onTestFinished } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { startDiscord } from "../../support/peers/discord.ts";
import { typeErrors } from "../../support/published-types.ts";
import { listen } from "../telegram/harness.ts";

export { failureOf, listen, plain } from "../telegram/harness.ts";

/** Discord's library leaves a listener on it for each request. The gateway gives every request its own. */
export const signal = new AbortController().signal;
setMaxListeners(0, signal);

export const SOON = { interval: 5, timeout: 10_000 };

const traffic = [];

/** Opens an account of any definition. Its warnings are collected. */
export async function openAccount(definition, settings, env = {}, commands = []) {
  const warnings = [];
  const log = { debug() {}, info() {}, warn: (line) => warnings.push(line) };
  return { adapter: await definition.open({ accountId: "default", settings, env, commands, log }), warnings };
}

export async function setUp({ commands, ...options } = {}) {
  const api = await startDiscord(options);
  onTestFinished(api.close);
  return { api, ...(await openAccount(discord, api.settings, {}, commands)) };
}

/** Listens, and waits until the account is ready. `next()` gives the messages one at a time. */
export async function connected(adapter, options) {
  const link = listen(adapter, options);
  await expect.poll(() => link.isReady, SOON).toBe(true);
  let taken = 0;
  link.next = async () => {
    await expect.poll(() => link.received.length, SOON).toBeGreaterThan(taken);
    return link.received[taken++];
  };
  return link;
}

/** A connected account, whose traffic `itKeepsToPublishedTypes` checks. `hear` writes a message and gives what came of it. */
export async function start(options, linkOptions) {
  const { api, adapter, warnings } = await setUp(options);
  onTestFinished(() => void traffic.push(...api.traffic()));
  const link = await connected(adapter, linkOptions);
  const hear = (...message) => (api.write(...message), link.next());
  return { api, adapter, warnings, link, hear };
}

export function itKeepsToPublishedTypes() {
  it("the tests above sent and got only what discord-api-types allows", async () => {
    expect(traffic.length).toBeGreaterThan(0);
    expect(await typeErrors(traffic.splice(0))).toEqual([]);
  });
}
