// The fake Telegram and the scripted model that both gateways talk to.
// A person's message holds a marker such as `said-hello`, and the model's answer to it `answer-hello`.
import { setTimeout as sleep } from "node:timers/promises";
import { newText, startModel } from "../support/fake-model.ts";
import { startTelegram } from "../support/fake-telegram.ts";
import { FORUM, FRIEND, GROUP, OPS_ROOM, OWNER, PORTS, STRANGER, TOPIC } from "./config.ts";

export const CHATS = {
  owner: { id: OWNER.id, from: OWNER },
  friend: { id: FRIEND.id, from: FRIEND },
  stranger: { id: STRANGER.id, from: STRANGER },
  group: { id: GROUP, from: OWNER },
  topic: { id: FORUM, threadId: TOPIC, from: OWNER },
  ops: { id: OPS_ROOM, from: OWNER },
};

/** OpenClaw refuses a summary without these headings. */
const SUMMARY = ["Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers"]
  .map((heading, index) => `## ${heading}\n${index === 0 ? "summary-trip: they go by train." : "None."}`)
  .join("\n\n");

export const call = (name, args) => ({ toolCalls: [{ name, args }] });

export async function startWorld(patienceMs) {
  /** By a message's name, the model's replies before its answer. */
  const plans = new Map();
  let lastName;
  let gateway;

  function script(body, record) {
    if (!body.tools?.length) return SUMMARY;
    const isAfterTool = body.messages.findLast(({ role }) => role !== "user")?.role === "tool";
    const names = [...newText(body).matchAll(/said-(\w+)/g)].map((match) => match[1]);
    // A request also quotes earlier messages, so the one that was just written comes first.
    record.name = names.includes(lastName) || isAfterTool ? lastName : names.at(-1);
    if (!record.name) return "NO_REPLY";
    return plans.get(record.name)?.shift() ?? `answer-${record.name}`;
  }

  const telegram = await startTelegram({ port: PORTS.telegram });
  const model = await startModel(script, { port: PORTS.model });

  async function until(what, check) {
    for (const end = Date.now() + patienceMs; Date.now() < end; await sleep(25)) {
      const found = await check();
      if (found) return found;
      if (gateway?.hasEnded()) throw new Error(`The gateway has ended:\n${gateway.stderr.slice(-2000)}`);
    }
    const last = telegram.sent.slice(-3).map(({ chatId, text }) => `${chatId}: ${text}`);
    throw new Error(`Gave up waiting for ${what}. The bot's last messages:\n${last.join("\n")}`);
  }

  /** Writes a message. `replies` are what the model does before it answers. */
  function write(chat, text, { from = chat.from, replies = [], ...fields } = {}) {
    lastName = /said-(\w+)/.exec(text)?.[1];
    plans.set(lastName, [...replies]);
    if (chat.threadId) return telegram.topic(chat.id, chat.threadId, from, text, fields);
    return chat.id < 0 ? telegram.group(chat.id, from, text, fields) : telegram.dm(from, text, fields);
  }

  /** Writes a message, and waits for the bot's first one in that chat that matches. */
  async function ask(chat, text, pattern, options) {
    const before = telegram.sentTo(chat.id).length;
    const { message } = write(chat, text, options);
    const reply = await until(`${pattern} after "${text.slice(0, 60)}"`, () =>
      telegram.sentTo(chat.id).find((sent, index) => index >= before && pattern.test(sent.text)),
    );
    return { message, reply };
  }

  const requestsFor = (name) => model.requests.filter((request) => request.name === name);

  /** Writes a message with a marker, and waits for the model's answer to arrive in the chat. */
  async function say(chat, text, options) {
    const [, name] = /said-(\w+)/.exec(text);
    return { ...(await ask(chat, text, new RegExp(`answer-${name}\\b`), options)), requests: requestsFor(name) };
  }

  /** What `resume` needs, as JSON. */
  const past = () => ({
    updates: telegram.inbound.map(({ update }) => update),
    sent: telegram.sent.map(({ message }) => message),
  });

  /** Makes this Telegram the one of `past`: it knows the chats, and numbers messages and updates from where that ended. */
  async function resume({ updates, sent }) {
    for (const { chat } of [...updates.map(({ message }) => message), ...sent]) {
      write(
        Object.values(CHATS).find(({ id }) => id === chat.id),
        "earlier",
      );
    }
    // The next Telegram has the same port, and must not be asked over this one's connection.
    const headers = { connection: "close" };
    await fetch(`${telegram.url}/bot${telegram.token}/deleteWebhook?drop_pending_updates=true`, { headers });
    // As if the gateway had ended before it confirmed the last update, so that Telegram offers that again.
    const { update_id: lastId, message } = updates.at(-1);
    telegram.restartUpdateIds(lastId);
    telegram.push({ message });
  }

  /** No wait goes on once this process has ended. */
  const watch = (running) => void (gateway = running);

  const close = () => Promise.all([telegram.close(), model.close()]);
  return { telegram, model, until, write, ask, say, requestsFor, past, resume, watch, close };
}
