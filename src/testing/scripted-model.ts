import type { AssistantPart, Json, ModelMessage } from "../../machines/transcript.ts";
import type { Model, ModelRequest } from "../agent/models/model.ts";

/** What a scripted model says. `deltas` are the pieces in which its text streams. */
export type ScriptedReply =
  | string
  | { text?: string; thinking?: string; calls?: { name: string; args?: Json }[]; deltas?: string[] };

/** To fail as a provider would, throw a `ModelError`. */
export type Script = (request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>;

/** A reply that is held open. */
export interface HeldReply {
  promise: Promise<ScriptedReply>;
  release(reply: ScriptedReply): void;
  fail(error: unknown): void;
}

export interface ScriptedModel extends Model {
  /** Every request so far. */
  requests: ModelRequest[];
  /** Answers each request. Until it is replaced, it says `re: ` and whatever is new to the model. */
  script: Script;
  /** Gives these replies in order, and then goes back to the script. */
  queue(...replies: (ScriptedReply | Promise<ScriptedReply> | Script)[]): void;
  /** Holds the next request open. */
  hold(): HeldReply;
}

export function textOf(message: ModelMessage): string {
  return message.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** The texts after the last assistant message: what is new to the model in this request. */
export function newTexts({ messages }: ModelRequest): string[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).map(textOf);
}

export function createHold(): HeldReply {
  const hold = {} as HeldReply;
  hold.promise = new Promise((release, fail) => Object.assign(hold, { release, fail }));
  return hold;
}

function play(reply: ScriptedReply, request: ModelRequest, serial: number): AssistantPart[] {
  const { text = "", thinking, calls = [], deltas = [text] } = typeof reply === "string" ? { text: reply } : reply;
  if (thinking) request.onDelta({ type: "thinking", text: thinking });
  for (const delta of deltas) if (delta) request.onDelta({ type: "text", text: delta });

  const whole = text || deltas.join("");
  const content: AssistantPart[] = [];
  if (thinking) content.push({ type: "thinking", thinking });
  if (whole) content.push({ type: "text", text: whole });
  for (const [index, { name, args = {} }] of calls.entries())
    content.push({ type: "toolCall", id: `call_${serial}_${index}`, name, arguments: args });
  return content;
}

/** A model that says what it is told to. It ignores aborts, like the worst of providers. */
export function createScriptedModel(
  options: { id?: string; provider?: string; contextTokens?: number } = {},
): ScriptedModel {
  const { id = "scripted", provider = "test", contextTokens = 200_000 } = options;
  const model: ScriptedModel = {
    id,
    provider,
    contextTokens,
    requests: [],
    script: (request) => `re: ${newTexts(request).join(" | ")}`,

    queue(...replies) {
      const otherwise = model.script;
      model.script = (request) => {
        const reply = replies.shift() ?? otherwise;
        return typeof reply === "function" ? reply(request) : reply;
      };
    },

    hold() {
      const hold = createHold();
      model.queue(hold.promise);
      return hold;
    },

    async call(request) {
      const serial = model.requests.push(request);
      const content = play(await model.script(request), request, serial);
      const stopReason = content.some(({ type }) => type === "toolCall") ? "toolUse" : "stop";
      return { role: "assistant", content, provider, model: id, usage: { input: 10, output: 5 }, stopReason };
    },
  };
  return model;
}
