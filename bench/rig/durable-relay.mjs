// The relay, with the least that it takes to lose nothing: the message, the answer and the send are each synced to
// SQLite before the next step. Whatever is ready together shares a commit, as in the gateway.
import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ask, option, poll, telegram } from "./relay.mjs";

const Sqlite = createRequire(import.meta.url)(
  Number.parseInt(process.versions.node) >= 22 ? "better-sqlite3-13" : "better-sqlite3",
);
mkdirSync(option("--state-dir"), { recursive: true });
const db = new Sqlite(join(option("--state-dir"), "relay.sqlite"));
db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS log (chat, text)");
const insert = db.prepare("INSERT INTO log VALUES (?, ?)");
const write = db.transaction((rows) => rows.forEach((row) => insert.run(row)));

let rows = [];
let committed;

function store(chat, text) {
  rows.push([chat, text]);
  return (committed ??= new Promise(setImmediate).then(() => {
    write(rows);
    [rows, committed] = [[], undefined];
  }));
}

await poll(async ({ chat, text }) => {
  await store(chat.id, text);
  const answer = await ask(text);
  await store(chat.id, answer);
  await telegram("sendMessage", { chat_id: chat.id, text: answer });
  await store(chat.id, null);
});
