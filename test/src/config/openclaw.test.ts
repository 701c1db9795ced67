import { readFileSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { loadConfig } from "../../../src/config/load.ts";
import { lossInWords } from "../../../src/config/losses/loss.ts";
import { directoryWith, problemsFrom } from "./support.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const fixture = (name) => readFileSync(new URL(`fixtures/${name}.json5`, import.meta.url), "utf8");
const everyChannel = fixture("openclaw-every-channel");

function load(content, dotEnv = "GATEWAY_SECRET=from-the-file\n") {
  const dir = directoryWith({ "openclaw.json": content, ".env": dotEnv });
  const { config, warnings, losses, file } = loadConfig({ stateDirFlag: dir, env: {}, channels });
  expect(file).toBe(join(dir, "openclaw.json"));
  return { config, warnings, losses };
}

describe("a config with keys and values that Chartroom lacks", () => {
  it("keeps what it can use", () => {
    expect(load(everyChannel).config).toMatchObject({
      agents: { defaults: { model: { primary: "ollama/llama3.3" } } },
      bindings: [{ agentId: "coder", match: { peer: { id: "200000000000000002" } } }],
      gateway: { auth: { token: "from-the-file" }, reload: { mode: "hybrid" } },
      messages: { visibleReplies: "automatic" },
      channels: {
        telegram: { allowFrom: ["55"] },
        discord: { guilds: { "100000000000000001": { channels: { "200000000000000002": { enabled: true } } } } },
        slack: { channels: { C0123: { users: ["U0123"] } } },
        googlechat: { typingIndicator: "message" },
      },
    });
  });

  it("says what it cannot, and takes no key of OpenClaw's for a slip", () => {
    const { warnings, losses } = load(everyChannel);
    const others = warnings.filter((warning) => !losses.map(lossInWords).includes(warning));
    expect(losses.flatMap(({ keys }) => keys)).toEqual(
      expect.arrayContaining(["channels.msteams", "models.providers.amazon-bedrock.api", "browser", "bindings[0].acp"]),
    );
    expect(others.map((warning) => warning.split(":")[0]).sort()).toEqual([
      "Nothing is lost by ignoring these keys",
      "approvals.exec.mode",
      "channels.googlechat.typingIndicator",
      "gateway.reload.mode",
      "messages.visibleReplies",
      "models.providers.hub.apiKey",
    ]);
    expect(warnings.join()).not.toContain("did you mean");
  });

  it.each([
    [
      { messages: { groupChat: { visibleReplies: false } } },
      { messages: { groupChat: { visibleReplies: "message_tool" } } },
    ],
    [{ mcp: { servers: { s: { transport: "http" } } } }, { mcp: { servers: { s: { transport: "streamable-http" } } } }],
    [{ gateway: { auth: { mode: "trusted-proxy", token: "stale" } } }, { gateway: { auth: { mode: "token" } } }],
    [{ gateway: { bind: "lan", tls: { enabled: true } } }, { gateway: { bind: "loopback" } }],
  ])("reads %j as the nearest thing that admits nobody more", (written, nearest) => {
    expect(load(written).config).toEqual(load(nearest).config);
  });

  it.each([
    [true, false, false],
    [true, "mentions", "mentions"],
    ["mentions", true, "mentions"],
    [undefined, true, undefined],
  ])("with allowBots %j, and %j in a room, hears bots by %j", (ofAccount, ofRoom, result) => {
    const slack = { accounts: { work: { allowBots: ofAccount } }, channels: { C1: { allowBots: ofRoom } } };
    const { config } = load({ channels: { slack, discord: { allowBots: true } } });
    expect(config.channels.slack.accounts.work.allowBots).toBe(result);
    expect(config.channels.discord.allowBots).toBe(true);
  });
});

describe.each(["openclaw", "openclaw-every-channel"])("%s.json5, as people save it", (name) => {
  const text = fixture(name);
  const asJson = JSON.stringify(JSON5.parse(text));

  it.each([
    ["with a byte order mark and CRLF", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["with CR", text.replaceAll("\n", "\r")],
    ["with tabs and non-breaking spaces", text.replaceAll("    ", "\t").replaceAll(/^ +/gm, "\u00A0")],
    ["with block comments", text.replaceAll(",\n", ", /* a note */\n")],
    ["as strict JSON on one line", asJson],
    ["with its numeric IDs in quotes", asJson.replaceAll(/\[55([,\]])/g, '["55"$1')],
  ])("gives the same %s", (_how, saved) => {
    expect(saved).not.toBe(text);
    expect(load(saved)).toEqual(load(text));
  });
});

it("reads a .env from Windows like a clean one", () => {
  expect(load(everyChannel, '\uFEFFexport GATEWAY_SECRET="from-the-file"\r\n')).toEqual(load(everyChannel));
});

it.each([
  ["channels.discord.allowFrom[0]", "{channels: {discord: {allowFrom: [ID]}}}"],
  ["channels.discord.dm.allowFrom[0]", "{channels: {discord: {dm: {allowFrom: [ID]}}}}"],
  ["channels.discord.dm.groupChannels[0]", "{channels: {discord: {dm: {groupChannels: [ID]}}}}"],
  ["channels.discord.guilds.1.roles[0]", "{channels: {discord: {guilds: {'1': {roles: [ID]}}}}}"],
  ["channels.googlechat.appPrincipal", "{channels: {googlechat: {appPrincipal: ID}}}"],
  ["bindings[0].match.guildId", "{bindings: [{agentId: 'main', match: {channel: 'discord', guildId: -ID}}]}"],
  ["session.identityLinks.kim[0]", "{session: {identityLinks: {kim: [ID]}}}"],
  ["commands.allowFrom.discord[0]", "{commands: {allowFrom: {discord: [ID]}}}"],
  ["mcp.servers.s.env.GUILD", "{mcp: {servers: {s: {env: {GUILD: ID}}}}}"],
  ["agents.list[0].id", "{agents: {list: [{id: ID}]}}"],
])("refuses a number at %s that would be rounded", (key, template) => {
  const withId = (id) => problemsFrom(() => load(template.replace("ID", id)));
  expect(withId("9007199254740991")).toEqual([]);
  expect(withId("9007199254740993").map((problem) => problem.split("openclaw.json: ")[1])).toEqual([
    `${key}: this number cannot be read exactly: put it in quotes`,
  ]);
});

it.each(["slack", "discord"])("%s warns that the answer to a slash command is not private", (id) => {
  const { warnings } = load(JSON.stringify({ channels: { [id]: { slashCommand: { ephemeral: true } } } }));
  expect(warnings).toContainEqual(expect.stringContaining("ephemeral: true acts as false: everyone in the chat sees"));
});
