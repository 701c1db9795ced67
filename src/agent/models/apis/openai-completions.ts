import type { IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { jsonIn } from "../../../../channels/json.ts";
import { OPENAI_HOST } from "../built-in.ts";
import { hasPdfs } from "../shape/pdfs.ts";
import { type ApiCall, opaqueCacheKey, type TakePart } from "./api.ts";
import { type Chunk, CompletionChunks } from "./completion-chunks.ts";
import { completionMessages, functionTools } from "./completion-messages.ts";
import { notAnAnswer, readText, refusalIn, send, withDefaults } from "./http.ts";

/** No SDK is used: its chain of web streams costs several times as much CPU. */
export async function stream(call: ApiCall, take: TakePart): Promise<void> {
  const { url, modelId, facts, signal } = call;
  // Many servers refuse a field that they do not know, so each extra goes only where it is understood.
  const body = JSON.stringify({
    model: modelId,
    stream: true,
    stream_options: facts.streamUsage ? { include_usage: true } : undefined,
    [facts.maxTokensField]: facts.maxTokens,
    ...thinkingFields(call),
    ...cacheFields(call),
    ...pdfFields(call),
    messages: completionMessages(call, facts),
    tools: functionTools(call),
  });
  const endpoint = `${url.href.replace(/\/$/, "")}/chat/completions`;
  const response = await send(endpoint, { method: "POST", headers: withDefaults(call.headers), body, signal });
  if (!response.ok) throw await refusalIn(response);
  const chunks = new CompletionChunks(take);
  await readAnswer(response.incoming, chunks, call.heard);
  await chunks.end();
}

function thinkingFields({ thinking, facts }: ApiCall): object | undefined {
  if (!thinking) return undefined;
  const isOn = thinking.level !== "off";
  const effort = facts.takesEffort && thinking.word !== "off" ? thinking.word : undefined;
  switch (facts.thinkingFormat) {
    case "deepseek":
    case "zai":
      return { thinking: { type: isOn ? "enabled" : "disabled" }, reasoning_effort: isOn ? effort : undefined };
    case "openrouter":
      return { reasoning: { effort: isOn ? thinking.word : "none" } };
    case "together":
      return { reasoning: { enabled: isOn }, reasoning_effort: isOn ? effort : undefined };
    case "qwen":
      return { enable_thinking: isOn };
    case "qwen-chat-template":
      return { chat_template_kwargs: { enable_thinking: isOn, reasoning_effort: isOn ? effort : undefined } };
    default:
      return { reasoning_effort: effort };
  }
}

function cacheFields({ url: { hostname }, modelId, cacheKey, cacheRetention }: ApiCall): object | undefined {
  const isLong = cacheRetention === "long";
  if (hostname === OPENAI_HOST) {
    return { prompt_cache_key: opaqueCacheKey(cacheKey), prompt_cache_retention: isLong ? "24h" : undefined };
  }
  if (hostname !== "openrouter.ai" || !modelId.startsWith("anthropic/") || cacheRetention === "none") return undefined;
  return { cache_control: { type: "ephemeral", ttl: isLong ? "1h" : undefined } };
}

/** Left to itself, OpenRouter gives a PDF that the model cannot read to an OCR service, and charges for each page. */
function pdfFields({ url, messages }: ApiCall): object | undefined {
  if (url.hostname !== "openrouter.ai" || !hasPdfs(messages)) return undefined;
  return { plugins: [{ id: "file-parser", pdf: { engine: "native" } }] };
}

async function readAnswer(incoming: IncomingMessage, chunks: CompletionChunks, heard: () => void): Promise<void> {
  // The body so far, until an event or a comment shows that it is a stream.
  let whole = "" as string | undefined;
  const parser = createParser({
    onComment: () => (whole = undefined),
    onEvent({ data }) {
      whole = undefined;
      if (data === "[DONE]") chunks.done();
      else if (data !== "") chunks.push(JSON.parse(data) as Chunk);
    },
  });
  await readText(incoming, (text) => {
    heard();
    if (whole !== undefined) whole += text;
    parser.feed(text);
  });
  if (!whole?.trim() || whole.startsWith("data:")) return;
  const completion = jsonIn(whole) as Chunk | undefined;
  const choice = completion?.choices?.[0];
  if (!choice?.message) throw notAnAnswer(whole);
  const calls = choice.message.tool_calls?.map((toolCall, index) => ({ ...toolCall, index }));
  chunks.push({ ...completion, choices: [{ ...choice, delta: { ...choice.message, tool_calls: calls } }] });
  chunks.done();
}
