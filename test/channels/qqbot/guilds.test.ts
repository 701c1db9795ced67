import { describe, expect, test } from "vitest";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { ANA, BOT_ID, startQq } from "../../support/peers/qqbot.ts";
import { failureOf, open, signal, started } from "../account.ts";
import { online, refusal } from "../online.ts";

const TO = "channel:100010";
const PLACE = { channel_id: "100010", guild_id: "187" };
const HERE = { peer: { kind: "channel", id: "100010" }, to: TO, guildId: "187" };
const HEARS = { reactionNotifications: "own" };
/** For each login, whether it asked for reactions, or `resumed`. */
const logins = ({ frames }) =>
  frames.filter(({ op }) => op !== 1).map(({ op, d }) => (op === 6 ? "resumed" : (d.intents & 1024) !== 0));

test("a deletion is its author's or a moderator's, and the bot's own are left out", async () => {
  const { peer, next } = await online(qqbot, startQq());
  const remove = (id, author, by) =>
    peer.dispatch("PUBLIC_MESSAGE_DELETE", { message: { ...PLACE, id, author: { id: author } }, op_user: { id: by } });
  peer.inChannel("oops", { member: { roles: ["4"] } });
  const { id } = await next();
  remove("own", BOT_ID, "99");
  remove(id, "1234", "1234");
  remove("other", "1234", "99");
  expect(await next()).toMatchObject({
    ...HERE,
    type: "deletion",
    messageId: id,
    sender: { id: "1234", roles: ["4"] },
  });
  expect(await next()).toMatchObject({ type: "deletion", messageId: "other", sender: PLATFORM });
});

describe("people's reactions", () => {
  test("come as emoji, each with an ID of its own, and only those to messages", async () => {
    const { peer, next, send } = await online(qqbot, startQq(), HEARS);
    const { messageId } = await send(TO, "a joke");
    const react = (type, emoji, fields) =>
      peer.dispatch(`MESSAGE_REACTION_${type}`, {
        ...PLACE,
        user_id: "1234",
        target: { id: messageId, type: 0 },
        emoji,
        ...fields,
      });
    react("ADD", { type: 1, id: "76" }, { user_id: BOT_ID });
    react("ADD", { type: 1, id: "76" }, { target: { id: "post", type: 1 } });
    react("ADD", { type: 1, id: "76" });
    react("REMOVE", { type: 2, id: "128293" });
    react("ADD", { type: 1, id: "277" });
    const events = [await next(), await next(), await next()];
    expect(events).toMatchObject([
      { ...HERE, type: "reaction", messageId, emoji: "👍", sender: { id: "1234" }, ReplyToSender: { isSelf: true } },
      { emoji: "🔥", removed: true },
      { emoji: "face:277" },
    ]);
    expect(new Set(events.map(({ id }) => id)).size).toBe(3);
  });

  test("are asked for only if the config does, which takes a new session", async () => {
    const { peer, gateway } = await online(qqbot, startQq());
    const hearing = await (await open(qqbot, { ...peer.settings, ...HEARS })).connect({ cursor: gateway.cursor });
    await (await open(qqbot, { ...peer.settings, ...HEARS })).connect({ cursor: hearing.cursor });
    expect(logins(peer)).toEqual([false, true, "resumed"]);
  });

  test("cost a warning and not the connection if QQ has not granted them, also after a restart", async () => {
    const peer = await started(startQq({ grantsReactions: false }));
    const { connect } = await open(qqbot, { ...peer.settings, ...HEARS });
    expect(await failureOf(connect())).toMatchObject({ failure: "transient" });
    const second = await connect();
    const third = await (await open(qqbot, { ...peer.settings, ...HEARS })).connect({ cursor: second.cursor });
    expect(logins(peer)).toEqual([true, false, "resumed"]);
    for (const { warnings } of [second, third]) expect(warnings.get("reactions")).toContain("GUILD_MESSAGE_REACTIONS");
  });
});

test("the bot reacts in a guild channel, and says why it cannot elsewhere or with that emoji", async () => {
  const { peer, adapter } = await online(qqbot, startQq());
  const react = (emoji, fields) => adapter.react({ to: TO, messageId: "08c0", emoji, signal, ...fields });
  for (const emoji of ["👍", "❤️", "face:277"]) await react(emoji);
  await react("👍", { remove: true });
  expect(await failureOf(react("👍", { to: `c2c:${ANA}` }))).toMatchObject(
    refusal("permanent", "only in guild channels"),
  );
  expect(await failureOf(react("thumbsup"))).toMatchObject(refusal("permanent", "such as 👍"));
  expect(await failureOf(react("👍", { messageId: "a/b" }))).toMatchObject(refusal("permanent", "not the ID"));
  expect(
    peer.requests(/reactions/).map(({ line }) => line.replace("/channels/100010/messages/08c0/reactions/", "")),
  ).toEqual(["PUT 2/128077", "PUT 1/66", "PUT 1/277", "DELETE 2/128077"]);
  peer.failNext(/reactions/, 400, { code: 620_002, message: "invalid emoji" });
  expect((await failureOf(react("🦄"))).message).toMatch(/invalid emoji.*such as 👍/u);
});
