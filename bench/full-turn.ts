import assert from "node:assert";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../test/support/fake-model.ts";
import { user } from "../test/support/fake-telegram.ts";
import { percentile, range, sum, waitFor } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";

const CHATS = range(8).map((index) => 100 + index);
const HISTORY_TURNS = 50;
const TOOLS = 20;
/** About 200 tokens a second. */
const STREAMED = { chunkChars: 4, chunkDelayMs: 5 };
const APART_MS = 350;
const LAST_WORDS = "That is all for";

const CONFIG = {
  telegram: { streaming: { mode: "partial" } },
  mcp: { servers: { shop: { command: process.execPath, args: [resolve("bench/rig/shop-server.mjs")] } } },
  tools: { allow: ["shop__*"], toolSearch: false },
};

const sectionOn = (order, part) => `## Parcel ${part}

It left the **north warehouse** on Tuesday and is with the carrier — see [its page](https://shop.example/${order}/${part}).
If nobody is at home, the driver leaves a card and tries _once more_ on the next working day.

- Article \`A-10${part}\` is in it, with its manual and a spare part
- It can be returned within **30 days**, and the label is in the box

\`\`\`sh
shop track ${order} --parcel ${part}
\`\`\`
`;

/** 2 KB of Markdown. No two are the same, so nothing can be reused. */
const answerOn = (order) =>
  [...range(5).map((part) => sectionOn(order, part + 1)), `${LAST_WORDS} ${order}.`].join("\n");

/** OpenClaw repeats earlier messages after the newest, so the current order is the one that has no answer yet. */
function read({ messages, tools }) {
  const ordersOf = (role) =>
    new Set(messages.flatMap((one) => (one.role === role && textOf(one).match(/order-\d+-\d+/g)) || []));
  const answered = ordersOf("assistant");
  const order = [...ordersOf("user")].findLast((one) => !answered.has(one));
  return { order, history: answered.size, hasResult: ordersOf("tool").has(order), tools };
}

/** A turn as people have it: 50 turns of history, 20 tools, one tool call, and a streamed answer with previews. */
export function fullTurn(name, rounds) {
  return withRig(name, { config: CONFIG }, async ({ telegram, model, gateway }) => {
    const requests = new Map();
    const script = (reply) => (body, record) => {
      const request = read(body);
      requests.set(request.order, [...(requests.get(request.order) ?? []), record]);
      return reply(request);
    };

    async function turn(chat, number) {
      const [order, seen] = [`order-${chat}-${number}`, telegram.sent.length];
      const { at } = telegram.dm(user(chat), `Where is ${order}? I have been waiting since last week.`);
      const shown = () =>
        telegram.sent.slice(seen).flatMap((sent) => (sent.chatId === chat ? [sent, ...sent.edits] : []));
      const isWhole = ({ text }) => text.endsWith(`${LAST_WORDS} ${order}.`);
      const final = await waitFor("the whole answer", () => shown().find(isWhole), 120_000);
      // The turn's records are written before the next begins.
      await sleep(100);
      const [first, second = first] = requests.get(order);
      return {
        toModelMs: first.at - at,
        toolMs: second.at - first.finishedAt,
        toReplyMs: final.at - second.finishedAt,
        previews: shown().findIndex(isWhole),
        requestKb: first.bytes / 1024,
      };
    }

    async function inEachChat(numbers, apartMs) {
      const inChat = async (chat, index) => {
        await sleep(index * apartMs);
        const turns = [];
        for (const number of numbers) turns.push(await turn(chat, number));
        return turns;
      };
      return (await Promise.all(CHATS.map(inChat))).flat();
    }

    await gateway.start();
    model.script = script(({ order }) => answerOn(order));
    await inEachChat(range(HISTORY_TURNS), 0);
    model.requests.length = 0;
    requests.clear();

    const scenes = [];
    model.script = script(({ order, history, hasResult, tools }) => {
      scenes.push(history >= HISTORY_TURNS && tools.length === TOOLS);
      const tool = tools.find((one) => one.function.name.endsWith("find_order")).function.name;
      return hasResult ? { text: answerOn(order), ...STREAMED } : { toolCalls: [{ name: tool, args: { id: order } }] };
    });
    const before = gateway.usage();
    const turns = await inEachChat(
      range(rounds).map((round) => HISTORY_TURNS + round),
      APART_MS,
    );
    const after = gateway.usage();
    assert(scenes.length === 2 * turns.length && scenes.every(Boolean), `${name} left out history, tools or a call`);
    assert(
      turns.every(({ previews }) => previews > 0),
      `${name} showed no preview`,
    );

    const each = (figure) => turns.map((one) => one[figure]);
    return {
      "message to model p50, ms": percentile(each("toModelMs"), 50),
      "tool call to next request p50, ms": percentile(each("toolMs"), 50),
      "last token to whole reply p50, ms": percentile(each("toReplyMs"), 50),
      "CPU per turn, ms": (after.cpuMs - before.cpuMs) / turns.length,
      "RSS, MB": after.rssMb,
      "previews per turn": sum(each("previews")) / turns.length,
      "request, KB": percentile(each("requestKb"), 50),
    };
  });
}
