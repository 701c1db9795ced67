// The floor of a full turn: the relay, with each chat's history in memory, the MCP server's tools, and a preview each
// second. It stores nothing, and sends Markdown as it comes.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { config, model, poll, telegram } from "./relay.mjs";

const PREVIEW_EVERY_MS = 1000;

const { command, args } = config.mcp.servers.shop;
const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const waiting = [];
createInterface(server.stdout).on("line", (line) => waiting.shift()(JSON.parse(line).result));

function mcp(method, params) {
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
  return new Promise((resolve) => waiting.push(resolve));
}

const tools = (await mcp("tools/list")).tools.map(({ name, description, inputSchema: parameters }) => ({
  type: "function",
  function: { name, description, parameters },
}));

async function complete(messages, onContent) {
  const message = { role: "assistant", content: "" };
  let unread = "";
  await model({ stream: true, messages, tools }, (text) => {
    const events = (unread + text).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const delta = event === "data: [DONE]" ? undefined : JSON.parse(event.slice("data: ".length)).choices[0]?.delta;
      if (delta?.tool_calls) message.tool_calls = delta.tool_calls;
      if (delta?.content) onContent((message.content += delta.content));
    }
  });
  messages.push(message);
  return message;
}

/** One message of a chat, which is sent once and then edited. */
function draftIn(chat_id) {
  let sent;
  let shown = "";
  const show = async (text) => {
    if (!sent) return telegram("sendMessage", { chat_id, text });
    const message = await sent;
    await telegram("editMessageText", { chat_id, message_id: message.message_id, text });
    return message;
  };
  return (text) => text !== shown && (sent = show((shown = text)));
}

const histories = new Map();

await poll(async ({ chat, text }) => {
  const messages = [...(histories.get(chat.id) ?? []), { role: "user", content: text }];
  histories.set(chat.id, messages);
  const show = draftIn(chat.id);
  let shownAt = -Infinity;
  const preview = (content) => {
    if (performance.now() - shownAt < PREVIEW_EVERY_MS) return;
    shownAt = performance.now();
    void show(content);
  };
  for (;;) {
    const { content, tool_calls: [call] = [] } = await complete(messages, preview);
    if (!call) return show(content);
    const result = await mcp("tools/call", {
      name: call.function.name,
      arguments: JSON.parse(call.function.arguments),
    });
    messages.push({ role: "tool", tool_call_id: call.id, content: result.content[0].text });
  }
});
