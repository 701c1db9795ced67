import { expect, onTestFinished } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { startDiscord } from "../../support/peers/discord.ts";
import { listen } from "../telegram/harness.ts";

export { failureOf, listen, plain, signal } from "../telegram/harness.ts";

/** Opens an account of any definition. Its warnings are collected. */
export async function openAccount(definition, settings, env = {}) {
  const warnings = [];
  const log = { debug() {}, info() {}, warn: (line) => warnings.push(line) };
  return { adapter: await definition.open({ accountId: "default", settings, env, commands: [], log }), warnings };
}

export async function setUp(options) {
  const api = await startDiscord(options);
  onTestFinished(api.close);
  return { api, ...(await openAccount(discord, api.settings)) };
}

/** Listens, and waits until the account is ready. `next()` gives the messages one at a time. */
export async function connected(adapter, options) {
  const link = listen(adapter, options);
  await expect.poll(() => link.isReady).toBe(true);
  let taken = 0;
  link.next = async () => {
    await expect.poll(() => link.received.length).toBeGreaterThan(taken);
    return link.received[taken++];
  };
  return link;
}
