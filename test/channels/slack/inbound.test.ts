import { describe, expect, it } from "vitest";
import { ANA, asAppMention, BOT, GENERAL, GROUP_DM, RAJ } from "../../support/peers/slack.ts";
import { createHold } from "../../support/scripted-model.ts";
import { plain, setUp, signal, start } from "./harness.ts";

describe("a Slack message", () => {
  it("in a channel carries the team and the names that Slack is asked for once", async () => {
    const { api, hear } = await start();
    await hear(GENERAL, ANA, "first");
    const message = await hear(GENERAL, ANA, "hello");
    expect(message).toEqual({
      channel: "slack",
      accountId: "default",
      id: api.inbound[1].ts,
      peer: { kind: "channel", id: GENERAL },
      to: `channel:${GENERAL}`,
      teamId: "T1",
      roomName: "general",
      sender: { id: ANA, name: "Ana" },
      sentAt: Number.parseInt(message.id) * 1000,
      Body: "hello",
      BodyForCommands: "hello",
      mentions: { bot: false, someoneElse: false, replyToBot: false, threadParticipation: false },
    });
    expect([api.callsOf("users.info").length, api.callsOf("conversations.info").length]).toEqual([1, 1]);
  });

  it.each([
    [GENERAL, "channel"],
    [GROUP_DM, "group"],
  ])("in %s is the same as its app_mention", async (channel, kind) => {
    const { api, link, hear } = await start();
    const message = await hear(channel, ANA, `<@${BOT}> hi`);
    api.events.deliver(asAppMention(api.inbound[0]));
    expect(await link.next()).toEqual(message);
    expect(message.peer).toEqual({ kind, id: channel });
  });

  it.each([
    [`<@${BOT}>: /status`, "@Mo: /status", "/status", true, false],
    [`<@${RAJ}> <@U0GONE> /stop`, "@Raj @U0GONE /stop", "@Raj @U0GONE /stop", false, true],
    [
      `<!here> <#C1|ops> <!subteam^S1|@devs>`,
      "@here #ops (channel:C1) @devs",
      "@here #ops (channel:C1) @devs",
      false,
      false,
    ],
    ["<#C1|> <#C2>", "#C1 #C2", "#C1 #C2", false, false],
    [`&lt;@${BOT}&gt; &amp;lt;`, `<@${BOT}> &lt;`, `<@${BOT}> &lt;`, false, false],
  ])("%s reads as %s", async (text, Body, BodyForCommands, bot, someoneElse) => {
    const { hear } = await start();
    expect(await hear(GENERAL, ANA, text)).toMatchObject({ Body, BodyForCommands, mentions: { bot, someoneElse } });
  });

  it("keeps a hidden link's address, and gives back what Slack linked by itself", async () => {
    const { hear } = await start();
    const text =
      "<https://a.example?x=1&amp;y=2|docs> <http://setup.py|setup.py> <mailto:a@b.example|a@b.example> <https://c.example>";
    expect((await hear(GENERAL, ANA, text)).Body).toBe(
      "[docs](https://a.example?x=1&y=2) setup.py a@b.example https://c.example",
    );
  });

  it("is acknowledged but not handed over if it is the bot's own, a note or no message", async () => {
    const { api, hear } = await start();
    api.write(GENERAL, BOT, "mine");
    api.write(GENERAL, undefined, "mine too", { subtype: "bot_message", bot_id: "B0BOT" });
    api.write(GENERAL, ANA, "joined", { subtype: "channel_join" });
    api.events.deliver({ type: "pin_added" });
    expect((await hear(GENERAL, ANA, "real")).Body).toBe("real");
    await expect.poll(api.events.unacknowledged).toBe(0);
  });

  it("that cannot be read is handed over as such", async () => {
    const { api, link } = await start();
    api.events.deliver({ type: "message", ts: "1.000001", text: "in no channel" });
    expect(await link.next()).toMatchObject({ id: "1.000001", unreadable: true });
  });

  it("from a bot is read from its cards, and one that was shared is a quote", async () => {
    const { hear } = await start();
    const cards = [{ fallback: "Build failed" }, { from_url: "https://a.example", text: "Preview" }];
    expect(
      await hear(GENERAL, undefined, "", {
        subtype: "bot_message",
        bot_id: "B0CI",
        username: "CI",
        attachments: cards,
      }),
    ).toMatchObject({
      Body: "Build failed",
      sender: { id: "B0CI", name: "CI", isBot: true },
    });
    const shared = { is_share: true, text: "/new", author_id: RAJ, author_name: "Raj" };
    expect(await hear(GENERAL, ANA, "", { attachments: [shared] })).toMatchObject({
      Body: "",
      ReplyToBody: "/new",
      ReplyToSender: { id: RAJ },
    });
  });

  it("keeps its place while a name is looked up", async () => {
    const { api, link, hear } = await start();
    await hear(GENERAL, RAJ, "one");
    const name = createHold();
    api.fail("users.info", { until: name.promise });
    api.write(GENERAL, ANA, "two");
    api.write(GENERAL, RAJ, "three");
    await expect.poll(() => api.callsOf("users.info")).toHaveLength(2);
    name.release();
    await expect.poll(link.bodies).toEqual(["one", "two", "three"]);
  });

  it("goes on without a name when a scope is missing, with one warning", async () => {
    const { api, hear, warnings } = await start();
    api.fail("users.info", { answer: { error: "missing_scope", needed: "users:read" } });
    await hear(GENERAL, ANA, "one");
    expect((await hear(GENERAL, ANA, "two")).sender).toEqual({ id: ANA });
    expect(warnings).toEqual([expect.stringContaining("Add the scope users:read")]);
  });

  it("has files that are fetched with the token, and only from Slack", async () => {
    const { api, adapter, hear } = await start();
    const files = [api.file("a.png", "image/png", "pixels"), { mode: "tombstone" }];
    const { attachments } = await hear(GENERAL, ANA, "", { subtype: "file_share", files });

    expect(attachments).toMatchObject([{ kind: "image", fileName: "a.png", bytes: 6 }]);
    expect(String(await adapter.download(attachments[0], signal))).toBe("pixels");
    await expect(adapter.download({ ref: api.events.url.replace("ws:", "http:") }, signal)).rejects.toThrow(
      "own hosts",
    );
    const unauthorised = await setUp({ apiRoot: api.url, botToken: "xoxb-other" });
    await expect(unauthorised.adapter.download(attachments[0], signal)).rejects.toThrow("files:read");
  });
});

describe("a Slack thread", () => {
  it.each([
    [3, ["root", "c", "d"]],
    [1, ["root"]],
    [0, undefined],
  ])("with initialHistoryLimit %i brings %j", async (initialHistoryLimit, texts) => {
    const { api, hear } = await start({ thread: { initialHistoryLimit } });
    const { ts } = api.record(GENERAL, RAJ, "root");
    for (const text of "abcd") api.record(GENERAL, RAJ, text, { thread_ts: ts });
    const message = await hear(GENERAL, ANA, "now", { thread_ts: ts });
    expect([message.threadId, message.recent?.map(({ text }) => text)]).toEqual([ts, texts]);
  });

  it("counts as joined once the bot has posted in it, in this process or before", async () => {
    const { api, adapter, hear } = await start();
    const [earlier, later] = [api.record(GENERAL, RAJ, "a").ts, api.record(GENERAL, RAJ, "b").ts];
    api.record(GENERAL, BOT, "answer", { thread_ts: earlier });
    const isJoined = async (ts) => (await hear(GENERAL, ANA, "and?", { thread_ts: ts })).mentions.threadParticipation;
    expect([await isJoined(earlier), await isJoined(later)]).toEqual([true, false]);

    await adapter.send({ to: `channel:${GENERAL}`, threadId: later, content: plain("hi"), signal });
    expect(await isJoined(later)).toBe(true);
    expect(api.callsOf("conversations.replies")).toHaveLength(2);
  });

  it("in a direct chat quotes its first message", async () => {
    const { api, link } = await start();
    const { ts } = api.record("D0ANA", BOT, "Paris");
    api.dm(ANA, "why?", { thread_ts: ts });
    expect(await link.next()).toMatchObject({
      peer: { kind: "direct", id: ANA },
      to: `user:${ANA}`,
      threadId: ts,
      ReplyToBody: "Paris",
      mentions: { replyToBot: true },
    });
  });
});
