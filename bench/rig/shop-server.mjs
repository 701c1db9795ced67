// An MCP server over stdio, with twenty tools that answer at once. It uses no SDK, since its CPU counts as the gateway's.
import { createInterface } from "node:readline";

const THINGS = ["order", "customer", "invoice", "parcel", "refund"];
const ACTIONS = ["find", "list", "update", "export"];

const toolFor = (action, thing) => ({
  name: `${action}_${thing}`,
  description: `Use this to ${action} the shop's ${thing} records. It needs an ID, and can be narrowed by date and status. It returns JSON.`,
  inputSchema: {
    type: "object",
    properties: {
      id: { type: "string", description: `The ${thing}'s ID, as it is printed on the receipt` },
      since: { type: "string", description: "Leave out what is older than this day, as YYYY-MM-DD" },
      status: { type: "string", enum: ["open", "paid", "shipped", "closed"], description: "Only in this status" },
      fields: { type: "array", items: { type: "string" }, description: "The fields to return. By default, all" },
    },
    required: ["id"],
  },
});

const items = [1, 2, 3, 4, 5].map((line) => ({ line, article: `A-10${line}`, count: line, status: "shipped" }));

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: THINGS.flatMap((thing) => ACTIONS.map((action) => toolFor(action, thing))) }),
  "tools/call": (call) => ({ content: [{ type: "text", text: JSON.stringify({ id: call.arguments.id, items }) }] }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const outcome = RESULTS[method] ? { result: RESULTS[method](params) } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
