import { createHold } from "./scripted-model.ts";

/** A tool that records its calls. `tool.hold()` keeps the next one open until it is released. */
export function createTool(name, { effect = "unknown", output = {} } = {}) {
  const holds = [];
  const tool = {
    name,
    description: `The ${name} tool`,
    inputSchema: { type: "object" },
    origin: "plugin",
    effect,
    calls: [],
    hold() {
      holds.push(createHold());
      return holds.at(-1);
    },
    async execute(args, context) {
      tool.calls.push({ args, ...context });
      await holds.shift()?.promise;
      return { content: [{ type: "text", text: `${name} is done` }], isError: false, ...output };
    },
  };
  return tool;
}

export const calling = (...names) => ({ calls: names.map((name) => ({ name })) });
export const sending = (message, more = {}) => ({
  calls: [{ name: "message", args: { action: "send", message, ...more } }],
});
