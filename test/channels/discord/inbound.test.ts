import { describe, expect, it } from "vitest";
import { ANA, BOT, BOT_ROLE, GENERAL, GROUP_DM, GUILD, RAJ, STAFF_ROLE, THREAD } from "../../support/peers/discord.ts";
import { connected, setUp, signal } from "./harness.ts";

async function start() {
  const { api, adapter } = await setUp();
  const link = await connected(adapter);
  const hear = (...message) => (api.write(...message), link.next());
  return { api, adapter, link, hear };
}

describe("a Discord message", () => {
  it("in a server carries the guild, the sender's roles and their name there", async () => {
    const { api, hear } = await start();
    const message = await hear(GENERAL, ANA, "hello", { roles: [STAFF_ROLE], nick: "Annie" });
    expect(message).toEqual({
      channel: "discord",
      accountId: "default",
      id: api.inbound[0].id,
      peer: { kind: "channel", id: GENERAL },
      to: `channel:${GENERAL}`,
      guildId: GUILD,
      roomName: "general",
      sender: { id: ANA.id, name: "Annie", roles: [STAFF_ROLE] },
      sentAt: Date.parse(api.inbound[0].timestamp),
      Body: "hello",
      BodyForCommands: "hello",
      mentions: { bot: false, someoneElse: false, replyToBot: false },
    });
  });

  it("belongs to its thread's parent, its direct chat or its group, each looked up once", async () => {
    const { api, hear } = await start();
    const places = [THREAD, THREAD, api.directChat(ANA.id).id, GROUP_DM];
    const heard = [];
    for (const place of places) heard.push(await hear(place, ANA, "hi"));
    expect(heard.slice(1).map(({ peer, threadId, to }) => [peer, threadId, to])).toEqual([
      [{ kind: "channel", id: GENERAL }, THREAD, `channel:${GENERAL}`],
      [{ kind: "direct", id: ANA.id }, undefined, `user:${ANA.id}`],
      [{ kind: "group", id: GROUP_DM }, undefined, `channel:${GROUP_DM}`],
    ]);
    expect(api.calls.filter(({ line }) => line.startsWith("GET /channels"))).toHaveLength(3);
  });

  it.each([
    [`<@${BOT.id}> /status`, "@Mo /status", "/status", true, false],
    [`/new <@!${BOT.id}>`, "/new @Mo", "/new", true, false],
    [`<@&${BOT_ROLE}>, stop`, "@Mo, stop", "stop", true, false],
    [`<@${RAJ.id}> ask <@${BOT.id}> <:big_grin:5>`, "@Raj ask @Mo :big_grin:", "@Raj ask @Mo :big_grin:", true, true],
    [`<@&${STAFF_ROLE}> /stop`, "@staff /stop", "@staff /stop", false, true],
    ["@everyone @Mo", "@everyone @Mo", "@everyone @Mo", false, false],
  ])("%s reads as %s", async (content, Body, BodyForCommands, bot, someoneElse) => {
    const { hear } = await start();
    expect(await hear(GENERAL, ANA, content)).toMatchObject({ Body, BodyForCommands, mentions: { bot, someoneElse } });
  });

  it("that replies to the bot quotes it, and its ping is not a written mention", async () => {
    const { hear } = await start();
    const original = { id: "5", author: BOT, content: "Paris", mentions: [], embeds: [], attachments: [] };
    expect(await hear(GENERAL, ANA, "why?", { type: 19, referenced_message: original, mentions: [BOT] })).toMatchObject(
      {
        ReplyToId: "5",
        ReplyToBody: "Paris",
        ReplyToSender: { id: BOT.id, isSelf: true },
        mentions: { bot: false, replyToBot: true },
      },
    );
  });

  it("that was forwarded is read, but gives no command", async () => {
    const { hear } = await start();
    const snapshot = { content: "/new", mentions: [], embeds: [], attachments: [] };
    const message = await hear(GENERAL, ANA, "", { message_snapshots: [{ message: snapshot }] });
    expect(message).toMatchObject({ Body: "/new", BodyForCommands: "", forwardedFrom: expect.any(String) });
  });

  it("puts a webhook's embeds, stickers and polls into words, but no link preview", async () => {
    const { hear } = await start();
    const message = await hear(GENERAL, RAJ, "https://example.org", {
      webhook_id: "8",
      embeds: [
        { url: "https://example.org", title: "Preview" },
        { title: "Build", fields: [{ name: "State", value: "red" }] },
      ],
      sticker_items: [{ name: "Wave" }],
      poll: { question: { text: "Lunch?" }, answers: [{ poll_media: { text: "Yes" } }] },
    });
    expect(message.Body).toBe("https://example.org\nBuild\nState: red\n[Sticker: Wave]\n[Poll: Lunch?; Yes]");
    expect(message.sender.isBot).toBe(true);
  });

  it("is not handed over if it is the bot's own, a note of Discord's or an edit", async () => {
    const { api, hear } = await start();
    api.write(GENERAL, BOT, "mine");
    api.gateway.dispatch("MESSAGE_UPDATE", api.write(GENERAL, ANA, "a new thread", { type: 18 }));
    expect((await hear(GENERAL, ANA, "real")).Body).toBe("real");
  });

  it("has files that are fetched without the token, and only from Discord", async () => {
    const { api, adapter, hear } = await start();
    const files = [api.attachment("a.png", "image/png", "pixels"), api.attachment("b.pdf", undefined, "pages")];
    const { attachments } = await hear(GENERAL, ANA, "", { attachments: files });

    expect(attachments.map(({ kind, fileName }) => [kind, fileName])).toEqual([
      ["image", "a.png"],
      ["document", "b.pdf"],
    ]);
    expect(String(await adapter.download(attachments[0], signal))).toBe("pixels");
    expect(api.calls.at(-1).headers.authorization).toBeUndefined();
    await expect(adapter.download({ ref: api.gateway.url.replace("ws:", "http:") }, signal)).rejects.toThrow(
      "own hosts",
    );
  });
});
