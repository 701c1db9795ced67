import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { irc } from "../../../channels/irc/definition.ts";
import { readProfile } from "../../../channels/irc/profile.ts";
import { startIrc } from "../../support/peers/irc.ts";
import { scratchDir } from "../../support/scratch.ts";
import { failureOf, open, soon } from "../account.ts";
import { online, refusal } from "../online.ts";

const profile = (settings, env = {}) => readProfile({ settings, env, log: { warn() {} } });
const ACCOUNTS = { bot: "hunter2" };

test.each([
  [{}, { tls: true, port: 6697 }],
  [{ tls: false }, { tls: false, port: 6667 }],
  [{ port: 7000 }, { tls: true, port: 7000 }],
])("%j connects with %j", async (settings, expected) => {
  expect(await profile({ host: "irc.test", nick: "bot", ...settings })).toMatchObject(expected);
});

test("the environment can describe the whole account, and the config wins over it", async () => {
  const env = {
    IRC_HOST: "irc.test",
    IRC_PORT: "7000",
    IRC_TLS: "false",
    IRC_NICK: "bot",
    IRC_USERNAME: "user",
    IRC_REALNAME: "A Bot",
    IRC_PASSWORD: "door",
    IRC_CHANNELS: "#a, #b key,",
    IRC_NICKSERV_PASSWORD: "hunter2",
  };
  expect([irc.configuredBy(env), irc.configuredBy({ IRC_HOST: "irc.test" })]).toEqual([true, false]);
  expect(await profile({}, env)).toMatchObject({
    host: "irc.test",
    port: 7000,
    tls: false,
    username: "user",
    realname: "A Bot",
    password: "door",
    rooms: ["#a", "#b key"],
    nickserv: { service: "NickServ", account: "bot", password: "hunter2" },
  });
  expect(await profile({ nick: "other", nickserv: { enabled: false } }, env)).toMatchObject({
    nick: "other",
    nickserv: undefined,
  });
});

test.each([
  [{ host: undefined }, {}, "set host and nick"],
  [{}, { IRC_TLS: "perhaps" }, "tls"],
  [{}, { IRC_PORT: "many" }, "port"],
  [{ nick: "bot\r\nQUIT" }, {}, "expected a nick"],
  [{ realname: "Bot\nQUIT" }, {}, "one line"],
  [{ channels: ["general"] }, {}, '"#room"'],
  [{ channels: ["#a\r\nQUIT"] }, {}, '"#room"'],
  [{ password: "door\r\nQUIT" }, {}, "one line"],
  [{ nickserv: { password: "door\nQUIT" } }, {}, "one line"],
])("%j with the variables %j is refused: %s", async (settings, env, words) => {
  const { message } = await failureOf(open(irc, { host: "irc.test", nick: "bot", ...settings }, env));
  expect(message).toContain(words);
  expect(message).not.toContain("door");
});

test("a password file may have a byte order mark, spaces within and a CRLF", async () => {
  const passwordFile = join(scratchDir(), "password");
  writeFileSync(passwordFile, "\uFEFFopen sesame\r\n");
  const { gateway } = await online(irc, startIrc({ password: "open sesame" }), { passwordFile });
  expect(gateway.isReady).toBe(true);
});

test("the server's password is never offered to services", async () => {
  const { peer } = await online(irc, startIrc({ password: "door", sasl: true, accounts: ACCOUNTS }), {
    password: "door",
  });
  expect(peer.lines.filter((line) => /door|AUTHENTICATE/.test(line))).toEqual(["PASS door"]);
});

test.each([
  ["SASL", true, 0],
  ["NickServ", false, 1],
])("it identifies through %s before it joins a room", async (_, sasl, messages) => {
  const settings = { nickserv: { password: "hunter2" }, channels: ["#members"] };
  const { peer } = await online(irc, startIrc({ sasl, accounts: ACCOUNTS }), settings);
  await expect.poll(() => peer.joined).toEqual([{ room: "#members", account: "bot" }]);
  expect(peer.lines.filter((line) => line.startsWith("PRIVMSG NickServ"))).toHaveLength(messages);
});

test.each([true, false])("a wrong NickServ password is refused and not shown (SASL: %s)", async (sasl) => {
  const error = await failureOf(
    online(irc, startIrc({ sasl, accounts: ACCOUNTS }), { nickserv: { password: "hunter3" } }),
  );
  expect(error).toMatchObject(refusal("auth", "Check nickserv.password"));
  expect(error.message).not.toContain("hunter3");
});

test("on a network without services it warns and goes on", async () => {
  const { warnings } = await online(irc, startIrc(), { nickserv: { password: "hunter2" } });
  expect(warnings).toEqual(["NickServ did not answer, so the nick is not identified"]);
});

test("a room that cannot be joined is named, and the others are joined with their keys", async () => {
  const roomKeys = { "#locked": "right", "#open": "key" };
  const { peer, gateway, send } = await online(irc, startIrc({ roomKeys }), {
    channels: ["#locked wrong", "#open key"],
  });
  await send("#open", "here");
  expect(peer.joined).toMatchObject([{ room: "#open" }]);
  expect([...gateway.warnings.values()]).toEqual([
    'Could not join #locked (475: Cannot join channel (+k)). Give the right key in channels, as "#room key". The bot keeps trying to join',
  ]);
});

test("while its nick is taken it answers to a spare, and it takes the nick back", async () => {
  const { peer, warnings, next } = await online(irc, startIrc({ takenNicks: ["bot"] }));
  expect(warnings).toEqual([expect.stringContaining("is bot_ for now")]);
  peer.say("#room", "bot_: hello");
  peer.say("#room", "bot: hello");
  expect([(await next()).mentions.bot, (await next()).mentions.bot]).toEqual([true, false]);

  peer.takenNicks.length = 0;
  peer.write(":bot!u@ghost QUIT :Ping timeout");
  await soon(() => peer.nick === "bot");
  peer.say("#room", "bot: hello");
  expect((await next()).mentions.bot).toBe(true);
});

test("it gives up a connection on which every spare nick is taken too", async () => {
  const takenNicks = ["bot", "bot_", "bot__", "bot___"];
  expect(await failureOf(online(irc, startIrc({ takenNicks })))).toMatchObject(refusal("transient", "bot is in use"));
});

test("it answers a PING, which counts as a sign of life", async () => {
  const { peer, gateway } = await online(irc, startIrc());
  peer.write("PING :are-you-there");
  await soon(() => peer.lines.includes("PONG are-you-there"));
  expect(gateway.signsOfLife).toBe(1);
});

test("the server's reason for closing is the connection's error", async () => {
  const { peer, gateway } = await online(irc, startIrc());
  peer.write("ERROR :Closing link (Excess Flood)");
  expect(await failureOf(gateway.ended)).toMatchObject(refusal("transient", "Excess Flood"));
});
