import { describe, expect, it } from "vitest";
import {
  ANA,
  BOT,
  BOT_ROLE,
  ELSEWHERE,
  fetched,
  forwardOf,
  GENERAL,
  GROUP_DM,
  GUILD,
  id,
  POST,
  RAJ,
  RANDOM,
  STAFF_ROLE,
  THREAD,
} from "../../support/peers/discord.ts";
import { itKeepsToPublishedTypes, signal, start } from "./harness.ts";

const replyTo = (message) => ({ type: 19, referenced_message: fetched(message) });
const callsTo = (api, path) => api.calls.filter(({ line }) => line.endsWith(path));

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
      sender: { id: ANA.id, name: "Annie", username: "ana", roles: [STAFF_ROLE] },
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
    const lookUps = api.calls.map(({ line }) => line).filter((line) => line.startsWith("GET /channels"));
    const paths = [THREAD, GENERAL, `${GENERAL}/messages/${THREAD}`, places[2], GROUP_DM];
    expect(lookUps).toEqual(paths.map((path) => `GET /channels/${path}`));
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
    const { api, hear } = await start();
    const original = fetched(api.write(GENERAL, BOT, "Paris", { id: "5" }));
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
    const message = await hear(GENERAL, ANA, "", forwardOf("/new"));
    expect(message).toMatchObject({ Body: "/new", BodyForCommands: "", forwardedFrom: expect.any(String) });
  });

  it("that was forwarded has its names and files, mentions nobody, waits for a comment and can be quoted", async () => {
    const { api, hear } = await start();
    const attachments = [api.attachment("a.png", "image/png", "pixels")];
    const forward = await hear(GENERAL, ANA, "", forwardOf(`<@${BOT.id}> <@&${STAFF_ROLE}>`, { attachments }));
    expect(forward).toMatchObject({ Body: "@Mo @staff", mayContinue: true, mentions: { bot: false } });
    expect(forward).not.toHaveProperty("ReplyToId");
    expect(await hear(GENERAL, RAJ, "what?", replyTo(api.inbound[0]))).toMatchObject({
      ReplyToBody: "@Mo @staff",
      ReplyToAttachments: [{ kind: "image", ref: forward.attachments[0].ref }],
    });
  });

  it("that replies to a photo has the photo, and only the ID of what Discord did not fetch", async () => {
    const { api, adapter, hear } = await start();
    await hear(GENERAL, RAJ, "", { attachments: [api.attachment("a.png", "image/png", "pixels")] });
    const { ReplyToAttachments: files } = await hear(GENERAL, ANA, "what is this?", replyTo(api.inbound[0]));
    expect(String(await adapter.download(files[0], signal))).toBe("pixels");
    const reference = { channel_id: GENERAL, message_id: "5" };
    expect((await hear(GENERAL, ANA, "and?", { type: 19, message_reference: reference })).ReplyToId).toBe("5");
  });

  it("names the channels of its own server, and asks once about one that is hidden", async () => {
    const { api, hear } = await start();
    const others = `<#${ELSEWHERE}> <#${id(98)}>`;
    for (const _ of [1, 2])
      expect((await hear(GENERAL, ANA, `<#${RANDOM}> <#${THREAD}> ${others}`)).Body).toBe(
        `#random (channel:${RANDOM}) #plans (channel:${THREAD}) ${others}`,
      );
    expect(callsTo(api, id(98))).toHaveLength(1);
  });

  it("goes on with a tag whose name cannot be had now, and follows a change of name", async () => {
    const { api, hear } = await start();
    const text = `<#${RANDOM}> <@&${STAFF_ROLE}>`;
    api.fail(new RegExp(RANDOM), { status: 502 });
    expect((await hear(GENERAL, ANA, text)).Body).toBe(`<#${RANDOM}> @staff`);
    expect((await hear(GENERAL, ANA, text)).Body).toBe(`#random (channel:${RANDOM}) @staff`);
    api.gateway.dispatch("CHANNEL_UPDATE", Object.assign(api.channels.get(RANDOM), { name: "chatter" }));
    api.gateway.dispatch("GUILD_ROLE_UPDATE", { guild_id: GUILD, role: Object.assign(api.roles[1], { name: "crew" }) });
    expect((await hear(GENERAL, ANA, text)).Body).toBe(`#chatter (channel:${RANDOM}) @crew`);
  });

  it("that is built from components is read in order, with its mentions and files", async () => {
    const { api, adapter, hear } = await start();
    const { id: fileId, url } = api.attachment("log.txt", undefined, "lines");
    const section = {
      type: 9,
      components: [{ type: 10, content: `<@${BOT.id}> the build failed` }],
      accessory: { type: 2, style: 5, label: "Open", url: "https://example.org/7" },
    };
    const inner = [
      section,
      { type: 14 },
      { type: 12, items: [{ media: { url: "https://example.org/a.png" } }] },
      { type: 13, file: { url, attachment_id: fileId, content_type: "text/plain; charset=utf-8" } },
      { type: 1, components: [{ type: 3, custom_id: "x", options: [{ label: "Retry", value: "r" }] }] },
    ];
    const components = [
      { type: 10, content: "# CI" },
      { type: 17, components: inner },
    ];
    const message = await hear(GENERAL, RAJ, "", { flags: 32_768, components, mentions: [BOT] });
    expect(message.Body.split("\n")).toEqual([
      "# CI",
      "@Mo the build failed",
      "[Button: Open; https://example.org/7]",
      "[Media: https://example.org/a.png]",
      "[Menu: Retry]",
    ]);
    expect(message).toMatchObject({
      mentions: { bot: true },
      attachments: [{ fileName: "log.txt", mimeType: "text/plain" }],
    });
    expect(String(await adapter.download(message.attachments[0], signal))).toBe("lines");
  });

  it("is described if it is an invitation, and refused with a reason if nothing of it can be read", async () => {
    const { hear } = await start();
    expect((await hear(GENERAL, ANA, "", { activity: { type: 3 } })).Body).toBe("[Invitation to an activity]");
    expect((await hear(GENERAL, ANA, "")).refusal).toContain("nothing of it that can be read");
  });

  it("puts a webhook's embeds, stickers and polls into words, but no link preview", async () => {
    const { hear } = await start();
    const message = await hear(GENERAL, RAJ, "https://example.org", {
      webhook_id: "8",
      embeds: [
        { url: "https://example.org", title: "Preview" },
        { title: "Build", fields: [{ name: "State", value: "red" }] },
      ],
      sticker_items: [{ id: "3", name: "Wave", format_type: 1 }],
      poll: {
        question: { text: "Lunch?" },
        answers: [
          { answer_id: 1, poll_media: { text: "Yes" } },
          { answer_id: 2, poll_media: { text: "No", emoji: { id: null, name: "🥱" } } },
        ],
        expiry: null,
        allow_multiselect: false,
        layout_type: 1,
      },
    });
    expect(message.Body).toBe("https://example.org\nBuild\nState: red\n[Sticker: Wave]\n[Poll: Lunch?; Yes; 🥱 No]");
    expect(message.sender.isBot).toBe(true);
  });

  it("is not handed over if it is the bot's own or a note of Discord's", async () => {
    const { api, hear } = await start();
    api.write(GENERAL, BOT, "mine");
    api.gateway.dispatch("MESSAGE_UPDATE", api.write(GENERAL, ANA, "a new thread", { type: 18 }));
    expect((await hear(GENERAL, ANA, "real")).Body).toBe("real");
  });
});

describe("a message in a Discord thread", () => {
  const NO_ACCESS = { status: 403, body: { code: 50_001, message: "Missing Access" } };
  const STARTER = new RegExp(`/messages/${THREAD}$`);

  it.each([
    ["a channel", GENERAL, THREAD],
    ["a forum", POST, POST],
  ])("in %s has its starter, with its files, which is fetched once", async (_, holder, thread) => {
    const { api, hear } = await start();
    const attachments = [api.attachment("a.png", "image/png", "pixels")];
    expect(await hear(holder, RAJ, `see <#${RANDOM}>`, { id: thread, attachments })).not.toHaveProperty("recent");
    for (const text of ["why?", "well?"]) {
      expect((await hear(thread, ANA, text)).recent).toMatchObject([
        {
          id: thread,
          sender: { id: RAJ.id, name: "Raj" },
          text: `see #random (channel:${RANDOM})`,
          attachments: [{ kind: "image" }],
        },
      ]);
    }
    expect(callsTo(api, `/messages/${thread}`)).toHaveLength(1);
  });

  it("has its starter as it reads now, and none once that is deleted", async () => {
    const { api, link, hear } = await start();
    await hear(GENERAL, RAJ, "Monday", { id: THREAD });
    await hear(THREAD, ANA, "why?");
    api.edit(api.inbound[0], "Friday");
    await link.next();
    expect((await hear(THREAD, ANA, "why?")).recent[0].text).toBe("Friday");
    api.delete(api.inbound[0]);
    await link.next();
    expect(await hear(THREAD, ANA, "why?")).not.toHaveProperty("recent");
    expect(link.warnings.size).toBe(0);
  });

  it("does not take Discord's note of the thread for a starter", async () => {
    const { api, hear } = await start();
    api.write(GENERAL, RAJ, "plans", { id: THREAD, type: 18 });
    expect(await hear(THREAD, ANA, "hi")).not.toHaveProperty("recent");
  });

  it("goes on without a starter that cannot be had, and the operator is told what to grant", async () => {
    const { api, link, hear, warnings } = await start();
    api.fail(STARTER, { status: 502 });
    api.fail(STARTER, NO_ACCESS);
    for (const text of ["one", "two", "three"]) expect((await hear(THREAD, ANA, text)).Body).toBe(text);
    expect(warnings).toEqual([expect.stringContaining("without the start of its thread")]);
    expect([...link.warnings.values()]).toEqual([expect.stringContaining("Read Message History")]);
    expect(callsTo(api, `/messages/${THREAD}`)).toHaveLength(2);
  });
});

describe("a file on Discord", () => {
  it.each([
    ["application/json; charset=utf-8", 0, "document", "application/json"],
    ["audio/ogg", 8192, "audio", "audio/ogg"],
    ["video/ogg", 8192, "audio", "audio/ogg"],
    [undefined, 8192, "audio", "audio/ogg"],
  ])("of type %s, under the flags %d, is %s of type %s", async (given, flags, kind, mimeType) => {
    const { api, hear } = await start();
    const { attachments } = await hear(GENERAL, ANA, "", { flags, attachments: [api.attachment("a", given, "{}")] });
    expect(attachments).toMatchObject([{ kind, mimeType }]);
  });

  it("is still fetched once its address has expired, also from a forward or an older ref, until it is deleted", async () => {
    const { api, adapter, hear } = await start();
    const expired = (data) => [api.attachment("a.png", "image/png", data, { lastsSeconds: -1 })];
    const [own] = (await hear(GENERAL, ANA, "", { attachments: expired("own") })).attachments;
    const [copy] = (await hear(RANDOM, ANA, "", forwardOf("", { attachments: expired("copy") }))).attachments;
    const older = { ref: api.inbound[0].attachments[0].url };
    const read = async (file) => String(await adapter.download(file, signal));

    expect((await fetch(older.ref)).status).toBe(404);
    expect([await read(own), await read(copy), await read(older)]).toEqual(["own", "copy", "own"]);
    api.delete(api.inbound[0]);
    await expect(read(own)).rejects.toMatchObject({ failure: "permanent" });
    await expect(read(older)).rejects.toThrow("no longer has the file");
  });

  it("is fetched without the token, and only from Discord", async () => {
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

itKeepsToPublishedTypes();
