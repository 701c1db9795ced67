// Sets a suite up with a copy of a state directory from the recording (record.ts), and the world as OpenClaw left it.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, beforeAll, inject } from "vitest";
import { BIN } from "../support/process.ts";
import { createProgram } from "./programs.ts";
import { startWorld } from "./world.ts";

const PATIENCE_MS = 30_000;
export const RECORDING_DIR = inject("recording");
export const recording = JSON.parse(readFileSync(join(RECORDING_DIR, "recording.json"), "utf8"));
// Where OpenClaw wrote it, since its databases hold absolute paths.
const home = join(RECORDING_DIR, "home");
const stateDir = join(home, ".openclaw");
const here = ["--state-dir", stateDir];

/** Each file's hash and each folder, by its path. */
function contentsOf(root) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(root, path), entry.isFile() && createHash("sha256").update(readFileSync(path)).digest("hex")];
  });
  return Object.fromEntries(entries);
}

/** `state` is `killed` or `stopped`. */
export function setUpMove(state) {
  const original = contentsOf(join(RECORDING_DIR, state));
  let chartroom;

  const move = {
    original,
    contents: () => contentsOf(stateDir),
    changedFiles() {
      const now = move.contents();
      return Object.keys(original).filter((path) => now[path] !== original[path]);
    },
    /** Rejects unless the command exits with 0. */
    run: (...args) => chartroom.run([...args, ...here]),
    json: async (...args) => JSON.parse(await move.run(...args, "--json")),
    start: async () => void (move.gateway = await chartroom.gateway(move.world, here)),
  };

  beforeAll(async () => {
    rmSync(home, { recursive: true, force: true });
    cpSync(join(RECORDING_DIR, state), stateDir, { recursive: true, verbatimSymlinks: true });
    chartroom = createProgram([process.execPath, BIN], { home, logFile: join(RECORDING_DIR, "chartroom.log") });
    move.world = await startWorld(PATIENCE_MS);
    await move.world.resume(recording.past);
  });

  afterAll(async () => {
    await move.gateway?.kill();
    await move.world?.close();
  });

  return move;
}
