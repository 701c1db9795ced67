import { OPERATIONS } from "../../../src/operator/operations.ts";
import { TASK_LISTS } from "../../../src/operator/tasks.ts";
import { startGateway } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";
import { createLocatingChannel } from "../../support/test-channel.ts";
import { createTool } from "../../support/tools.ts";
import { about } from "../inbound/support.ts";

export const MAIN = "agent:main:main";
export const OWNED = { commands: { ownerAllowFrom: ["test:boss"] } };
export const writing = (args = { path: "a.txt" }) => ({ calls: [{ name: "write", args }] });

/** A gateway whose owner is `boss`, with the tools `write` and `read`, on a channel that has buttons. */
export async function startWithPeople(config, { traits, tools = [], locate, ...options } = {}) {
  const [write, read] = [createTool("write"), createTool("read", { effect: "readOnly" })];
  const channel = createLocatingChannel(locate, { traits: { buttons: { most: 3, labelLength: 20 }, ...traits } });
  const h = await startGateway(
    { ...OWNED, ...config },
    { tools: [write, read, ...tools], channels: [channel], ...options },
  );
  const list = (name, all) => TASK_LISTS[name](h.gateway.stores.agents(), { now: h.clock.now(), limit: 100, all });
  return Object.assign(h, {
    write,
    read,
    list,
    /** The ID of the one task that waits. */
    waiting(name) {
      const [task, ...others] = list(name);
      if (!task || others.length > 0) throw new Error(`${others.length + Number(Boolean(task))} ${name} wait`);
      return task.id;
    },
    async operate(name, input) {
      const operation = OPERATIONS[name];
      const result = operation.run(h.gateway.operator, operation.input.parse(input));
      result.catch(() => {});
      await h.settle();
      return result;
    },
    /** Presses a button of the last message with buttons that `from` got. */
    press(label, from = "boss") {
      const { messageId, buttons } = channel.sent.findLast((sent) => sent.buttons && sent.to === from);
      const chat = { channel: "test", accountId: "default", peer: { kind: "direct", id: from }, sender: { id: from } };
      return h.receive(
        about(
          { ...chat, id: messageId },
          "button",
          buttons.find((button) => button.label === label),
        ),
      );
    },
    /** What the model was shown in its last request. */
    shown: () => h.model.requests.at(-1).messages.map((message) => `${message.role}: ${textOf(message)}`),
  });
}
