import { LLMock } from "@copilotkit/aimock";
import { describe, expect, it, onTestFinished } from "vitest";
import { requestTranscript } from "../../../src/agent/speech/request.ts";
import { isInScope, servicesOf } from "../../../src/agent/speech/services.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";
import { startTranscription } from "../../support/transcription.ts";

const KEYS = { OPENAI_API_KEY: "openai-key", GROQ_API_KEY: "groq-key" };
const OPENAI = ["openai/gpt-4o-mini-transcribe", "https://api.openai.com/v1/audio/transcriptions", "Bearer openai-key"];
const GROQ = ["groq/whisper-large-v3-turbo", "https://api.groq.com/openai/v1/audio/transcriptions", "Bearer groq-key"];
const LOCAL = "http://127.0.0.1:9/v1/audio/transcriptions";
const { signal } = new AbortController();

function found(media, env = KEYS, others = {}) {
  const { services, warnings } = servicesOf(configOf({ tools: { media }, ...others }), env);
  return [...services.map(({ name, url, headers }) => [name, url, headers.authorization]), ...warnings];
}

describe("the transcription services", () => {
  it.each([
    ["none unasked, whatever keys there are", {}, []],
    ["those with a key, once it is switched on", { audio: { enabled: true } }, [OPENAI, GROQ]],
    ["none once it is switched off", { audio: { enabled: false }, models: [{ provider: "groq" }] }, []],
    [
      "audio's own list first",
      { audio: { models: [{ provider: "groq" }] }, models: [{ provider: "openai" }] },
      [GROQ, OPENAI],
    ],
    [
      "the preferred one first",
      { audio: { preferredModel: GROQ[0] }, models: [{ provider: "openai" }, { provider: "groq" }] },
      [GROQ, OPENAI],
    ],
    [
      "no model for pictures",
      {
        models: [
          { provider: "openai", model: "gpt-5" },
          { provider: "groq", capabilities: ["image"] },
        ],
      },
      [],
    ],
  ])("are %s", (_, media, expected) => {
    expect(found(media)).toEqual(expected);
  });

  it.each(["http://127.0.0.1:9", "http://127.0.0.1:9/v1/", LOCAL])(
    "include a server at %s, which gets no key",
    (baseUrl) => {
      expect(found({ models: [{ baseUrl }] })).toEqual([["custom/whisper-1", LOCAL, undefined]]);
    },
  );

  it("take a provider's address and key from the config", () => {
    const models = { providers: { home: { baseUrl: "http://127.0.0.1:9/v1", apiKey: "home-key" } } };
    expect(found({ models: [{ provider: "home", model: "whisper" }] }, KEYS, { models })).toEqual([
      ["home/whisper", LOCAL, "Bearer home-key"],
    ]);
  });

  it.each([
    [{ type: "cli", command: "whisper" }, /commands are not run/],
    [{ provider: "deepgram" }, /no OpenAI-compatible/],
    [{ provider: "openai" }, /has no API key. Set OPENAI_API_KEY/],
    [{ baseUrl: "whisper.local" }, /must be an http or https URL/],
  ])("leave out %j with a warning", (entry, why) => {
    const warning = expect.stringMatching(
      new RegExp(`^tools.media.audio.models\\[0\\] transcribes nothing: .*${why.source}`),
    );
    expect(found({ audio: { models: [entry] } }, {})).toEqual([warning]);
  });
});

it("the first rule of the scope that matches decides", () => {
  const rules = [
    { action: "allow", match: { keyPrefix: "telegram:group:1" } },
    { action: "deny", match: { chatType: "room" } },
    { action: "allow", match: { channel: "Telegram" } },
  ];
  const config = configOf({ tools: { media: { audio: { scope: { default: "deny", rules } } } } });
  const messages = [inRoom("1", "7", ""), inRoom("2", "7", ""), dm("7", ""), dm("7", "", { channel: "irc" })];
  const allowed = messages.map((message) =>
    isInScope(config, message, `agent:main:telegram:${message.peer.kind}:${message.peer.id}`),
  );
  expect(allowed).toEqual([true, false, true, false]);
});

const serviceAt = (baseUrl) => servicesOf(configOf({ tools: { media: { audio: { baseUrl } } } }), {}).services[0];

it.each([
  ["OggS\0\x02", "audio/mpeg", "voice.ogg"],
  ["ID3\x04", "application/octet-stream", "voice.mp3"],
  ["RIFF\0\0\0\0WAVEfmt ", "", "voice.wav"],
  ["unknown", "audio/aac", "voice.m4a"],
  ["unknown", "audio/ogg; codecs=opus", "voice.ogg"],
])("a recording that begins %j and is declared %j goes as %s", async (start, type, name) => {
  const service = await startTranscription();
  await requestTranscript(serviceAt(service.baseUrl), Buffer.from(start), type, signal);
  expect(service.requests[0].fileName).toBe(name);
});

it("a mock of OpenAI that others wrote takes the request", async () => {
  const mock = new LLMock({ port: 0 }).onTranscription({ transcription: { text: " hello " } });
  const baseUrl = await mock.start();
  onTestFinished(() => mock.stop());
  expect(await requestTranscript(serviceAt(baseUrl), Buffer.from("OggS"), "audio/ogg", signal)).toBe("hello");
});
