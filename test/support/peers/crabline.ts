import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";

const installed = (path) => fileURLToPath(new URL(`../../../.ci/${path}`, import.meta.url));
const NODE = installed("cache/node24/bin/node");
const BIN = installed("crabline/node_modules/.bin/crabline");

export const NO_FAULTS = {
  reconnect: "Crabline cannot be told to break a connection",
  rateLimit: "Crabline cannot be told to limit a send",
  permanentError: "Crabline cannot be told to refuse a send",
};
export const NO_REDELIVERY = { redelivery: "Crabline gives every message a new ID" };

/**
 * Crabline's server for one platform (`telegram`, `discord`, `slack`, `signal` or `whatsapp`), on loopback until the
 * test ends. `manifest` holds its endpoints and credentials, as Crabline's README lists them.
 */
export async function startCrabline(platform, flags = []) {
  if (!existsSync(NODE) || !existsSync(BIN)) throw new Error("Crabline is not installed: run .ci/tools");
  const home = mkdtempSync(join(tmpdir(), "chartroom-crabline-"));
  const [ready, recorder] = [join(home, "ready.json"), join(home, "recorder.jsonl")];
  const args = [BIN, "serve", platform, "--host", "127.0.0.1", "--ready-file", ready, "--recorder", recorder, ...flags];
  const child = spawn(NODE, args, { cwd: home, env: { HOME: home }, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close");
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));

  async function close() {
    // SIGKILL can leave a lock, named after the recorder's inode, that holds up the next Crabline for 30 s.
    child.kill("SIGTERM");
    await ended;
    rmSync(home, { recursive: true, force: true });
  }
  onTestFinished(close);

  await vi.waitUntil(() => existsSync(ready) || child.exitCode !== null, { timeout: 60_000, interval: 20 });
  if (child.exitCode !== null) throw new Error(`Crabline did not start:\n${stderr}`);
  const manifest = JSON.parse(readFileSync(ready, "utf8"));

  return {
    manifest,
    close,

    /** Has a user write to the bot. Returns Crabline's answer. */
    async inject(message) {
      const response = await fetch(manifest.endpoints.adminInboundUrl, {
        method: "POST",
        headers: { "content-type": "application/json", "x-crabline-admin-token": manifest.adminToken },
        body: JSON.stringify(message),
      });
      if (!response.ok) throw new Error(`Crabline refused the message: ${await response.text()}`);
      return response.json();
    },

    /** Every request that Crabline has recorded so far. */
    recorded() {
      const lines = existsSync(recorder) ? readFileSync(recorder, "utf8").split("\n") : [];
      return lines.slice(0, -1).map((line) => JSON.parse(line));
    },
  };
}
