import { onTestFinished } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { startSlack } from "../../support/peers/slack.ts";
import { openAccount } from "../discord/harness.ts";

export { connected, failureOf, listen, openAccount, plain, signal } from "../discord/harness.ts";

export async function setUp(settings) {
  const api = await startSlack();
  onTestFinished(api.close);
  return { api, ...(await openAccount(slack, { ...api.settings, ...settings })) };
}
