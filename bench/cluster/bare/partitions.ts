import { setImmediate as nextTick } from "node:timers/promises";
import { range } from "../../rig/figures.ts";
import { partition } from "./partition.ts";
import { DECISION, inSlot, MESSAGE } from "./terms.ts";

const PARTITIONS = 8;

/** Keeps one commit in flight. What is decided meanwhile goes together in the next. */
function groupCommits(commit) {
  let open;
  let last = Promise.resolve();
  return (chat, letter) => {
    if (!open) {
      const group = (open = { decisions: [], settled: new Set() });
      last = last.then(async () => {
        await nextTick();
        open = undefined;
        await commit({ decisions: group.decisions, settled: [...group.settled] });
      });
    }
    open.decisions.push({ chat, value: DECISION });
    if (letter) open.settled.add(letter);
    return last;
  };
}

/** A few objects for all the sessions. Each one's holder decides in its own memory and stores decisions in groups. */
export function partitions(call) {
  const turns = new Map();

  async function hold(key) {
    const store = groupCommits((group) => call(`Partition/${key}/commit`, group));
    async function turn(chat, letter) {
      await store(chat, letter);
      await inSlot(() => store(chat).then(() => store(chat)));
      turns.get(chat)();
    }
    for (let from = 0; ;) {
      for (const { messages, ...letter } of await call(`Partition/${key}/take`, { from })) {
        from = letter.number + 1;
        for (const { chat } of messages) void turn(chat, letter);
      }
    }
  }

  function play(chats) {
    const ended = chats.map((chat) => new Promise((resolve) => turns.set(chat, resolve)));
    const asked = range(PARTITIONS).flatMap((key) => {
      const messages = chats.filter((chat) => chat % PARTITIONS === key).map((chat) => ({ chat, text: MESSAGE }));
      return messages.length > 0 ? call(`Partition/${key}/ask`, { messages }) : [];
    });
    return Promise.all([...asked, ...ended]);
  }

  return { services: [partition], start: () => range(PARTITIONS).forEach((key) => void hold(key)), play };
}
