import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { started } from "../../channels/account.ts";
import { freePort } from "../../support/ports.ts";
import * as Discord from "../../support/peers/discord.ts";
import * as Slack from "../../support/peers/slack.ts";
import { BIN, until } from "../../support/process.ts";
import { installWith } from "./install.ts";

const LIBRARIES = {
  telegram: "grammy",
  discord: "@discordjs",
  slack: "@slack",
  irc: "irc-framework",
  whatsapp: "baileys",
  line: "@line",
  googlechat: "google-auth-library",
};

const startWith = async (channels, env) => (await installWith(channels, env)).gateway();

/** What a gateway had loaded by its end. V8's coverage lists every script. */
async function scriptsWith(channels, meanwhile) {
  const folder = mkdtempSync(join(tmpdir(), "chartroom-loaded-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const gateway = await startWith(channels, { NODE_V8_COVERAGE: folder });
  await meanwhile?.();
  await gateway.kill("SIGTERM");

  const urls = readdirSync(folder).flatMap((name) =>
    JSON.parse(readFileSync(join(folder, name), "utf8")).result.map(({ url }) => url),
  );
  // In a chunk, each module is headed by its path.
  const sources = urls
    .filter((url) => url.endsWith(".cjs") && !url.includes("/node_modules/"))
    .flatMap((url) => [...readFileSync(join(dirname(BIN), basename(url)), "utf8").matchAll(/^\/\/ (\S+)$/gm)])
    .map(([, path]) => path);
  return { urls, sources };
}

/** The channels whose adapter or client library a gateway had loaded by its end. */
async function loadedWith(channels, meanwhile) {
  const { urls, sources } = await scriptsWith(channels, meanwhile);
  const ids = BUILT_IN_CHANNELS.map(({ id }) => id);
  return {
    adapters: ids.filter((id) => sources.includes(`channels/${id}/adapter.ts`)),
    libraries: ids.filter((id) =>
      [...sources, ...urls].some((text) => text.includes(`node_modules/${LIBRARIES[id]}/`)),
    ),
  };
}

test("a gateway loads no code of a channel that is unconfigured or disabled", async () => {
  const channels = { slack: { enabled: false }, telegram: { enabled: false } };
  expect(await loadedWith(channels)).toEqual({ adapters: [], libraries: [] });
});

test("a gateway with no cluster block loads nothing of Restate or of the cluster's host", async () => {
  const { urls, sources } = await scriptsWith({});
  expect(sources).toContain("src/host/local-host.ts");
  expect(sources.filter((path) => path.startsWith("src/cluster/"))).toEqual([]);
  expect([...sources, ...urls].filter((text) => text.includes("@restatedev"))).toEqual([]);
});

test("a gateway loads no text of the config reference or of init", async () => {
  const { sources } = await scriptsWith({});
  expect(sources).toContain("channels/telegram/definition.ts");
  expect(sources.filter((path) => /^(?:channels\/.*manual\.ts|src\/config\/reference\/)/.test(path))).toEqual([]);
});

test("a gateway with one channel loads the code of that one alone", async () => {
  const peer = await started(Discord.startDiscord());
  const connected = () => until(() => peer.gateway.frames.length > 0);
  expect(await loadedWith({ discord: peer.settings }, connected)).toEqual({
    adapters: ["discord"],
    libraries: ["discord"],
  });
});

test("channels and accounts that fail, at the start or later, leave the others answering", async () => {
  const [discord, slack] = await Promise.all([started(Discord.startDiscord()), Slack.startSlack()]);
  const nowhere = `http://127.0.0.1:${await freePort()}`;
  const gateway = await startWith({
    discord: {
      ...discord.settings,
      allowFrom: [Discord.ANA.id],
      accounts: { default: {}, revoked: { token: "not.the.token" } },
    },
    slack: { ...slack.settings, allowFrom: [Slack.ANA] },
    line: { tokenFile: "/nonexistent/token", apiRoot: nowhere },
    qqbot: { appId: "1", clientSecret: "a-secret", apiRoot: nowhere, authRoot: nowhere },
  });
  const logged = (...words) =>
    until(() => gateway.stderr.split("\n").some((line) => words.every((word) => line.includes(word))));
  await Promise.all([logged("revoked", "401"), logged("line", "/nonexistent/token"), logged("qqbot", "ECONNREFUSED")]);

  slack.dm(Slack.ANA, "ping");
  await until(() => slack.sent.length > 0);
  await slack.close();
  await logged("slack", "reconnecting");
  await until(() => discord.gateway.frames.some(({ op }) => op === 2));
  discord.dm(Discord.ANA, "ping");
  await until(() => discord.sent.length > 0);
  expect([slack.sent, discord.sent]).toMatchObject([[{ text: "pong" }], [{ content: "pong" }]]);
});

test("two accounts of one channel each answer what they received", async () => {
  const [home, work] = await Promise.all([started(Discord.startDiscord()), started(Discord.startDiscord())]);
  await startWith({
    discord: { allowFrom: [Discord.ANA.id], accounts: { home: home.settings, work: work.settings } },
  });
  await until(() => [home, work].every(({ gateway }) => gateway.frames.some(({ op }) => op === 2)));

  work.dm(Discord.ANA, "ping");
  await until(() => work.sent.length > 0);
  expect(home.sent).toEqual([]);
  home.dm(Discord.ANA, "ping");
  await until(() => home.sent.length > 0);
  expect([home.sent, work.sent]).toMatchObject([[{ content: "pong" }], [{ content: "pong" }]]);
});
