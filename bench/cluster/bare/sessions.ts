import { object, rpc } from "@restatedev/restate-sdk";
import { DECISION, inSlot, MESSAGE, OPTIONS } from "./terms.ts";

/** It falls due after the measurement, so storing the deadline is counted and its invocation is not. */
const DEADLINE = { delay: { hours: 1 } };

/** An object for each session, which makes each decision and stores it once. A run is an invocation of its own. */
export function sessions(call) {
  const runs = new Map();

  async function decide(context, { beginsRun }) {
    const head = ((await context.get("head")) ?? 0) + 1;
    context.set("head", head);
    context.set(`decision/${head}`, DECISION);
    if (!beginsRun) return;
    context.objectSendClient({ name: "Run" }, context.key).run({});
    context.objectSendClient({ name: "Session" }, context.key).decide({}, rpc.sendOpts(DEADLINE));
  }

  async function run({ key }) {
    await call(`Session/${key}/decide`, { text: MESSAGE });
    runs.get(key)();
  }

  async function turn(chat) {
    await call(`Session/${chat}/decide`, { text: MESSAGE });
    await inSlot(() => {
      const ended = new Promise((resolve) => runs.set(String(chat), resolve));
      return Promise.all([call(`Session/${chat}/decide`, { beginsRun: true }), ended]);
    });
  }

  return {
    services: [
      object({ name: "Session", handlers: { decide }, options: OPTIONS }),
      object({ name: "Run", handlers: { run }, options: OPTIONS }),
    ],
    play: (chats) => Promise.all(chats.map(turn)),
  };
}
