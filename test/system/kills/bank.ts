import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { sendJson, serve } from "../../support/http.ts";

/** The time between an effect and its result, in which a kill leaves the outcome unknown. */
export const PAY_MS = 20;

// It claims to be idempotent, so only its approval keeps a gateway from repeating it.
const PAY = {
  name: "pay",
  inputSchema: { type: "object", properties: { to: { type: "string" } } },
  annotations: { idempotentHint: true },
};

/** An MCP server over HTTP that counts the effects of its tool. It outlives every gateway. */
export async function startBank() {
  const effects = [];
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "bank", version: "1" },
    }),
    "tools/list": () => ({ tools: [PAY] }),
    "tools/call": ({ arguments: { to } }) => {
      effects.push({ word: to, at: performance.now() });
      bank.onEffect();
      return sleep(PAY_MS, { content: [{ type: "text", text: "paid" }] });
    },
  };
  const server = await serve(async (request, response, body) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    return sendJson(response, 200, { jsonrpc: "2.0", id, result: (await methods[method]?.(params)) ?? {} });
  });
  onTestFinished(server.close);
  const bank = { url: server.url, effects, onEffect() {} };
  return bank;
}
