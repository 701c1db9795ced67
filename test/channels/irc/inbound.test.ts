import { expect, test } from "vitest";
import { irc } from "../../../channels/irc/definition.ts";
import { ANA, startIrc } from "../../support/peers/irc.ts";
import { started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

test("a direct chat belongs to nick, user and host together, and each line has an ID of its own", async () => {
  const { peer, next } = await online(irc, startIrc());
  peer.say("BOT", "again");
  peer.say("bot", "again");
  const [first, second] = [await next(), await next()];
  expect(first).toMatchObject({
    peer: { kind: "direct", id: ANA },
    to: "ana",
    sender: { id: ANA, name: "ana" },
    Body: "again",
  });
  expect(second.id).not.toBe(first.id);
});

test.each([
  ["bot: /status", true, "/status"],
  ["@BOT, hello", true, "hello"],
  ["ask the bot?", true, "ask the bot?"],
  ["\x02bot\x02: \x0304,01red\x0f", true, "red"],
  ["robot: hello", false, "robot: hello"],
  ["bot|away: hello", false, "bot|away: hello"],
  ["\x01ACTION pokes bot\x01", true, "* ana pokes bot"],
])("in a room, %j mentions the bot: %s", async (text, bot, BodyForCommands) => {
  const { peer, next } = await online(irc, startIrc());
  peer.say("#room", text);
  expect(await next()).toMatchObject({ peer: { kind: "group", id: "#room" }, mentions: { bot }, BodyForCommands });
});

test("a room has one ID however it is spelled, that of its settings if it has any", async () => {
  const { peer, next } = await online(irc, startIrc(), { groups: { "#Ops[1]": {} } });
  for (const room of ["#ops{1}", "#OPS[1]", "#Other"]) peer.say(room, "hello");
  expect([await next(), await next(), await next()].map(({ peer: { id } }) => id)).toEqual([
    "#Ops[1]",
    "#Ops[1]",
    "#other",
  ]);
});

test("notices, CTCP requests, broadcasts, replayed history and broken lines start nothing", async () => {
  const { peer, next, send } = await online(irc, startIrc());
  const lines = [
    `:${ANA} NOTICE bot :a notice`,
    `:${ANA} PRIVMSG bot :\x01VERSION\x01`,
    `:${ANA} PRIVMSG $* :to the whole server`,
    ":irc.test BATCH +old chathistory #room",
    `@batch=old :${ANA} PRIVMSG #room :bot: yesterday`,
    ":irc.test BATCH -old",
    `:${ANA} PRIVMSG`,
  ];
  const before = peer.lines.length;
  lines.forEach(peer.write);
  peer.say("bot", "real");
  expect((await next()).Body).toBe("real");
  await send("ana", "answer");
  expect(peer.lines[before]).toBe("PRIVMSG ana :answer");
});

test("a line for a room's operators is refused with a reason, since the answer would be public", async () => {
  const { peer, next } = await online(irc, startIrc());
  peer.say("@#room", "bot: for operators only");
  expect(await next()).toMatchObject({ peer: { id: "#room" }, refusal: expect.stringContaining("part of the room") });
});

test.each(["lease.pdf", '"my lease.pdf"'])(
  "the offer of the file %s is described, without its address",
  async (name) => {
    const { peer, next } = await online(irc, startIrc());
    peer.say("bot", `\x01DCC SEND ${name} 2130706433 0 1234\x01`);
    expect((await next()).Body).toBe(`[File offered by DCC, which cannot be received: ${name.replaceAll('"', "")}]`);
  },
);

test("a sender with the bot tag is a bot, and the account's own nick is itself", async () => {
  const { peer, next } = await online(irc, startIrc());
  peer.write("@bot :other!u@h PRIVMSG #room :beep");
  peer.say("#room", "echo", "Bot!u@h");
  expect([await next(), await next()]).toMatchObject([{ sender: { isBot: true } }, { sender: { isSelf: true } }]);
});

const listed = (fields) => ({ groups: { "#room": fields } });

test.each([
  ["bot", { allowFrom: [ANA] }, true],
  ["bot", { allowFrom: ["ana!~ana@elsewhere.example"] }, false],
  ["bot", { allowFrom: ["ana"] }, false],
  ["bot", { allowFrom: ["ana"], dangerouslyAllowNameMatching: true }, true],
  ["#room", { allowFrom: [ANA], ...listed({}) }, false],
  ["#room", { groupAllowFrom: [ANA] }, false],
  ["#room", { groupAllowFrom: [ANA], ...listed({}) }, true],
  ["#ROOM", listed({ allowFrom: [ANA] }), true],
  ["#room", { groupPolicy: "open", groups: { "#other": {} } }, true],
])("a line to %s with %j is answered: %s", async (to, settings, isAnswered) => {
  const peer = await started(startIrc());
  const access = { dmPolicy: "allowlist", allowFrom: ["raj!~raj@people.example"] };
  const { until, fates, model } = await startGatewayOn(irc, { ...peer.settings, ...access, ...settings });
  peer.say(to, "bot: hello");
  await until(() => ["answered", "refused"].includes(fates()[0]));
  expect([model.requests.length, peer.said.length > 0]).toEqual([Number(isAnswered), isAnswered]);
});
