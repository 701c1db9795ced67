// The peak memory of importing OpenClaw sessions of two sizes. It needs 4 GB of temporary disk space.
// Usage: npm run build && node bench/import.mjs
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const BIN = process.env.CHARTROOM_BIN ?? "dist/cli.js";
const CASES = [
  { sessions: 1, entries: 100_000 },
  { sessions: 1, entries: 1_000_000 },
  { sessions: 2000, entries: 50 },
  { sessions: 20_000, entries: 50 },
];
const TEXT = "Lorem ipsum dolor sit amet. ".repeat(30);
const PRINT_PEAK = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";

function* transcript(entries) {
  let batch = `${JSON.stringify({ type: "session", version: 3 })}\n`;
  for (let index = 0; index < entries; index++) {
    const message = { role: index % 2 ? "assistant" : "user", content: [{ type: "text", text: TEXT }] };
    const ids = { id: `entry-${index}`, parentId: index ? `entry-${index - 1}` : null };
    batch += `${JSON.stringify({ type: "message", ...ids, timestamp: new Date().toISOString(), message })}\n`;
    if (batch.length < 1e6) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

async function seed(stateDir, { sessions, entries }) {
  const dir = join(stateDir, "agents/main/sessions");
  mkdirSync(dir, { recursive: true });
  const rows = {};
  for (let id = 0; id < sessions; id++) {
    rows[`agent:main:telegram:direct:${id}`] = { sessionId: `s${id}`, updatedAt: Date.now() };
    await writeFile(join(dir, `s${id}.jsonl`), transcript(entries));
  }
  writeFileSync(join(dir, "sessions.json"), JSON.stringify(rows));
}

for (const { sessions, entries } of CASES) {
  const stateDir = mkdtempSync(join(tmpdir(), "chartroom-bench-"));
  try {
    await seed(stateDir, { sessions, entries });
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
    console.log(JSON.stringify({ sessions, events, sourceMb: Math.round(bytes / 1e6), peakMb, seconds }));
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}
