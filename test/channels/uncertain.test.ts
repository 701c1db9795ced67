import { describe, expect, it } from "vitest";
import { UnansweredError } from "../../channels/contract.ts";
import { discord } from "../../channels/discord/definition.ts";
import { googlechat } from "../../channels/googlechat/definition.ts";
import { line } from "../../channels/line/definition.ts";
import { qqbot } from "../../channels/qqbot/definition.ts";
import { slack } from "../../channels/slack/definition.ts";
import { OPEN } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import * as Discord from "../support/peers/discord.ts";
import * as Chat from "../support/peers/googlechat.ts";
import * as Line from "../support/peers/line.ts";
import * as Qq from "../support/peers/qqbot.ts";
import * as Slack from "../support/peers/slack.ts";
import { failureOf, open, started, startGatewayOn } from "./account.ts";

const SEND = /^POST \S*(?:\/messages|\/push|\/reply|postMessage|completeUploadExternal)\b/;
const JSON_TYPE = { "content-type": "application/json" };
const media = { kind: "image", mimeType: "image/png", data: btoa("pixels") };
const byWebhook = (path) => (peer, h) => h.request(path, peer.webhook(peer.event("hello")));

const PLATFORMS = {
  discord: {
    definition: discord,
    start: Discord.startDiscord,
    to: `user:${Discord.ANA.id}`,
    write: (peer) => peer.dm(Discord.ANA, "hello"),
  },
  slack: {
    definition: slack,
    start: Slack.startSlack,
    to: `user:${Slack.ANA}`,
    write: (peer) => peer.dm(Slack.ANA, "hello"),
  },
  line: { definition: line, start: Line.startLine, to: Line.USER, write: byWebhook("/line/webhook") },
  googlechat: {
    definition: googlechat,
    start: Chat.startGoogleChat,
    to: Chat.DM.name,
    write: byWebhook("/googlechat"),
    settings: { typingIndicator: "none" },
  },
  qqbot: { definition: qqbot, start: Qq.startQq, to: `c2c:${Qq.ANA}`, write: (peer) => peer.dm("hello") },
};

const LOSSES = {
  "is cut off": (response) => response.destroy(),
  "breaks off in its body": (response) => response.writeHead(200, JSON_TYPE).write('{"', () => response.destroy()),
  "is a proxy's page": (response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>Welcome</p>"),
  "is a proxy's timeout": (response) => response.writeHead(504).end(),
};

/** A proxy that passes every request to the peer, and loses the answers to those that match. */
async function behindProxy({ start, settings }, pattern, lose = LOSSES["is cut off"]) {
  const peer = await started(start());
  const lost = [];
  const proxy = await started(
    serve(async ({ method, url, headers: { host: _host, "content-length": _length, ...headers } }, response, bytes) => {
      const body = bytes.length > 0 ? bytes : undefined;
      const answer = await fetch(peer.settings.apiRoot + url, { method, headers, body });
      const text = await answer.text();
      if (!pattern.test(`${method} ${url}`)) return response.writeHead(answer.status, JSON_TYPE).end(text);
      lost.push(answer.status);
      return lose(response);
    }),
  );
  const roots = { apiRoot: proxy.url, ...(peer.settings.authRoot && { authRoot: proxy.url }) };
  return { peer, lost, settings: { ...peer.settings, ...settings, ...roots } };
}

const isUncertain = (error) => error instanceof UnansweredError;

describe.each(Object.entries(PLATFORMS))("a send to %s", (_id, platform) => {
  const { definition, to } = platform;

  it.each(Object.keys(LOSSES))("is uncertain if the answer %s", async (loss) => {
    const { settings, lost } = await behindProxy(platform, SEND, LOSSES[loss]);
    const { send } = await open(definition, settings);
    expect([isUncertain(await failureOf(send(to, "hi"))), lost]).toEqual([true, [200]]);
  });

  it("has failed for certain if no connection was made", async () => {
    const { settings } = await started(platform.start());
    const { send } = await open(definition, { ...settings, apiRoot: `http://127.0.0.1:${await freePort()}` });
    const error = await failureOf(
      send(definition === discord ? Discord.GENERAL : definition === slack ? Slack.GENERAL : to, "hi"),
    );
    expect([isUncertain(error), error.failure]).toEqual([false, "transient"]);
  });

  it('that is uncertain ends there under onUncertain: "skip"', async () => {
    const { peer, settings } = await behindProxy(platform, SEND);
    const h = await startGatewayOn(definition, { ...OPEN, ...settings }, { delivery: { onUncertain: "skip" } });
    await platform.write(peer, h);
    await h.until(() => h.fates()[0] === "failed");
    expect(h.store().messages.get(1).timeline.at(-1).key).toBe("delivery.onUncertain");
  });
});

it.each([
  ["discord", /@me\/channels/, {}],
  ["slack", /conversations\.open/, {}],
  ["slack", /getUploadURLExternal/, { media }],
  ["googlechat", /\/token/, {}],
  ["googlechat", /findDirectMessage/, { to: Chat.ANA.name }],
  ["qqbot", /getAppAccessToken/, {}],
  ["qqbot", /\/files/, { media }],
])("a send to %s has failed for certain if the answer to %s before it is lost", async (id, pattern, fields) => {
  const { settings, lost } = await behindProxy(PLATFORMS[id], pattern);
  const { send } = await open(PLATFORMS[id].definition, settings);
  const error = await failureOf(send(PLATFORMS[id].to, "hi", fields));
  expect([isUncertain(error), error.failure, lost[0]]).toEqual([false, "transient", 200]);
});

it.each(["internal_error", "fatal_error"])("a send that Slack answers with %s is uncertain", async (error) => {
  const peer = await started(Slack.startSlack());
  peer.fail("chat.postMessage", { answer: { error } });
  const { send } = await open(slack, peer.settings);
  expect(await failureOf(send(Slack.GENERAL, "hi"))).toBeInstanceOf(UnansweredError);
});
