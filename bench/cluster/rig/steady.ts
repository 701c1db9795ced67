import { user } from "../../../test/support/fake-telegram.ts";
import { now, range, sum, waitFor } from "../../rig/figures.ts";

const CHATS = range(12).map((index) => 100 + index);
const MESSAGE_EVERY_MS = 200;
/** On a machine that cannot keep up, the backlog would grow without end. */
const MOST_UNANSWERED = 48;
const PATIENCE_MS = 120_000;

export const ROUND_MS = CHATS.length * MESSAGE_EVERY_MS;

/** Writes to twelve chats in turn, between `resume` and `pause`. The model has to answer `re: ` and the message. */
export function createSteadyLoad(telegram) {
  /** By the reply that each is due. */
  const written = new Map();
  let [seen, turn, timer] = [0, 0, undefined];

  function write(chat) {
    const text = `chat ${chat} message ${written.size}`;
    const message = { chat, due: `re: ${text}` };
    written.set(message.due, message);
    telegram.dm(user(chat), text);
    return message;
  }

  function unanswered(messages = [...written.values()]) {
    for (const { text, chatId, at } of telegram.sent.slice(seen)) {
      if (written.get(text)?.chat === chatId) written.get(text).answeredAt ??= at;
    }
    seen = telegram.sent.length;
    return messages.filter(({ answeredAt }) => !answeredAt).length;
  }

  function auditChat(chat) {
    const texts = telegram.sentTo(chat).map(({ text }) => text);
    const answers = texts.filter((text) => written.get(text)?.chat === chat);
    const once = [...new Set(answers)];
    const due = [...written.values()].filter((message) => message.chat === chat && once.includes(message.due));
    return {
      "out of order": once.filter((text, index) => text !== due[index].due).length,
      repeats: answers.length - once.length,
      "other replies": texts.length - answers.length,
    };
  }

  return {
    resume() {
      const next = () => unanswered() < MOST_UNANSWERED && write(CHATS[turn++ % CHATS.length]);
      timer = setInterval(next, MESSAGE_EVERY_MS);
    },
    pause: () => clearInterval(timer),
    drained: () => waitFor("every message's answer", () => unanswered() === 0, PATIENCE_MS, 50),

    /** Writes to every chat now, and resolves with the seconds until the last of them had its answer. */
    async probe() {
      const [startedAt, messages] = [now(), CHATS.map(write)];
      await waitFor("an answer in every chat", () => unanswered(messages) === 0, PATIENCE_MS, 50);
      return (Math.max(...messages.map(({ answeredAt }) => answeredAt)) - startedAt) / 1000;
    },

    audit() {
      const chats = CHATS.map(auditChat);
      const totals = Object.keys(chats[0]).map((name) => [name, sum(chats.map((counts) => counts[name]))]);
      return { messages: written.size, unanswered: unanswered(), ...Object.fromEntries(totals) };
    },
  };
}
