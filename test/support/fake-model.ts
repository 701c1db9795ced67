// A fake OpenAI-compatible /v1/chat/completions server, scripted per request.
import { setTimeout as sleep } from "node:timers/promises";
import { sendJson, serve } from "./http.ts";

const ERRORS = {
  401: { message: "Incorrect API key provided.", type: "invalid_request_error", code: "invalid_api_key" },
  429: { message: "Rate limit reached for requests.", type: "requests", code: "rate_limit_exceeded" },
  500: { message: "The server had an error while processing your request.", type: "server_error", code: null },
};

/** A message's text, without the lines that give the time. */
export function textOf({ content }) {
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");
  return text.replace(/^\[Message received .*\]\n+/gm, "");
}

/** The messages after the last assistant message: what is new to the model in this request. */
export function newMessages({ messages }) {
  const start = messages.findLastIndex((message) => message.role === "assistant") + 1;
  return messages.slice(start).filter((message) => !["system", "developer"].includes(message.role));
}

export const newText = (body) => newMessages(body).map(textOf).join("\n");

/** A response held open: return `hold.promise` from a script, then call `hold.release(reply)`. */
export function createHold() {
  let release;
  const promise = new Promise((resolve) => (release = resolve));
  return { promise, release };
}

/**
 * `script(body, record)` returns, or resolves to, a string or
 * `{ text, toolCalls: [{ name, args }], chunkChars, chunkDelayMs }` or `{ status, retryAfter, message }`.
 * Assign `model.script` to swap it at any time.
 */
export async function startModel(script = () => "ok", { port } = {}) {
  const requests = []; // { at, bytes, headers, body, reply, finishedAt, abortedAt }

  const server = await serve(async (request, response, raw) => {
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") {
      return sendJson(response, 404, { error: { message: "Not found", type: "invalid_request_error" } });
    }
    const record = { at: performance.now(), bytes: raw.length, headers: request.headers, body: JSON.parse(raw) };
    const serial = requests.push(record);
    response.once("close", () => response.writableEnded || (record.abortedAt = performance.now()));
    const scripted = await Promise.resolve(model.script(record.body, record));
    if (record.abortedAt) return;
    const reply = (record.reply = typeof scripted === "string" ? { text: scripted } : scripted);
    if (reply.status) {
      const headers = reply.retryAfter === undefined ? {} : { "retry-after": reply.retryAfter };
      const error = reply.message ? { message: reply.message } : (ERRORS[reply.status] ?? ERRORS[500]);
      sendJson(response, reply.status, { error }, headers);
    } else {
      await complete(response, record, serial);
    }
    if (!record.abortedAt) record.finishedAt = performance.now();
  }, port);

  const model = { url: `${server.url}/v1`, close: server.close, requests, script };
  return model;
}

async function complete(response, { body, bytes, reply }, serial) {
  const { text = "", toolCalls = [], chunkChars = 200, chunkDelayMs = 0 } = reply;
  const head = { id: `chatcmpl-${serial}`, created: Math.floor(Date.now() / 1000), model: body.model };
  const calls = toolCalls.map(({ name, args = {} }, index) => ({
    id: `call_${serial}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const finish = calls.length > 0 ? "tool_calls" : "stop";
  const [input, output] = [Math.ceil(bytes / 4), Math.ceil(text.length / 4)];
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };

  if (!body.stream) {
    const message = { role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls: calls }) };
    return sendJson(response, 200, {
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason: finish }],
      usage,
    });
  }

  const event = (fields) =>
    response.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`);
  const delta = (value, reason = null) => event({ choices: [{ index: 0, delta: value, finish_reason: reason }] });
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  delta({ role: "assistant", content: "" });
  const characters = [...text];
  for (let at = 0; at < characters.length; at += chunkChars) {
    delta({ content: characters.slice(at, at + chunkChars).join("") });
    if (chunkDelayMs > 0) await sleep(chunkDelayMs);
  }
  calls.forEach((call, index) => delta({ tool_calls: [{ index, ...call }] }));
  delta({}, finish);
  if (body.stream_options?.include_usage) event({ choices: [], usage });
  response.end("data: [DONE]\n\n");
}
