// `imsg rpc`, after its JSON-RPC manual. The program that the adapter starts only relays its stdio to this process.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { serveLines } from "./lines.ts";
import { writeProgram } from "./program.ts";

export const ANA = "+15550001111";
export const OWN = "bot@icloud.example";

const CHAT = "chat_id chat_guid chat_identifier";
const TAPBACKS = ["love", "like", "dislike", "laugh", "emphasize", "question"];
/** imsg refuses a parameter that it does not know. */
const PARAMETERS = {
  status: "",
  "chats.list": "limit",
  "messages.history": "chat_id limit end attachments",
  "watch.subscribe": "since_rowid start attachments convert_attachments include_reactions",
  send: `${CHAT} to service text file reply_to`,
  typing: `${CHAT} to service typing`,
  read: `${CHAT} to`,
  tapback: `${CHAT} message_guid reaction remove`,
};

export async function startImsg({ bridge = false, ffmpeg = true } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-imsg-"));
  const peer = { dir, rows: [], sent: [], typing: [], read: [], tapbacks: [], failures: [] };
  const watchers = new Map();
  const frame = (socket, fields) => socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...fields })}\n`);
  const notify = (method, params) => watchers.forEach((_, socket) => frame(socket, { method, params }));
  const newest = () =>
    peer.rows.filter(({ is_reaction }) => !is_reaction).toSorted((a, b) => b.created_at.localeCompare(a.created_at));

  function put(path, bytes) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), bytes);
    return join(dir, path);
  }

  /** The copy has the same bytes, where ffmpeg would recode them. */
  function converted(file) {
    const [, from] = /\.(caf|gif)$/.exec(file.original_path) ?? [];
    if (!from || !ffmpeg) return file;
    const [extension, converted_mime_type] = from === "caf" ? ["m4a", "audio/mp4"] : ["png", "image/png"];
    const name = `Library/Caches/imsg/converted-attachments/${basename(file.original_path, from)}${extension}`;
    return { ...file, converted_path: put(name, readFileSync(file.original_path)), converted_mime_type };
  }

  function shown(row, { attachments, convert_attachments }) {
    const files = (attachments && row.attachments) || [];
    return { ...row, attachments: convert_attachments ? files.map(converted) : files };
  }

  function flush() {
    for (const [socket, watch] of watchers) {
      for (const row of peer.rows.filter(({ id }) => id > watch.row)) {
        watch.row = row.id;
        const message = shown(row, watch);
        if (row.created_at >= (watch.start ?? "") && (watch.include_reactions || !row.is_reaction))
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

  /** Sends a file. What Messages does not know of it is an empty string. */
  function attach(name, bytes, about = {}, fields = {}) {
    const original_path = put(`Library/Messages/Attachments/${name}`, bytes);
    const file = { filename: original_path, original_path, transfer_name: name, total_bytes: bytes.length };
    const attachments = [{ ...file, uti: "", mime_type: "", is_sticker: false, missing: false, ...about }];
    return write("\uFFFC", { attachments, ...fields });
  }

  const reply = (text, { guid, text: reply_to_text, sender }) =>
    write(text, { thread_originator_guid: guid, reply_to_text, reply_to_sender: sender });

  function tapback(reacted_to_guid, fields) {
    const like = { is_reaction: true, reaction_type: "like", reaction_emoji: "👍", is_reaction_add: true };
    return write("Liked a message", { ...like, reacted_to_guid, ...fields });
  }

  const methods = {
    status: () => ({ result: { bridge: { ready: bridge } } }),
    "chats.list"({ limit }) {
      const chats = [...new Map(newest().map((row) => [row.chat_id, row])).values()].map((row) => {
        const [kind, identifier] = row.is_group ? ["+", `chat${row.chat_id}00`] : ["-", row.sender];
        return { id: row.chat_id, identifier, guid: `iMessage;${kind};${identifier}`, is_group: Boolean(row.is_group) };
      });
      return { result: { chats: chats.slice(0, limit) } };
    },
    "messages.history"({ chat_id, limit, end = "9", attachments }) {
      const rows = newest().filter((row) => row.chat_id === chat_id && row.created_at < end);
      return { result: { messages: rows.slice(0, limit).map((row) => shown(row, { attachments })) } };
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
    read: (params) => (peer.read.push({ ...params, through: peer.rows.at(-1).id }), { result: { ok: true } }),
    tapback(params) {
      if (!bridge) return { error: { code: -32_603, message: "The bridge is not started" } };
      if (!TAPBACKS.includes(params.reaction) || CHAT.split(" ").filter((key) => key in params).length !== 1)
        return { error: { code: -32_602, message: "Invalid params" } };
      peer.tapbacks.push(params);
      tapback(params.message_guid, { is_from_me: true });
      return { result: { ok: true } };
    },
  };

  function answer({ method, params }, database, socket) {
    const unknown = Object.keys(params).find((key) => !PARAMETERS[method].split(" ").includes(key));
    if (unknown) return { error: { code: -32_602, message: "Invalid params", data: `unknown key ${unknown}` } };
    if (method === "messages.history" && peer.isHistoryBroken) return { error: { code: -32_603, message: "Internal" } };
    if (database && !existsSync(database)) return { error: { code: -32_002, message: "Database unavailable" } };
    return methods[method](params, socket);
  }

  const server = await serveLines((socket) => {
    socket.on("close", () => watchers.delete(socket));
    let args;
    return (line) => {
      const request = JSON.parse(line);
      if (request.method === "messages.history" && peer.isHistorySilent) return;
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
    attach,
    reply,
    tapback,
    notify,
    print: (text) => server.sockets.forEach((socket) => socket.write(`${text}\n`)),
    disconnect: server.disconnect,
    close: () => server.close().then(() => rmSync(dir, { recursive: true, force: true })),
  });
}
