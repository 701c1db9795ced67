// `imsg rpc`, after its JSON-RPC manual. The program that the adapter starts only relays its stdio to this process.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveLines } from "./lines.ts";
import { writeProgram } from "./program.ts";

export const ANA = "+15550001111";
export const OWN = "bot@icloud.example";

const CHAT = "to service chat_id chat_guid chat_identifier";
/** imsg refuses a parameter that it does not know. */
const PARAMETERS = {
  status: "",
  "chats.list": "limit",
  "messages.history": "chat_id limit end",
  "watch.subscribe": "since_rowid start attachments",
  send: `${CHAT} text file reply_to`,
  typing: `${CHAT} typing`,
};

export async function startImsg({ bridge = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-imsg-"));
  const peer = { dir, rows: [], sent: [], typing: [], failures: [] };
  const watchers = new Map();
  const frame = (socket, fields) => socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...fields })}\n`);
  const notify = (method, params) => watchers.forEach((_, socket) => frame(socket, { method, params }));
  const newest = () => peer.rows.toSorted((a, b) => b.created_at.localeCompare(a.created_at));

  function flush() {
    for (const [socket, watch] of watchers) {
      for (const row of peer.rows.filter(({ id }) => id > watch.row)) {
        watch.row = row.id;
        const message = { ...row, attachments: (watch.attachments && row.attachments) || [] };
        if (row.created_at >= (watch.start ?? ""))
          frame(socket, { method: "message", params: { subscription: 1, message } });
      }
    }
  }

  function write(text, fields = {}) {
    const id = (peer.rows.at(-1)?.id ?? 0) + 1;
    const created_at = new Date(Date.UTC(2024, 0, 1, 0, 0, id)).toISOString();
    const chat = { chat_id: 1, is_group: false, destination_caller_id: OWN };
    peer.rows.push({ id, guid: `GUID-${id}`, ...chat, sender: ANA, is_from_me: false, text, created_at, ...fields });
    flush();
    return peer.rows.at(-1);
  }

  const methods = {
    status: () => ({ result: { bridge: { ready: bridge } } }),
    "chats.list"({ limit }) {
      const ids = [...new Set(newest().map(({ chat_id }) => chat_id))];
      return { result: { chats: ids.slice(0, limit).map((id) => ({ id })) } };
    },
    "messages.history"({ chat_id, limit, end = "9" }) {
      const rows = newest().filter((row) => row.chat_id === chat_id && row.created_at < end);
      return { result: { messages: rows.slice(0, limit) } };
    },
    "watch.subscribe"({ since_rowid, ...filters }, socket) {
      watchers.set(socket, { row: since_rowid || (peer.rows.at(-1)?.id ?? 0), ...filters });
      setImmediate(flush);
      return { result: { subscription: 1 } };
    },
    send(params) {
      if (peer.failures[0] === "exit") server.disconnect();
      if (peer.failures.length > 0) return { error: peer.failures.shift() };
      if (params.reply_to && !bridge) return { error: { code: -32_602, message: "Replies need the bridge" } };
      peer.sent.push({ ...params, ...(params.file && { bytes: readFileSync(params.file) }) });
      const { id, guid } = write(params.text, { is_from_me: true });
      return { result: { ok: true, id, guid } };
    },
    typing: (params) => (peer.typing.push(params), { result: { ok: true } }),
  };

  function answer({ method, params }, database, socket) {
    const unknown = Object.keys(params).find((key) => !PARAMETERS[method].split(" ").includes(key));
    if (unknown) return { error: { code: -32_602, message: "Invalid params", data: `unknown key ${unknown}` } };
    if (database && !existsSync(database)) return { error: { code: -32_002, message: "Database unavailable" } };
    return methods[method](params, socket);
  }

  const server = await serveLines((socket) => {
    socket.on("close", () => watchers.delete(socket));
    let args;
    return (line) => {
      const request = JSON.parse(line);
      if (args) frame(socket, { id: request.id, ...answer(request, args[2], socket) });
      args ??= request;
    };
  });
  const program = writeProgram(
    dir,
    "imsg",
    `const socket = require("net").connect({ port: ${server.port}, host: "127.0.0.1", noDelay: true });
    socket.write(JSON.stringify(args) + "\\n");
    process.stdin.pipe(socket).on("error", () => {}).on("close", () => process.exit(1)).pipe(process.stdout);`,
  );

  return Object.assign(peer, {
    settings: { cliPath: program.path },
    runs: program.runs,
    isWatched: () => watchers.size > 0,
    write,
    notify,
    print: (text) => server.sockets.forEach((socket) => socket.write(`${text}\n`)),
    disconnect: server.disconnect,
    close: () => server.close().then(() => rmSync(dir, { recursive: true, force: true })),
  });
}
