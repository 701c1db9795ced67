import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { googlechat } from "../../../channels/googlechat/definition.ts";
import { irc } from "../../../channels/irc/definition.ts";
import { line } from "../../../channels/line/definition.ts";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import * as loopback from "../../../channels/shared/proxy/loopback.ts";
import { slack } from "../../../channels/slack/definition.ts";
import { telegram } from "../../../channels/telegram/definition.ts";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { setUpNetwork } from "../../../src/network.ts";
import { startTelegram, TOKEN } from "../../support/fake-telegram.ts";
import * as Discord from "../../support/peers/discord.ts";
import * as Chat from "../../support/peers/googlechat.ts";
import { startIrc } from "../../support/peers/irc.ts";
import * as Line from "../../support/peers/line.ts";
import * as Qq from "../../support/peers/qqbot.ts";
import * as Slack from "../../support/peers/slack.ts";
import { startWhatsApp } from "../../support/peers/whatsapp.ts";
import { PASSWORD, PROXY_SOURCE, startMicrosocks, startTinyproxy, watchSources } from "../../support/proxies.ts";
import { failureOf, open, soon, started } from "../../channels/account.ts";
import { online, outcomeOf, textFile } from "../../channels/online.ts";

// The peers are on loopback, which is never proxied, so here it counts as far away.
beforeAll(() => void vi.spyOn(loopback, "isLoopback").mockReturnValue(false));

const ANA = { id: 1001, first_name: "Ana" };
/** Discord's relay is a server on loopback too, so only the peer's own count. */
const discordPorts = ({ url, gateway }) => [url, gateway.url].map((address) => Number(new URL(address).port));
const byWebhook = ({ peer, gateway }) => gateway.post(peer.webhook(peer.event("hello")));
const offering = (path, ref) => (peer) => (peer.files.set(path, Buffer.from("pixels")), ref(peer));

/** `write` has a person write, and gives the file with it if it can. `file` offers one for download. */
const PLATFORMS = {
  telegram: {
    definition: telegram,
    start: () => startTelegram().then((api) => Object.assign(api, { settings: { botToken: TOKEN, apiRoot: api.url } })),
    write: ({ peer }) => peer.dm(ANA, "hello", peer.document(Buffer.from("pixels"), "a.txt")),
    uploads: true,
  },
  discord: {
    definition: discord,
    start: Discord.startDiscord,
    write: ({ peer }) => peer.dm(Discord.ANA, "hello"),
    ports: discordPorts,
    file: (peer) => peer.attachment("a.png", "image/png", "pixels").url,
    uploads: true,
  },
  slack: {
    definition: slack,
    start: Slack.startSlack,
    write: ({ peer }) =>
      peer.dm(Slack.ANA, "hello", { subtype: "file_share", files: [peer.file("a.png", "image/png", "pixels")] }),
    uploads: true,
  },
  line: { definition: line, start: Line.startLine, write: byWebhook, file: offering("1", () => "1") },
  googlechat: {
    definition: googlechat,
    start: Chat.startGoogleChat,
    write: byWebhook,
    file: offering("media/a", () => "a"),
  },
  qqbot: {
    definition: qqbot,
    start: Qq.startQq,
    write: ({ peer }) => peer.dm("hello"),
    file: offering("GET /file", ({ url }) => `${url}/file`),
  },
  whatsapp: { definition: whatsapp, start: startWhatsApp, write: ({ peer }) => peer.write("hello"), hasNoFiles: true },
  irc: { definition: irc, start: startIrc, write: ({ peer }) => peer.say("bot", "hello"), hasNoFiles: true },
};

const WAYS = {
  "its own HTTP proxy": async () => ({ proxy: (await startTinyproxy()).url }),
  "the SOCKS proxy of ALL_PROXY": async () => {
    onTestFinished(await setUpNetwork({ ALL_PROXY: (await startMicrosocks()).url }));
    return {};
  },
};

describe.each(Object.entries(PLATFORMS))(
  "%s",
  (_id, { definition, start, write, file, ports, uploads, hasNoFiles }) => {
    it.each(Object.keys(WAYS))("makes every connection through %s", async (way) => {
      const settings = await WAYS[way]();
      const sources = watchSources();
      const account = await online(definition, start(), settings);
      await write(account);
      const { Body, peer, to = peer.id, attachments } = await account.next();
      await account.send(to, "hi");
      if (uploads) await account.sendFile(to, textFile({ fileName: "a.txt" }));
      if (!hasNoFiles) await account.download(file ? { ref: file(account.peer) } : attachments[0]);
      expect([Body, sources(ports?.(account.peer))]).toEqual(["hello", [PROXY_SOURCE]]);
    });

    it("does not open with a proxy that cannot be read, and does not show it", async () => {
      const { settings } = await started(start());
      const { failure, message } = await failureOf(open(definition, { ...settings, proxy: `ftp://ana:${PASSWORD}@a` }));
      expect([failure, message]).toEqual(["permanent", expect.stringContaining("proxy is not a proxy's URL")]);
      expect(message).not.toContain(PASSWORD);
    });
  },
);

it.each(["discord", "slack", "qqbot", "whatsapp", "irc"])("%s says that the proxy refused its socket", async (id) => {
  const { origin, url } = await startTinyproxy({ connectPort: 443 });
  const { definition, start } = PLATFORMS[id];
  await expect(online(definition, start(), { proxy: url })).rejects.toThrow(
    new RegExp(`the proxy ${origin} gave no connection to 127.0.0.1:\\d+: it answered 403`),
  );
});

it("ends a relayed Discord connection when the far end does, and resumes through the proxy", async () => {
  const { url } = await startTinyproxy();
  const { peer, gateway, connect } = await online(discord, Discord.startDiscord(), { proxy: url });
  const sources = watchSources();
  const cursor = await soon(() => gateway.cursor);
  peer.gateway.cut();
  await expect(gateway.ended).rejects.toThrow("The connection to Discord ended");
  peer.dm(Discord.ANA, "meanwhile");
  await expect.poll((await connect({ cursor })).bodies).toEqual(["meanwhile"]);
  expect(sources(discordPorts(peer))).toEqual([PROXY_SOURCE]);
});

it("leaves other accounts and the global fetch direct", async () => {
  const { url } = await startTinyproxy();
  await online(line, Line.startLine(), { proxy: url });
  const sources = watchSources();
  await online(line, Line.startLine());
  expect(sources()).toEqual(["127.0.0.1"]);
});

it.each(["telegram", "line"])("knows that %s got nothing if the proxy turns the login down", async (id) => {
  const { url } = await startMicrosocks();
  const { settings } = await started(PLATFORMS[id].start());
  const { send } = await open(PLATFORMS[id].definition, { ...settings, proxy: url.replace(PASSWORD, "wrong") });
  expect(await outcomeOf(send("1001", "hi"))).toBe("transient");
});
