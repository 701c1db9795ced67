import { describe, expect, test } from "vitest";
import { googlechat } from "../../../channels/googlechat/definition.ts";
import { toChatText } from "../../../channels/googlechat/markup.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { ANA, bearer, CHAT, DM, KEYS, serviceAccount, SPACE, startGoogleChat } from "../../support/peers/googlechat.ts";
import { failureOf, open, signal, started } from "../account.ts";
import { setUp } from "./harness.ts";

test("a message that cannot be read is handed over as such, and acknowledged", async () => {
  const { gateway, post } = await setUp();
  const { status } = await post({ type: "MESSAGE", message: { text: "from nobody" } });
  expect([status, gateway.received]).toMatchObject([200, [{ unreadable: true }]]);
});

describe("the bearer token", () => {
  const URL = "https://chat.example.com/googlechat";
  const ADD_ON = "service-1234567890@gcp-sa-gsuiteaddons.iam.gserviceaccount.com";
  const byUrl = { audienceType: "app-url", audience: URL };
  const idToken = (claims) =>
    bearer(
      { iss: "https://accounts.google.com", aud: URL, email: CHAT, email_verified: true, ...claims },
      { kid: "signIn" },
    );
  const longAgo = { iat: 1_600_000_000, exp: 1_600_003_600 };

  test.each([
    ["for the project number", {}, bearer()],
    ["for a project number written without quotes", { audience: 1_234_567_890 }, bearer()],
    ["for the address", byUrl, idToken()],
    ["of the add-on's service account", { ...byUrl, appPrincipal: ADD_ON }, idToken({ email: ADD_ON })],
    ["of the add-on's client ID", { ...byUrl, appPrincipal: "1077" }, idToken({ email: ADD_ON, sub: "1077" })],
  ])("%s is accepted, and the certificates are fetched once", async (_, settings, token) => {
    const { peer, gateway, post } = await setUp(settings);
    await post(peer.event("one"), token);
    expect(await (await post(peer.event("two"), token)).json()).toEqual({});
    expect(gateway.bodies()).toEqual(["one", "two"]);
    expect(peer.requests(/certs|x509/)).toHaveLength(1);
  });

  test.each([
    ["that is missing", {}, "", "no bearer token"],
    ["that is no JWT", {}, "Bearer aaa.bbb.ccc", "Can't parse token"],
    ["for another project", {}, bearer({ aud: "42" }), "Wrong recipient"],
    ["that has expired", {}, bearer(longAgo), "Token used too late"],
    ["from another issuer", {}, bearer({ iss: "me" }), "Invalid issuer"],
    ["signed with another key", {}, bearer({}, { key: KEYS.stranger }), "Invalid token signature"],
    ["of the other audience type", {}, idToken({ aud: "1234567890" }), "No pem found"],
    ["for another address", byUrl, idToken({ aud: `${URL}2` }), "Wrong recipient"],
    ["that Google issued to someone else", byUrl, idToken({ email: "eve@example.com" }), "eve@example.com"],
    ["with an unverified email", byUrl, idToken({ email_verified: false }), "neither Chat"],
    ["of an add-on that is not named", byUrl, idToken({ email: ADD_ON }), "appPrincipal"],
    ["of another project's add-on", { ...byUrl, appPrincipal: ADD_ON }, idToken({ email: `x${ADD_ON}` }), "neither"],
  ])("%s is refused, and the log says why once", async (_, settings, token, reason) => {
    const { peer, gateway, post, warnings } = await setUp(settings);
    await post(peer.event("hello"), token);
    expect((await post(peer.event("hello"), token)).status).toBe(401);
    expect(gateway.received).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining(reason)]);
    expect(warnings[0]).not.toContain("eyJ");
  });

  test("an add-on's request is judged by its header, whatever systemIdToken holds", async () => {
    const { peer, gateway, post } = await setUp({ ...byUrl, appPrincipal: ADD_ON });
    const token = idToken({ email: ADD_ON });
    const { space, message } = peer.event("hello");
    const event = (systemIdToken) => ({
      authorizationEventObject: { systemIdToken },
      chat: { user: ANA, messagePayload: { space, message } },
    });
    expect((await post(event(token.slice("Bearer ".length)), "")).status).toBe(401);
    expect((await post(event("unread"), token)).status).toBe(200);
    expect(gateway.bodies()).toEqual(["hello"]);
  });

  test("without the certificates a request is neither refused nor acknowledged", async () => {
    const { peer, post, hear } = await setUp();
    peer.failNext(/x509/, 404, {});
    await expect(post(peer.event("hello"))).rejects.toThrow("certificates");
    expect((await hear("again")).Body).toBe("again");
  });
});

describe("receiving", () => {
  const uploaded = (contentName, contentType) => ({
    contentName,
    contentType,
    attachmentDataRef: { resourceName: contentName },
  });
  const mentioning = (user) => ({
    space: SPACE,
    argumentText: " /new",
    annotations: [{ type: "USER_MENTION", userMention: { user, type: "MENTION" } }],
  });

  test("a direct message is its sender's conversation, answered in its space", async () => {
    const { hear } = await setUp();
    expect(await hear("hello")).toEqual({
      channel: "googlechat",
      accountId: "default",
      id: "spaces/dmA/messages/m.1",
      peer: { kind: "direct", id: "users/11" },
      to: "spaces/dmA",
      sender: { id: "users/11", name: "Ana" },
      sentAt: Date.UTC(2026, 0, 2, 3, 4, 5, 678),
      Body: "hello",
      BodyForCommands: "hello",
      attachments: [],
      mentions: { bot: false, someoneElse: false },
    });
  });

  test.each([
    [SPACE, false, "group", "spaces/AAbb/threads/t1"],
    [{ name: "spaces/g", spaceType: "GROUP_CHAT", type: "DM" }, false, "group", undefined],
    [{ name: "spaces/old", type: "DM" }, false, "direct", undefined],
    [DM, true, "direct", "spaces/dmA/threads/t1"],
  ])("in %j, in a thread: %s", async (space, threadReply, kind, threadId) => {
    const message = await (await setUp()).hear("hello", { space, threadReply });
    expect([message.peer.kind, message.threadId]).toEqual([kind, threadId]);
  });

  test.each([
    [undefined, { name: "users/7", type: "BOT" }, true],
    [undefined, ANA, false],
    ["users/7", { name: "users/7" }, true],
    ["users/7", { name: "users/app" }, true],
    ["users/7", { name: "users/8", type: "BOT" }, false],
  ])("with botUser %s, mentioning %j", async (botUser, user, bot) => {
    const { hear } = await setUp({ botUser });
    const mentions = { bot, someoneElse: !bot };
    expect(await hear("@Mo /new", mentioning(user))).toMatchObject({
      Body: "@Mo /new",
      BodyForCommands: "/new",
      mentions,
    });
  });

  test.each([
    [
      { slashCommand: { commandId: "1" }, argumentText: "" },
      { BodyForCommands: "/new", mentions: { bot: true } },
    ],
    [{ sender: { name: "users/8", type: "BOT" } }, { sender: { isBot: true } }],
    [
      {
        quotedMessageMetadata: {
          name: "spaces/dmA/messages/q",
          quotedMessageSnapshot: { sender: "Raj", text: "noon" },
        },
      },
      { ReplyToId: "spaces/dmA/messages/q", ReplyToBody: "noon", ReplyToSender: { id: "", name: "Raj" } },
    ],
    [
      { quotedMessageMetadata: { quoteType: "FORWARD", quotedMessageSnapshot: { sender: "Raj", text: "noon" } } },
      { Body: "/new\nnoon", BodyForCommands: "/new", forwardedFrom: "Raj" },
    ],
    [
      { attachment: [{ contentName: "Plan", driveDataRef: { driveFileId: "1x" } }] },
      { Body: "/new\n[Drive file: Plan; 1x]", attachments: [] },
    ],
    [{ attachedGifs: [{ uri: "https://g.example/1" }] }, { Body: "/new\n[GIF: https://g.example/1]" }],
    [
      { annotations: [{ richLinkMetadata: { richLinkType: "CALENDAR_EVENT", uri: "https://c.example/1" } }] },
      { Body: "/new\n[Calendar event: https://c.example/1]" },
    ],
    [
      { text: "see https://d.example/1", annotations: [{ richLinkMetadata: { uri: "https://d.example/1" } }] },
      { Body: "see https://d.example/1" },
    ],
    [
      { annotations: [{ customEmojiMetadata: { customEmoji: { emojiName: ":party:" } } }] },
      { Body: "/new\n[Emoji: :party:]" },
    ],
    [{ cardsV2: [{ cardId: "poll" }], fallbackText: "Lunch?" }, { Body: "/new\n[Card: Lunch?]" }],
    [{ text: undefined }, { Body: "[A kind of message that Chat does not show to apps]" }],
    [
      { attachment: [uploaded("memo.m4a", "application/octet-stream"), uploaded("memo", "Audio/WebM; codecs=opus")] },
      {
        attachments: [
          { kind: "audio", mimeType: "audio/mp4" },
          { kind: "audio", mimeType: "audio/webm" },
        ],
      },
    ],
    [
      {
        quotedMessageMetadata: {
          quoteType: "FORWARD",
          quotedMessageSnapshot: { attachments: [uploaded("a.png", "image/png")] },
        },
      },
      { attachments: [{ kind: "image", ref: "a.png" }] },
    ],
  ])("a message with %j", async (fields, expected) => {
    expect(await (await setUp()).hear("/new", fields)).toMatchObject(expected);
  });

  test("an add-on's event and the message that adds the app are read, and a card click is not", async () => {
    const { peer, gateway, post } = await setUp();
    const { space, message } = peer.event("add-on");
    await post({ commonEventObject: {}, chat: { user: ANA, messagePayload: { space, message } } });
    await post({ ...peer.event("welcome"), type: "ADDED_TO_SPACE" });
    await post({ ...peer.event("the app's own card"), type: "CARD_CLICKED" });
    expect((await post({ type: "ADDED_TO_SPACE", space })).status).toBe(200);
    expect(gateway.bodies()).toEqual(["add-on", "welcome"]);
  });

  test("an uploaded file is downloaded through the media API", async () => {
    const { peer, adapter, hear } = await setUp();
    peer.files.set("media/Ab/c+d=", Buffer.from("abc"));
    const file = { contentName: "a.png", contentType: "image/png", attachmentDataRef: { resourceName: "Ab/c+d=" } };
    const { attachments } = await hear(undefined, { attachment: [file] });
    expect(attachments).toEqual([{ kind: "image", ref: "Ab/c+d=", mimeType: "image/png", fileName: "a.png" }]);
    expect(String(await adapter.download(attachments[0], signal))).toBe("abc");
  });
});

describe("sending", () => {
  test.each([
    ["**a** *b* ~~c~~ `d`", "*a* _b_ ~c~ `d`"],
    ["# Title\n\n```js\nx\n```", "*Title*\n\n```\nx\n```"],
    ["[map](https://example.com/m) https://example.com", "<https://example.com/m|map> https://example.com"],
    ["[a > b](https://example.com/m) [mail](mailto:a@b.c)", "a > b (https://example.com/m) mail (mailto:a@b.c)"],
    ["<users/all> `<users/11>`", "<\u200Busers/all> `<\u200Busers/11>`"],
  ])("%j is written as %j", (markdown, text) => {
    expect(toChatText(parseMarkdown(markdown))).toBe(text);
  });

  test("a repeated send arrives once, in its thread, with one access token", async () => {
    const { peer, send } = await setUp();
    const again = { idempotencyKey: "key", threadId: "t9" };
    expect(await send(SPACE.name, "once", again)).toEqual(await send(SPACE.name, "once", again));
    expect([...peer.messages.values()]).toMatchObject([{ text: "once", thread: { name: "spaces/AAbb/threads/t9" } }]);
    expect(peer.requests(/token/)).toHaveLength(1);
  });

  test("a user is reached through their direct chat, which is looked for once", async () => {
    const { peer, send } = await setUp();
    await send("users/11", "one");
    expect((await send("users/11", "two")).messageId).toMatch(/^spaces\/dmA\//);
    expect(peer.requests(/findDirect/)).toHaveLength(1);
    expect(await failureOf(send("users/12", "hi"))).toMatchObject({ failure: "permanent" });
  });

  test("deleting twice is no error, but editing what is gone is", async () => {
    const { adapter, send } = await setUp();
    const message = { ...(await send(DM.name, "hi")), content: parseMarkdown("ho"), signal };
    await adapter.delete(message);
    await adapter.delete(message);
    expect(await failureOf(adapter.edit(message))).toMatchObject({ failure: "permanent" });
  });

  test("media is refused with what to do instead", async () => {
    const { send } = await setUp();
    await expect(send(DM.name, "", { media: { kind: "image" } })).rejects.toThrow("send a link");
  });

  test("targets", () => {
    expect(["users/11", "spaces/Ab", "spaces/Ab/threads/t"].map(googlechat.parseTarget)).toEqual([
      { to: "users/11" },
      { to: "spaces/Ab" },
      { to: "spaces/Ab", threadId: "spaces/Ab/threads/t" },
    ]);
    for (const bad of ["Ab", "spaces/../x", "users/a@b.c"])
      expect(() => googlechat.parseTarget(bad)).toThrow("spaces/<id>");
  });
});

describe("settings", () => {
  const key = JSON.stringify(serviceAccount(), undefined, 2);

  test.each([
    [{ serviceAccount: key }, {}],
    [{ serviceAccount: undefined }, { GOOGLE_CHAT_SERVICE_ACCOUNT: key }],
  ])("the key may be text, in the config or the environment", async (settings, env) => {
    const peer = await started(startGoogleChat());
    await (await open(googlechat, { ...peer.settings, ...settings }, env)).send(DM.name, "hi");
    expect(peer.texts()).toEqual(["hi"]);
  });

  test.each([
    [{ serviceAccount: undefined }, "or GOOGLE_CHAT_SERVICE_ACCOUNT_FILE"],
    [{ serviceAccount: key.slice(0, 200) }, "must be JSON"],
    [{ serviceAccount: { ...serviceAccount(), private_key: "MIIsecret" } }, "private_key in PEM"],
    [{ audience: undefined }, "set audienceType and audience"],
    [{ audienceType: undefined }, "set audienceType and audience"],
  ])("what cannot work is named, and the key is not shown", async (settings, advice) => {
    const peer = await started(startGoogleChat());
    const error = await failureOf(open(googlechat, { ...peer.settings, ...settings }));
    expect(error).toMatchObject({ failure: "auth", message: expect.stringContaining(advice) });
    expect(error.message).not.toContain("MII");
  });
});
