import { describe, expect, it, vi } from "vitest";
import { explain } from "../../../src/operator/why.ts";
import { createHold } from "../../../src/testing/scripted-model.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { startTranscription } from "../../support/transcription.ts";
import { context, edit, remove, story } from "./support.ts";

const said = (text) => `<voice message, transcribed> ${text}`;
const FOLLOWUP = { messages: { queue: { mode: "followup" } } };

async function start({ audio, models = [{}], ...config } = {}) {
  const service = await startTranscription();
  const media = { audio: { baseUrl: service.baseUrl, ...audio }, models };
  const h = await startGateway({ tools: { media }, ...config });
  const until = (check) => vi.waitUntil(() => h.advance(0).then(check), { interval: 2, timeout: 15_000 });
  function voice(words, fields) {
    h.channel.files.set(words, Buffer.from(words));
    return { attachments: [{ kind: "audio", ref: words, mimeType: "audio/ogg" }], ...fields };
  }
  const heard = (count) => until(() => service.requests.length >= count);
  const replies = async (count) => (await until(() => h.channel.sent.length >= count), h.channel.texts());
  return { h, service, voice, until, heard, replies };
}

/** Holds the service's answers back until it is released. */
function hang(service) {
  const hold = createHold();
  service.answer = () => hold.promise;
  return () => hold.release();
}

it("a voice message reaches the model as text, with the configured options", async () => {
  const audio = { language: "de", prompt: "Mo", headers: { "X-Team": "a" } };
  const { h, service, voice, replies } = await start({ audio, models: [{ model: "whisper-large" }] });
  await h.dm("listen", voice("guten Tag"));
  expect(await replies(1)).toEqual([`re: listen\n${said("guten Tag")}`]);
  expect(service.requests).toMatchObject([
    {
      url: "/v1/audio/transcriptions",
      fileName: "voice.ogg",
      headers: { "x-team": "a" },
      fields: { model: "whisper-large", language: "de", prompt: "Mo", response_format: "json" },
    },
  ]);
});

it("keeps its place in its chat, while another chat of the session and the run slot go on", async () => {
  const { h, service, voice, heard, until } = await start({ ...FOLLOWUP, agents: { defaults: { maxConcurrent: 1 } } });
  const release = hang(service);
  const first = await h.dm("", voice("one"));
  expect([h.state(), story(h, first)]).toEqual(["transcribing", ["queued: waiting for its transcript"]]);
  await h.dm("two");
  await h.dm("", voice("three"));
  await h.dm("four");
  await h.dm("elsewhere", { from: "2" });
  await heard(1);
  expect([h.channel.texts(), service.requests.length]).toEqual([["re: elsewhere"], 1]);
  expect(h.channel.calls).toContainEqual(expect.objectContaining({ call: "typing", to: "1" }));

  release();
  await until(() => h.advance(100).then(() => h.channel.sent.length === 5));
  expect(h.channel.texts("1")).toEqual([said("one"), "two", said("three"), "four"].map((text) => `re: ${text}`));
  expect(h.state()).toBe("idle");
});

it("is asked for again after a crash only if its transcript was not stored", async () => {
  const { h, service, voice, heard, until, replies } = await start();
  const release = hang(service);
  h.model.hold();
  await h.dm("", voice("one"));
  await heard(1);
  await h.restart();
  await heard(2);
  release();
  await until(() => h.model.requests.length === 1);
  await h.restart();
  expect([await replies(1), service.requests.length]).toEqual([[`re: ${said("one")}`], 2]);
});

it("is found by `why` by what was said", async () => {
  const { h, voice, replies } = await start();
  await h.dm("", voice("call Mum"));
  await replies(1);
  expect(explain([h.store()], { about: "mum", limit: 3 })).toMatchObject([{ text: "call Mum" }]);
});

it("is never a command", async () => {
  const { h, voice, replies } = await start({ channels: { test: { ...OPEN, allowFrom: ["1"] } } });
  await h.dm("", voice("/new"));
  expect(await replies(1)).toEqual([`re: ${said("/new")}`]);
});

describe("while it is transcribed", () => {
  it("a deletion lets what is behind it go on, and an edit changes its caption", async () => {
    const { h, service, voice, heard, replies } = await start();
    const release = hang(service);
    const first = await h.dm("", voice("one"));
    const second = await h.dm("lsiten", voice("two"));
    await remove(h, first);
    await heard(2);
    await edit(h, second, "listen");
    release();
    expect([await replies(1), h.fate(first)]).toEqual([[`re: listen\n${said("two")}`], "stopped"]);
  });

  it("an edit that swaps the recording has the new one transcribed", async () => {
    const { h, service, voice, heard, replies } = await start();
    const release = hang(service);
    const message = await h.dm("", voice("one"));
    await heard(1);
    await edit(h, message, "", { attachments: [{ ...voice("two").attachments[0], bytes: 3 }] });
    release();
    expect([await replies(1), h.state()]).toEqual([[expect.stringContaining(said("two"))], "idle"]);
  });

  it("a flood behind it waits in storage, and keeps its order", async () => {
    const { h, service, voice, until } = await start({ messages: { queue: { mode: "collect", cap: 200 } } });
    const release = hang(service);
    await h.dm("", voice("m0"));
    const texts = Array.from({ length: 100 }, (_, index) => `m${index + 1}`);
    for (const text of texts) await h.dm(text);
    expect(JSON.parse(h.store().sessions.snapshot("agent:main:main").json).context.unheard).toHaveLength(64);
    release();
    await until(() => h.advance(100).then(() => h.state() === "idle"));
    expect(h.channel.texts().join().match(/m\d+/g)).toEqual(["m0", ...texts]);
  });

  it("/stop ends it and what waits behind it", async () => {
    const { h, service, voice } = await start({ channels: { test: { ...OPEN, allowFrom: ["1"] } } });
    hang(service);
    await h.dm("", voice("one"));
    await h.dm("two");
    await h.dm("/stop");
    expect([h.fates(), h.state()]).toEqual([["stopped", "stopped", "answered"], "idle"]);
  });
});

describe("a recording that cannot be transcribed costs only itself", () => {
  it.each([
    ["answered HTTP 500", { status: 500, body: "key sk-123 is bad" }],
    ["answered HTTP 302", { status: 302, headers: { location: "/elsewhere" } }],
    ["gave an answer that is no transcript", { body: "<html>" }],
    ["no speech was heard in it", { body: '{"text":" "}' }],
  ])("and the model is told: %s", async (why, answer) => {
    const { h, service, voice, replies } = await start();
    service.answer = () => answer;
    await h.dm("listen", voice("one"));
    const [reply] = await replies(1);
    expect([reply, service.requests.length]).toEqual([
      expect.stringMatching(new RegExp(`^re: listen.*${why}`, "s")),
      1,
    ]);
    expect(reply).not.toContain("sk-123");
  });

  it("if the service hangs, after which the next is tried", async () => {
    const { h, service, voice, heard, replies } = await start({
      models: [{ timeoutSeconds: 5 }, { timeoutSeconds: 7 }],
    });
    hang(service);
    await h.dm("", voice("one"));
    await heard(1);
    await h.advance(5000);
    await heard(2);
    await h.advance(7000);
    expect(await replies(1)).toEqual([expect.stringContaining("did not answer within 7 s")]);
    expect(h.logs.map(({ msg }) => msg)).toContain(
      "the transcription service custom/whisper-1 did not answer within 5 s",
    );
  });

  it.each([
    ["no transcription service is set up", { audio: { enabled: false } }, {}],
    [
      "not transcribed in this chat",
      { audio: { scope: { rules: [{ action: "deny", match: { chatType: "dm" } }] } } },
      {},
    ],
    ["too large for the transcription service", { audio: { maxBytes: 2 } }, {}],
    ["larger than 20 MB", {}, { bytes: 2 ** 30 }],
    ["the download failed", {}, { ref: "gone" }],
  ])("and no service is asked: %s", async (why, config, fields) => {
    const { h, service, voice, replies } = await start(config);
    await h.dm("", { attachments: [{ ...voice("one").attachments[0], ...fields }] });
    expect([await replies(1), service.requests]).toEqual([[expect.stringContaining(why)], []]);
  });
});

describe("in a room", () => {
  const config = {
    agents: { entries: { main: { identity: { name: "Mo" } } } },
    channels: { test: { ...OPEN, groups: { "*": {}, listening: { spokenMentions: true } } } },
  };

  it("that opts in, a spoken name is a mention, and other speech is history", async () => {
    const { h, voice, replies } = await start(config);
    const chatter = await h.inRoom("", voice("nice weather", { room: "listening", from: "2" }));
    await h.inRoom("", voice("hey Mo, agreed?", { room: "listening" }));
    expect(await replies(1)).toEqual([expect.stringMatching(/nice weather.*hey Mo, agreed\?$/s)]);
    expect(h.fate(chatter)).toBe("history");
  });

  it("that opts in, a spoken name gets its own agent, a reset that is due and the quoted file, as a written one does", async () => {
    const { h, voice, replies } = await start({
      ...config,
      agents: { entries: { a: { identity: { name: "Mo" } }, b: { identity: { name: "Al" } } } },
      broadcast: { "test:listening": ["a", "b"] },
      session: { reset: { mode: "idle", idleMinutes: 60 } },
    });
    await h.inRoom("Al, long ago", { room: "listening" });
    await h.advance(2 * 3_600_000);
    h.channel.files.set("note", Buffer.from("buy milk"));
    const quote = { ReplyToId: "x", ReplyToAttachments: [{ kind: "document", ref: "note" }] };
    await h.inRoom("", voice("Al, what is this?", { room: "listening", ...quote }));
    await replies(2);
    await h.advance(1000);
    expect([h.channel.sent.length, context(h)]).toEqual([2, [expect.stringMatching(/what is this.*buy milk/s)]]);
  });

  it("that does not, nothing is transcribed until a request replies to it, and then once", async () => {
    const { h, service, voice, replies } = await start(config);
    const spoken = await h.inRoom("", voice("hey Mo", { from: "2" }));
    expect([h.fate(spoken), service.requests]).toEqual(["history", []]);
    await h.inRoom("what is said?", { mention: true, ReplyToId: spoken.id });
    await replies(1);
    expect([context(h).at(-1), service.requests.length]).toEqual([
      expect.stringMatching(/Replying to.*transcribed> hey Mo/s),
      1,
    ]);
  });

  it("several agents share one transcript", async () => {
    const { h, service, voice, replies } = await start({
      agents: { entries: { a: {}, b: {} } },
      broadcast: { "test:room": ["a", "b"] },
    });
    await h.inRoom("", voice("hello", { mention: true }));
    expect([await replies(2), service.requests.length]).toEqual([Array(2).fill(expect.stringContaining("hello")), 1]);
  });
});
