import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ana, ROOM } from "../../channels/telegram/harness.ts";
import { createHold } from "../../support/fake-model.ts";
import { freePort } from "../../support/ports.ts";
import { heard } from "../../support/scripted-model.ts";
import { sending } from "../../support/tools.ts";
import { imagesIn, picture, start } from "./start.ts";

describe("an album", () => {
  it.each([
    ["a direct chat", (api, ...rest) => api.dm(ana, ...rest)],
    ["a group that needs a mention", (api, ...rest) => api.group(ROOM, ana, ...rest)],
  ])("in %s, its photos 15 ms apart, is one turn with three images in order", async (_, write) => {
    const { h, api, until } = await start();
    for (const [index, photo] of api.album(["one", "two", "three"].map(picture)).entries()) {
      write(api, index === 0 ? "@rig_bot which is best?" : "", photo);
      await expect.poll(() => h.fates().length).toBe(index + 1);
      await h.advance(15);
    }
    await h.advance(500);
    await until("merged", "merged", "answered");
    expect(h.model.requests.map(imagesIn)).toEqual([["one", "two", "three"]]);
    expect([heard(h.model)[0].match(/which is best/g).length, api.sent.length]).toEqual([1, 1]);
  });

  it("that a restart divides is still one turn", async () => {
    const { h, api, until } = await start();
    const [first, second] = api.album(["one", "two"].map(picture));
    api.dm(ana, "", first);
    await expect.poll(() => h.fates().length).toBe(1);
    await h.restart({ meanwhile: () => api.dm(ana, "", second) });
    await expect.poll(api.unconfirmed).toBe(0);
    await h.advance(500);
    await until("merged", "answered");
    expect(h.model.requests.map(imagesIn)).toEqual([["one", "two"]]);
  });
});

describe("with no debounce", () => {
  const forward_origin = { type: "hidden_user", sender_user_name: "Raj", date: 1 };

  it.each([
    ["a direct chat", (api, ...rest) => api.dm(ana, ...rest)],
    ["a group that needs a mention", (api, ...rest) => api.group(ROOM, ana, ...rest)],
  ])("a paste in three parts in %s is one turn", async (_, write) => {
    const { h, api, until } = await start();
    for (const [index, part] of ["@rig_bot first ".padEnd(4096, "a"), "second ".padEnd(3000, "b"), "third"].entries()) {
      write(api, part);
      await expect.poll(() => h.fates().length, { interval: 5 }).toBe(index + 1);
      await h.advance(100);
    }
    await h.advance(3000);
    await until("merged", "merged", "answered");
    expect(heard(h.model)).toEqual([expect.stringMatching(/first.*second.*third/s)]);
  });

  it.each([
    ["a text", () => [{}], []],
    ["a photo", (api) => [api.photo(picture("one"))], ["one"]],
    ["an album", (api) => api.album(["one", "two"].map(picture)), ["one", "two"]],
  ])("a comment and the forward of %s in one poll are one turn", async (_, contents, images) => {
    const { h, api, until } = await start();
    const parts = contents(api);
    api.dm(ana, "is this true?");
    for (const fields of parts) api.dm(ana, "It rains", { ...fields, forward_origin });
    await expect.poll(api.unconfirmed, { interval: 5 }).toBe(0);
    await h.advance(3000);
    await until(...parts.map(() => "merged"), "answered");
    expect(heard(h.model)).toEqual([expect.stringMatching(/is this true.*It rains/s)]);
    expect(h.model.requests.map(imagesIn)).toEqual([images]);
  });
});

it("a question in reply to a photo that the gateway never saw brings the photo", async () => {
  const { h, api, until } = await start();
  const replyTo = { ...api.earlierDm(ana), text: undefined, ...api.photo(picture("pixels")) };
  api.dm(ana, "what is this?", { replyTo });
  await until("answered");
  expect(h.model.requests.map(imagesIn)).toEqual([["pixels"]]);
});

describe("files", () => {
  it("a text document is quoted to the model", async () => {
    const { h, api, until } = await start();
    api.dm(ana, "sum it", api.document("\ufeffa,b\r\n1,2", "sums.csv", "text/csv"));
    await until("answered");
    expect(heard(h.model)[0]).toMatch(/sum it.*sums\.csv.*\n> a,b\n> 1,2$/s);
  });

  it("a voice note is saved, and the model is told where", async () => {
    const { h, api, until } = await start();
    api.dm(ana, "", api.voice("OggS"));
    await until("answered");
    const [path] = /inbox\/[\w/.-]+/.exec(heard(h.model)[0]);
    expect(readFileSync(join(h.stateDir, path), "utf8")).toBe("OggS");
  });

  it("a photo with no mention in a group is neither downloaded nor answered", async () => {
    const { h, api, until } = await start();
    api.group(ROOM, ana, "", api.photo("pixels"));
    await until("history");
    expect([h.model.requests, api.callsOf("getFile")]).toEqual([[], []]);
  });

  it.each([
    ["chart.png", "photo"],
    ["note.ogg", "voice"],
    ["report.pdf", "document"],
  ])("the agent's %s goes out as a %s, after its text", async (media, field) => {
    const { h, api, until } = await start();
    mkdirSync(join(h.stateDir, "workspace"));
    writeFileSync(join(h.stateDir, "workspace", media), "the bytes");
    h.model.queue(sending("**Here** it is", { media }), "NO_REPLY");
    api.dm(ana, "send it");
    await until("answered");
    expect(api.sent).toMatchObject([{ text: "Here it is" }, { file: { field, data: Buffer.from("the bytes") } }]);
  });
});

it("each forum topic has its own session and may have its own agent, and is answered in place", async () => {
  const groups = {
    [ROOM]: { requireMention: false, topics: { 7: { agentId: "support" }, 9: { requireMention: true } } },
  };
  const { h, api } = await start({ groups }, { agents: { entries: { main: {}, support: {} } } });
  api.topic(ROOM, 9, ana, "not for the bot");
  for (const [index, topic] of [7, 8, undefined].entries()) {
    api.topic(ROOM, topic, ana, "hello");
    await expect.poll(() => api.sent.length).toBe(index + 1);
  }
  expect(h.model.requests.map(({ cacheKey }) => cacheKey)).toEqual([
    `agent:support:telegram:group:${ROOM}:topic:7`,
    `agent:main:telegram:group:${ROOM}:topic:8`,
    `agent:main:telegram:group:${ROOM}:topic:1`,
  ]);
  expect(api.sent.map(({ threadId }) => threadId)).toEqual([7, 8, undefined]);
  const typingIn = () => [...new Set(api.callsOf("sendChatAction").map(({ params }) => params.message_thread_id))];
  await expect.poll(typingIn).toEqual([7, 8, 1]);
});

it("the command menu is published, and a command picked from it in a group is answered without the model", async () => {
  const { h, api, texts } = await start();
  const menu = () => api.commands().map(({ command }) => command);
  await expect.poll(menu).toEqual(expect.arrayContaining(["new", "stop", "status", "compact"]));
  api.group(ROOM, ana, "/status@other_bot");
  api.group(ROOM, ana, "/status@rig_bot");
  await expect.poll(texts).toEqual([expect.stringContaining("Status: idle")]);
  expect([h.model.requests, h.fates()[0]]).toEqual([[], "refused"]);
});

it("/start is a turn that asks for a greeting, and its payload gives no command", async () => {
  const { h, api, until } = await start();
  api.dm(ana, "/start /status");
  await until("answered");
  expect(heard(h.model)).toEqual([expect.stringMatching(/Pressed Start.*greeting.*\/status/)]);
});

it("typing is renewed before Telegram's five seconds are up", async () => {
  const { h, api, until } = await start();
  const held = createHold();
  h.model.queue(held.promise);
  api.dm(ana, "think hard");
  await expect.poll(() => api.callsOf("sendChatAction").length).toBe(1);
  await h.advance(4500);
  await expect.poll(() => api.callsOf("sendChatAction").length).toBe(2);
  held.release("done");
  await until("answered");
});

it("a webhook's update is stored before the 200, and answered once however often it comes", async () => {
  const webhookPort = await freePort();
  const { h, api, until, texts } = await start({
    webhookUrl: "https://bot.example/hook",
    webhookSecret: "s3",
    webhookPort,
  });
  const body = JSON.stringify(api.dm(ana, "hello").update);
  async function post(registrations) {
    await expect.poll(() => api.callsOf("setWebhook").length).toBe(registrations);
    const headers = { "x-telegram-bot-api-secret-token": "s3", connection: "close" };
    return (await fetch(`http://127.0.0.1:${webhookPort}/telegram-webhook`, { method: "POST", headers, body })).status;
  }
  expect([await post(1), h.fates().length]).toEqual([200, 1]);
  await until("answered");
  await h.restart();
  expect(await post(2)).toBe(200);
  await until("answered", "duplicate");
  expect([texts(), api.callsOf("getUpdates")]).toEqual([["re: hello"], []]);
});

it("a poll that stalls without closing degrades health and is replaced, and the waiting update is handled once", async () => {
  const { h, api, until, health, texts } = await start();
  await expect.poll(api.isPolling).toBe(true);
  api.stallPoll();
  await expect.poll(() => api.callsOf("getUpdates").at(-1).status).toBe("hung");
  api.dm(ana, "anyone?");
  await h.advance(44_999);
  expect(health()).toBe("connected");
  await h.advance(1);
  expect([health(), h.fates()]).toEqual(["stalled", []]);
  await h.advance(500);
  await expect.poll(api.unconfirmed).toBe(0);
  await until("answered");
  expect([health(), texts()]).toEqual(["connected", ["re: anyone?"]]);
});

it("an update that cannot be read has a fate, is named in the log without its text, and holds up nothing", async () => {
  const { h, api, until } = await start();
  api.push({
    message: { message_id: 5, chat: { id: 11, type: "private" }, text: "private" },
  });
  api.dm(ana, "hello");
  await until("refused", "answered");
  expect(h.logs.filter(({ level }) => level >= 40).map(({ msg }) => msg)).toEqual([
    "Message 5 in chat 11 could not be read, so it is refused: Error: the message has no sender",
  ]);
  expect(h.verdict({ id: "5" })).toMatchObject({ fate: "refused", reason: expect.stringContaining("not be read") });
  expect(api.sent).toHaveLength(1);
});
