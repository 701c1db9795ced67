import { newMessages, textOf } from "../../support/fake-model.ts";

// A message's text is one word, such as `m17`. Its edit is `m17e`, and a job's is `j18`. So each can be followed anywhere.

/** An approval request fits into one chunk, and an answer takes two, so that a kill can fall between them. */
export const CHUNK_LIMIT = 400;
export const HALVES = ["first", "second"];

export const originalOf = (word) => word.replace(/e$/, "");

/** The serial is that of the model's call. It tells a chunk that was sent twice from a second answer. */
const answerOf = (word, serial) => HALVES.map((half) => `${word}-${serial}-${half}`.padEnd(210, "x")).join(" ");

export function readChunk(text) {
  const [, word, serial, half] = /^([mj]\d+e?)-(\d+)-(first|second)/.exec(text) ?? [];
  return word && { word, answer: `${word}-${serial}`, half };
}

function readSaid(message) {
  const [, tag, word] = /(?:<(edit|edited)\b[^>]*> )?\b([mj]\d+e?)$/.exec(textOf(message)) ?? [];
  return message.role === "user" && word ? { word, tag } : [];
}

const OUTCOMES = { paid: /^paid$/, denied: /denied it/, unknown: /outcome is unknown/, skipped: /was skipped/ };

/** The newest in the request. If an edit follows it, the gateway puts a line of the assistant's between the two. */
function readResult({ messages }) {
  const result = messages.findLast(({ role }) => role === "tool");
  if (!result) return undefined;
  const [call] = messages.findLast((message) => message.tool_calls).tool_calls;
  const text = textOf(result);
  const outcome = Object.keys(OUTCOMES).find((name) => OUTCOMES[name].test(text));
  return { word: JSON.parse(call.function.arguments).to, callId: call.id, outcome, text };
}

/** A model that answers the newest word, after paying it if the traffic says so, and notes what it was shown. */
export function createModel(traffic) {
  const calls = [];
  /** By chat, all that its last message was shown with. */
  const contexts = new Map();

  async function script(body, record) {
    const [said, result] = [newMessages(body).flatMap(readSaid), readResult(body)];
    const { word } = said.at(-1) ?? result;
    const ask = traffic.asks.get(originalOf(word));
    const call = { at: record.at, said, result, ask };
    const serial = calls.push(call);
    if (ask.isLast) {
      const answers = body.messages.flatMap((one) => (one.role === "assistant" && readChunk(textOf(one))) || []);
      contexts.set(ask.chat, { said: body.messages.flatMap(readSaid), answers });
    }
    // The server keeps every request, which would be gigabytes in a long run.
    body.messages = body.tools = undefined;

    model.onCall(ask);
    await traffic.modelSaw(ask, () => record.abortedAt);
    if (ask.verdicts && said.length > 0) return { toolCalls: [{ name: "bank__pay", args: { to: word } }] };
    if (!record.abortedAt) call.answeredAt = performance.now();
    return { text: answerOf(word, serial), chunkChars: 140, chunkDelayMs: 2 };
  }

  const model = { script, calls, contexts, onCall() {} };
  return model;
}
