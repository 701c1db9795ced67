// A stdio server that pages its tools one at a time, and changes, hangs or dies on request.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema, PingRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const names = ["pid", "grow", "hang", "die", "dotted.name"];
const server = new Server({ name: "scripted", version: "1" }, { capabilities: { tools: { listChanged: true } } });

server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const index = Number(params?.cursor ?? 0);
  const nextCursor = index + 1 < names.length ? String(index + 1) : undefined;
  return { tools: [{ name: names[index], inputSchema: { type: "object" } }], nextCursor };
});

if (process.env.IGNORE_PINGS) server.setRequestHandler(PingRequestSchema, () => new Promise(() => {}));

let progressToken;
server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args, _meta } }, { signal }) => {
  if (args.reportProgress) {
    await server.notification({ method: "notifications/progress", params: { progressToken, progress: 1 } });
  }
  if (args.stopReading) {
    process.stdin.pause();
    process.on("SIGTERM", () => {});
    setInterval(
      () => server.notification({ method: "notifications/progress", params: { progressToken: -1, progress: 1 } }),
      5,
    );
  }
  if (name === "die") process.exit(1);
  if (name === "hang") {
    progressToken = _meta?.progressToken;
    console.error("hanging");
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    console.error("cancelled");
  }
  if (name === "grow") {
    names.push("added");
    await server.sendToolListChanged();
  }
  return { content: [{ type: "text", text: name === "pid" ? String(process.pid) : name }] };
});

await server.connect(new StdioServerTransport());
