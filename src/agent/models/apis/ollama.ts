import { randomUUID } from "node:crypto";
import { jsonIn } from "../../../../channels/json.ts";
import type { Json, ModelMessage } from "../../../../machines/transcript.ts";
import { textIn } from "../../prompt/messages.ts";
import { callsIn } from "../../tools/results.ts";
import type { ApiCall, TakePart } from "./api.ts";
import { CompletionChunks } from "./completion-chunks.ts";
import { functionTools, joinedThoughts } from "./completion-messages.ts";
import { notAnAnswer, readText, refusalIn, send, serverRoot, withDefaults } from "./http.ts";
import { stream as streamCompletions } from "./openai-completions.ts";

/** One line of an answer. */
interface Line {
  error?: string;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: Json } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

/** Ollama's own API, because only there can a request set the window and forbid cutting the prompt to fit. */
export async function stream(call: ApiCall, take: TakePart): Promise<void> {
  const { system, facts, signal } = call;
  const root = serverRoot(call.url);
  const body = JSON.stringify({
    model: call.modelId,
    stream: true,
    truncate: false,
    shift: false,
    think: thinkOf(call),
    options: { num_ctx: facts.numCtx ?? facts.contextTokens, num_predict: facts.maxTokens },
    messages: [
      ...(system === undefined ? [] : [{ role: "system", content: system }]),
      ...call.messages.map(chatMessage),
    ],
    tools: functionTools(call),
  });
  const headers = withDefaults(call.headers);
  const response = await send(`${root}/api/chat`, { method: "POST", headers, body, signal });
  if (!response.ok) {
    const refusal = await refusalIn(response);
    // A relay in front of Ollama may pass on only its chat completions.
    const hasNoRoute = response.status === 404 && !/model/i.test(refusal.responseBody);
    if (hasNoRoute) return streamCompletions({ ...call, url: new URL(`${root}/v1`) }, take);
    throw refusal;
  }
  const chunks = new CompletionChunks(take);
  let rest = "";
  let calls = 0;
  let hasBegun = false;
  const read = (text: string): void => {
    if (text.trim() === "") return;
    const line = jsonIn(text) as Line | undefined;
    if (!line?.message && !line?.done) throw hasBegun && line?.error ? { message: line.error } : notAnAnswer(text);
    hasBegun = true;
    const { content, thinking, tool_calls: toolCalls } = line.message ?? {};
    const deltas = toolCalls?.map(({ id = randomUUID(), function: { name, arguments: input = {} } }) => ({
      index: calls++,
      id,
      function: { name, arguments: JSON.stringify(input) },
    }));
    const delta = { content, reasoning: thinking, tool_calls: deltas };
    chunks.push({
      choices: [{ delta, finish_reason: line.done ? (line.done_reason ?? "stop") : undefined }],
      usage: { prompt_tokens: line.prompt_eval_count, completion_tokens: line.eval_count },
    });
  };
  await readText(response.incoming, (text) => {
    call.heard();
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    lines.forEach(read);
  });
  // Half a line is a stream that was cut.
  if (jsonIn(rest) !== undefined || !rest.startsWith("{")) read(rest);
  await chunks.end();
}

/** Only gpt-oss takes a level, and it ignores `true`. */
function thinkOf({ thinking, modelId }: ApiCall): boolean | string | undefined {
  if (!thinking) return undefined;
  return thinking.level !== "off" && (!modelId.includes("gpt-oss") || thinking.word);
}

function chatMessage(message: ModelMessage): object {
  if (message.role === "toolResult") {
    const { toolName, toolCallId } = message;
    return { role: "tool", content: textIn(message.content, "\n"), tool_name: toolName, tool_call_id: toolCallId };
  }
  const content = textIn(message.content);
  if (message.role === "user") {
    const images = message.content.flatMap((part) => (part.type === "image" ? part.data : []));
    return { role: "user", content, images: images.length > 0 ? images : undefined };
  }
  const calls = callsIn(message.content).map(({ id, name, arguments: input }) => ({
    id,
    function: { name, arguments: input },
  }));
  const thinking = joinedThoughts(message.content) || undefined;
  return { role: "assistant", content, thinking, tool_calls: calls.length > 0 ? calls : undefined };
}
