// Each loads its code and returns a function that makes one request, as the gateway would with it.
const HEADERS = { "content-type": "application/json" };
const BODY = JSON.stringify({ chat_id: 1, text: "pong" });
const post = () => ({ method: "POST", headers: HEADERS, body: BODY, signal: new AbortController().signal });

export const REQUESTS = {
  async chartroom(url) {
    const { leanFetch } = await import("../../channels/shared/lean-fetch.ts");
    return async () => (await leanFetch(url, post())).json();
  },
  async wreck(url) {
    const { default: wreck } = await import("@hapi/wreck");
    const { globalAgent: agent } = process.getBuiltinModule("node:http");
    return async () => {
      const { method, headers, body: payload, signal } = post();
      const pending = wreck.request(method, url, { headers, payload, agent });
      // It takes no signal, and the gateway has to be able to stop any request.
      const abort = () => pending.req.destroy();
      signal.addEventListener("abort", abort);
      pending.req.on("close", () => signal.removeEventListener("abort", abort));
      return wreck.read(await pending, { json: true });
    };
  },
  async undici(url) {
    const { default: undici } = await import("undici");
    return async () => (await undici.request(url, post())).body.json();
  },
  fetch: (url) => async () => (await fetch(url, post())).json(),
};

const callTo = (url) => ({
  url: new URL(url),
  modelId: "echo",
  headers: {},
  facts: { maxTokensField: "max_tokens" },
  system: "",
  messages: [{ role: "user", content: [{ type: "text", text: "ping" }] }],
  tools: [],
  signal: new AbortController().signal,
  heard() {},
});

/** Resolves with the text that `stream` gave in parts. */
async function textOf(stream) {
  let text = "";
  await stream((part) => (text += part.delta ?? ""));
  return text;
}

export const STREAMS = {
  async chartroom(url) {
    const { stream } = await import("../../src/agent/models/apis/openai-completions.ts");
    return () => textOf((take) => stream(callTo(url), take));
  },
  async "ai-sdk"(url) {
    const { createOpenAI } = await import("@ai-sdk/openai");
    const { streamWithSdk } = await import("../../src/agent/models/apis/sdk.ts");
    const chat = (settings) => createOpenAI({ baseURL: url, ...settings }).chat("echo");
    return () => textOf((take) => streamWithSdk(callTo(url), take, chat, {}));
  },
};
