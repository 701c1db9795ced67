// The built gateway in front of the real llama-server and Ollama. Their tiny model says "pong", and a byte is a token.
// No weights are downloaded. The model's templates raise an error unless roles alternate, which meets the servers'
// templates, tool parsers, limits and errors. It has no vision or thinking, so a photo reaches it as a note.
import { createRequire } from "node:module";
import sharp from "sharp";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkers } from "../src/agent/models/checkers/index.ts";
import { startTelegram, TOKEN, user } from "../support/fake-telegram.ts";
import { startLlamaServer } from "../support/model-servers/llama-server.ts";
import { startOllama } from "../support/model-servers/ollama.ts";
import { startTap } from "../support/model-servers/tap.ts";
import { toolCall } from "../support/model-servers/templates.ts";
import { createInstall, until } from "../support/process.ts";

// Not Ollama's default of 4096, so the gateway has to ask for it.
const WINDOW = 5120;
const ana = user(7, "Ana");
const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const mcp = { servers: { demo: { command: process.execPath, args: [EVERYTHING], toolFilter: { include: ["echo"] } } } };

/** Three tokens to a letter, far more than the gateway estimates, so that it is the server that finds the overflow. */
const textOf = (tokens) => "ა".repeat(Math.ceil(tokens / 3));

const getJson = async (url) => (await fetch(url)).json();
const containing = (text) => expect.stringContaining(text);

const SERVERS = [
  {
    name: "llama-server",
    api: "openai-completions",
    provider: "local",
    suffix: "/v1",
    // Its templates raise an error unless roles alternate.
    alternating: true,
    start: (model) => startLlamaServer({ contextSize: WINDOW, ...model }),
    windowAt: async (url) => (await getJson(`${url}/props`)).default_generation_settings.n_ctx,
  },
  {
    name: "Ollama",
    api: "ollama",
    provider: "ollama",
    suffix: "",
    alternating: false,
    async start(model) {
      const server = await startOllama();
      await server.create("tiny", { window: WINDOW, ...model });
      return server;
    },
    windowAt: async (url) => (await getJson(`${url}/api/ps`)).models[0].context_length,
  },
];

/** A gateway on Telegram whose config has the server's address and the model's name, but no fact about the model. */
async function startChat(server, model, { provider, ...config } = {}) {
  const [{ url }, telegram] = await Promise.all([server.start(model), startTelegram()]);
  onTestFinished(telegram.close);
  const tap = await startTap(url);
  const install = createInstall({
    channels: { telegram: { botToken: TOKEN, apiRoot: telegram.url, allowFrom: [ana.id] } },
    models: { providers: { [server.provider]: { baseUrl: tap.url + server.suffix, ...provider } } },
    agents: { defaults: { model: `${server.provider}/tiny` } },
    // So that a steer is ready as soon as it is stored.
    messages: { queue: { debounceMsByChannel: { telegram: 0 } } },
    ...config,
  });
  const gateway = await install.gateway();
  let read = 0;

  /** Waits for `count` more replies, and returns all that are new. */
  async function replies(count) {
    await until(() => telegram.sent.length >= read + count);
    const texts = telegram.sent.slice(read).map(({ text }) => text);
    read += texts.length;
    return texts;
  }

  return {
    url,
    install,
    gateway,
    telegram,
    chats: tap.chats,
    replies,
    say: (text, options) => (telegram.dm(ana, text, options), replies(1)),
    lastPrompt: () => JSON.stringify(tap.chats.at(-1).body.messages),
    refusals: () => tap.chats.filter(({ status }) => status >= 400).length,
    brokenRules: () => tap.chats.flatMap(({ body }) => checkers[server.api](body, { alternating: server.alternating })),
    fates: async () => (await install.json(["why", "--limit", "50"])).map(({ fate }) => fate),

    /** Sends a message, and keeps the model busy with it until `meanwhile` is done. */
    async during(text, meanwhile) {
      const [release, before] = [tap.hold(), tap.chats.length];
      telegram.dm(ana, text);
      await until(() => tap.chats.length > before);
      await meanwhile();
      release();
    },
    send: (text) => (telegram.dm(ana, text), until(() => telegram.unconfirmed() === 0)),
  };
}

describe.each(SERVERS)("through $name", (server) => {
  it("a conversation outlives a steer, a photo, a /compact, an overflow and a restart", async () => {
    const chat = await startChat(server, { tools: true });
    expect(await chat.say("hello")).toEqual(["pong"]);
    expect(await server.windowAt(chat.url)).toBe(WINDOW);

    await chat.during("plan a trip", () => chat.send("make it Lisbon"));
    expect(await chat.replies(2)).toEqual(["pong", "pong"]);
    expect(chat.lastPrompt()).toMatch(/plan a trip.*make it Lisbon/);

    const photo = sharp({ create: { width: 64, height: 64, channels: 3, background: "red" } });
    expect(await chat.say("what is this?", chat.telegram.photo(await photo.jpeg().toBuffer()))).toEqual(["pong"]);
    expect(chat.lastPrompt()).toMatch(/what is this\?.*image was left out/);

    expect(await chat.say("/compact")).toEqual([containing("Compacted")]);
    expect(await chat.say("go on")).toEqual(["pong"]);
    expect(chat.lastPrompt()).not.toContain("plan a trip");
    expect(chat.refusals()).toBe(0);

    // The first stays below the gateway's own threshold, and the two together do not fit.
    const [status] = await chat.say("/status");
    expect(status).toContain(`of ${WINDOW} tokens`);
    const used = Number(/Context: (\d+)/.exec(status)[1]);
    expect(await chat.say(textOf(WINDOW * 0.6 - used))).toEqual(["pong"]);
    expect(await chat.say(`the last straw ${textOf(WINDOW * 0.4)}`)).toEqual(["pong"]);
    expect(chat.refusals()).toBe(1);
    expect(await chat.say("/status")).toEqual([containing("Compactions: 2")]);

    await chat.during("still there?", () => chat.gateway.kill());
    await chat.install.gateway();
    expect(await chat.replies(1)).toEqual(["pong"]);
    expect(chat.lastPrompt()).toMatch(/Summary.*still there\?/);

    const fates = ["answered", "answered", "steered", ...Array(8).fill("answered")];
    await expect.poll(chat.fates).toEqual(fates);
    expect([chat.refusals(), chat.brokenRules()]).toEqual([1, []]);
  });

  it("a steer between a tool call and its result is answered, and the tool runs", async () => {
    const chat = await startChat(server, { tools: true, says: toolCall("demo__echo", { message: "hi" }) }, { mcp });
    await chat.during("say something", () => chat.send("say hi"));
    await until(() => chat.telegram.sent.some(({ text }) => text === "done"));
    expect(chat.lastPrompt()).toMatch(/skipped.*say hi.*Echo: hi/);
    expect([chat.refusals(), chat.brokenRules()]).toEqual([0, []]);
  });

  it("a model without tools answers, with one warning, and /status has its window from the start", async () => {
    const chat = await startChat(server, { tools: false });
    expect.soft(await chat.say("/status")).toEqual([containing(`of ${WINDOW} tokens`)]);
    expect([await chat.say("hello"), await chat.say("hello again")]).toEqual([["pong"], ["pong"]]);
    await chat.gateway.kill("SIGTERM");
    expect(chat.gateway.stderr.match(/does not support tools/g)).toHaveLength(1);
    expect([chat.refusals(), chat.brokenRules()]).toEqual([0, []]);
  });

  it("a message larger than the window gets one notice, and the next is answered", async () => {
    const chat = await startChat(server, {});
    expect(await chat.say(textOf(WINDOW))).toEqual([expect.stringMatching(/fit|too long/)]);
    expect(await chat.say("hello")).toEqual(["pong"]);
    expect((await chat.install.run(["why"])).stdout).toMatch(/exceeds the (available )?context/);
    expect(chat.brokenRules()).toEqual([]);
  });

  it("an answer that reaches the limit is continued once, and then marked as cut short", async () => {
    const chat = await startChat(server, { endless: true, says: ["and", " on "] }, { provider: { maxTokens: 16 } });
    expect(await chat.say("tell me everything")).toEqual([expect.stringMatching(/^and on and on.*Cut short/s)]);
    expect(chat.chats.filter(({ status }) => status === 200)).toHaveLength(2);
    expect((await chat.install.run(["why"])).stdout).toContain("cut short");
    expect(chat.brokenRules()).toEqual([]);
  });
});
