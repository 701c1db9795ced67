import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { onTestFinished } from "vitest";
import { listen } from "../src/agent/loopback.ts";

/** MCP's reference server over HTTP, until the test ends. Gives its URL. */
export async function startTools() {
  const { server, cleanup } = createEverything();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "session" });
  await server.connect(transport);
  onTestFinished(() => cleanup("session"));
  return (await listen((request, response) => transport.handleRequest(request, response))).url.toString();
}
