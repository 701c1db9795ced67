import { onTestFinished } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { COMMAND_MENU } from "../../../src/inbound/commands/catalogue.ts";
import { startSlack } from "../../support/peers/slack.ts";
import { open } from "../account.ts";
import { connected } from "../discord/harness.ts";

export { connected, failureOf, listen, openAccount, plain, signal } from "../discord/harness.ts";

export async function setUp(settings, commands = COMMAND_MENU) {
  const api = await startSlack();
  onTestFinished(api.close);
  return { api, ...(await open(slack, { ...api.settings, ...settings }, {}, { commands })) };
}

/** A connected account. `hear` has someone write, and resolves with the next event that is handed over. */
export async function start(settings, commands) {
  const account = await setUp(settings, commands);
  const link = await connected(account.adapter);
  const hear = (...message) => (account.api.write(...message), link.next());
  return { ...account, link, hear };
}
