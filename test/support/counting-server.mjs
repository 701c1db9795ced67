// An MCP server over stdio. Its tool `pay` adds a line to the file that it is started with, and waits while FILE.hold exists.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const [file] = process.argv.slice(2);
const server = new McpServer({ name: "counting", version: "1" });

// It claims to be idempotent, so only its approval keeps a gateway from repeating it.
server.registerTool(
  "pay",
  { inputSchema: { to: z.string() }, annotations: { idempotentHint: true } },
  async ({ to }) => {
    appendFileSync(file, `${to}\n`);
    while (existsSync(`${file}.hold`)) await sleep(10);
    return { content: [{ type: "text", text: "paid" }] };
  },
);

process.stdin.on("end", () => process.exit());
await server.connect(new StdioServerTransport());
