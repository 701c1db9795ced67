// The peak memory of importing OpenClaw sessions, from files and from a database. It needs 12 GB of temporary disk space.
// Usage: npm run build && node bench/import.mjs
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";

const BIN = process.env.CHARTROOM_BIN ?? "dist/cli.js";
const CASES = [
  { from: "database", sessions: 1, entries: 100_000 },
  { from: "database", sessions: 1, entries: 2_000_000 },
  { from: "database", sessions: 20_000, entries: 50 },
  { from: "files", sessions: 1, entries: 1_000_000 },
];
const TEXT = "Lorem ipsum dolor sit amet. ".repeat(30);
const TABLES = `
  CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id, entry_json);
  CREATE TABLE session_windows (session_key TEXT, session_id TEXT PRIMARY KEY, created_at);
  CREATE INDEX windows_by_key ON session_windows (session_key);
  CREATE TABLE transcript_events
    (session_id TEXT, seq INTEGER, event_json, created_at, event_zstd, event_utf8_bytes, PRIMARY KEY (session_id, seq));`;
const FRAME = Buffer.from(
  "KLUv/WShCJ0GAMbQLCKgNRkOq8ICx+G2KiNHclmSSiPKZnktVR3LlTKlhM6U9SsYNQAcABwARBocADwYAiAeD4hNMoyEwkgoBAaZhbIkTDKKgWIxjQSZhUlmoGCQUQgClkU5mGQUBAXGNAJ0lyu6yxXd5YruckV3uaK7XNFdruguV3SXK7ob5YruckV3uaK7XNFdruguV3SXK7rLFd3liu5yFQ7HuFzRXa7oLld0lyu6yxXd5YruckV3uaK7XNEdgMioEfDrf60B8JUDEFaID6tWq1arWu9wGasNJDXdofJT",
  "base64",
);
const FRAME_BYTES = 2465;
const PRINT_PEAK = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";

function* lines(entries) {
  yield JSON.stringify({ type: "session", version: 3 });
  for (let index = 0; index < entries; index++) {
    const message = { role: index % 2 ? "assistant" : "user", content: [{ type: "text", text: TEXT }] };
    const ids = { id: `entry-${index}`, parentId: index ? `entry-${index - 1}` : null };
    yield JSON.stringify({ type: "message", ...ids, timestamp: new Date().toISOString(), message });
  }
}

function* transcript(entries) {
  let batch = "";
  for (const line of lines(entries)) {
    batch += `${line}\n`;
    if (batch.length < 1e6) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

/** Every tenth entry is compressed. Node 20 cannot do that, so all of those are one frame, which libzstd made. */
function seedDatabase(stateDir, { sessions, entries }) {
  const dir = join(stateDir, "agents/main/agent");
  mkdirSync(dir, { recursive: true });
  const db = new Sqlite(join(dir, "openclaw-agent.sqlite"));
  db.exec(`PRAGMA user_version = 23; PRAGMA synchronous = OFF; BEGIN; ${TABLES}`);
  const addEvent = db.prepare("INSERT INTO transcript_events VALUES (?, ?, ?, 0, ?, ?)");
  for (let id = 0; id < sessions; id++) {
    const row = [`agent:main:telegram:direct:${id}`, `s${id}`];
    db.prepare("INSERT INTO session_nodes VALUES (?, ?, ?)").run(...row, JSON.stringify({ updatedAt: Date.now() }));
    db.prepare("INSERT INTO session_windows VALUES (?, ?, 0)").run(...row);
    let seq = 0;
    for (const line of lines(entries)) {
      const stored = seq % 10 === 9 ? [null, FRAME, FRAME_BYTES] : [line, null, null];
      addEvent.run(`s${id}`, seq++, ...stored);
    }
  }
  db.exec("COMMIT").close();
}

async function seedFiles(stateDir, { sessions, entries }) {
  const dir = join(stateDir, "agents/main/sessions");
  mkdirSync(dir, { recursive: true });
  const rows = {};
  for (let id = 0; id < sessions; id++) {
    rows[`agent:main:telegram:direct:${id}`] = { sessionId: `s${id}`, updatedAt: Date.now() };
    await writeFile(join(dir, `s${id}.jsonl`), transcript(entries));
  }
  writeFileSync(join(dir, "sessions.json"), JSON.stringify(rows));
}

for (const { from, sessions, entries } of CASES) {
  const stateDir = mkdtempSync(join(tmpdir(), "chartroom-bench-"));
  try {
    if (from === "files") await seedFiles(stateDir, { sessions, entries });
    else seedDatabase(stateDir, { sessions, entries });
    const args = [
      "--import",
      PRINT_PEAK,
      BIN,
      "doctor",
      "--session-sqlite",
      "import",
      "--json",
      "--state-dir",
      stateDir,
    ];
    const started = performance.now();
    const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    const seconds = Math.round((performance.now() - started) / 1000);
    const [{ bytes, events }] = JSON.parse(stdout).stores;
    if (events !== sessions * entries) throw new Error(`Not everything was imported: ${stdout}`);
    const peakMb = Math.round((Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6);
    console.log(JSON.stringify({ from, sessions, events, sourceMb: Math.round(bytes / 1e6), peakMb, seconds }));
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}
