import { expect, test } from "vitest";
import { started } from "../../channels/account.ts";
import * as Discord from "../../support/peers/discord.ts";
import * as Slack from "../../support/peers/slack.ts";
import { until } from "../../support/process.ts";
import { installWith } from "./install.ts";

const PLATFORMS = {
  discord: {
    start: Discord.startDiscord,
    env: ({ url }) => ({ DISCORD_BOT_TOKEN: Discord.TOKEN, DISCORD_API_URL: `${url}/api/v10` }),
    person: Discord.ANA,
    mention: [Discord.GENERAL, Discord.ANA, `<@${Discord.BOT.id}> hello`],
    approver: `discord:${Discord.ANA.id}`,
    press(peer) {
      const { message, components } = peer.sent.findLast((sent) => sent.components?.length);
      peer.press(message, Discord.ANA, components[0].components[0].custom_id);
    },
    advice: `Add an entry for "${Discord.GUILD}" to channels.discord.guilds.`,
  },
  slack: {
    start: Slack.startSlack,
    env: ({ url, settings }) => ({
      SLACK_BOT_TOKEN: settings.botToken,
      SLACK_APP_TOKEN: settings.appToken,
      SLACK_API_URL: `${url}/api/`,
    }),
    person: Slack.ANA,
    mention: [Slack.GENERAL, Slack.ANA, `<@${Slack.BOT}> hello`],
    approver: `slack:${Slack.ANA}`,
    press(peer) {
      const offer = peer.sent.findLast(({ blocks }) => blocks);
      peer.press(offer, Slack.ANA, offer.blocks.find(({ type }) => type === "actions").elements[0]);
    },
    advice: `Add an entry for "${Slack.GENERAL}" to channels.slack.channels.`,
  },
};

test.each(Object.entries(PLATFORMS))("%s goes from a token to the first reply, across a kill", async (id, platform) => {
  const peer = await started(platform.start());
  const install = await installWith({}, platform.env(peer));
  const texts = () => peer.sent.map(({ content, text }) => content ?? text);
  const gateway = await install.gateway();
  await until(() => gateway.stderr.split("\n").some((line) => line.includes(id) && line.includes("connected")));

  peer.dm(platform.person, "hello");
  await until(() => texts().length > 0);
  const [, code] = /pairing approve \w+ (\w{8})/.exec(texts()[0]);
  expect((await install.run(["pairing", "approve", id, code])).code).toBe(0);

  await gateway.kill();
  const { ts, id: messageId = ts } = peer.write(...platform.mention);
  peer.dm(platform.person, "ping");
  await install.gateway();
  await until(() => texts().includes("pong"));
  expect((await install.run(["why", messageId])).stdout).toContain(platform.advice);
});

test.each(Object.entries(PLATFORMS))("%s asks an approver by their ID, and takes their press", async (id, platform) => {
  const peer = await started(platform.start());
  const more = { approvals: { approvers: [platform.approver] }, tools: { ask: ["message"] } };
  const install = await installWith({ [id]: { dmPolicy: "open", allowFrom: ["*"] } }, platform.env(peer), more);
  const call = { name: "message", args: { action: "send", message: "<!here> @everyone" } };
  install.model.script = ({ messages }) => (messages.at(-1).role === "tool" ? "done" : { toolCalls: [call] });
  const texts = () => peer.sent.map(({ content, text }) => content ?? text);
  const gateway = await install.gateway();
  await until(() => gateway.stderr.split("\n").some((line) => line.includes(id) && line.includes("connected")));

  peer.dm(platform.person, "go");
  await until(() => texts().some((text) => text.includes("is needed for")));
  expect(texts().join()).not.toContain("I have asked");
  platform.press(peer);
  await until(() => texts().includes("done"));
  expect(await install.json(["approvals", "list", "--all"])).toMatchObject([
    { status: "approved", answeredBy: expect.stringContaining(platform.approver) },
  ]);
});
