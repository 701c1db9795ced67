import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { GATEWAY_TOKEN } from "../../rig/config.ts";
import { now, waitFor } from "../../rig/figures.ts";
import { createTarget } from "../../rig/target.ts";

/** One gateway of a cluster, not yet started. */
export function createMember(name, home, config) {
  const [configFile, stateDir] = [join(home, "config.json"), join(home, "state")];
  writeFileSync(configFile, JSON.stringify(config), { mode: 0o600 });
  const target = createTarget("chartroom", { home, configFile, stateDir });

  /** Resolves with the body of a 200, and otherwise with nothing. */
  async function get(path) {
    const request = { headers: { authorization: `Bearer ${GATEWAY_TOKEN}` }, signal: AbortSignal.timeout(5000) };
    try {
      const response = await fetch(target.url() + path, request);
      const body = await response.text();
      return response.ok ? body : undefined;
    } catch {
      if (target.hasEnded()) throw new Error(`${name} has ended. BENCH_LOG=1 shows its log.`);
      return undefined;
    }
  }

  return {
    ...target,
    name,
    stateDir,
    endpointPort: config.cluster.port,

    /** Resolves with when `/readyz` first said 200. */
    ready: () =>
      waitFor(`${name} to be ready`, async () => (await get("/readyz")) !== undefined && now(), 3_600_000, 25),

    async telegramState() {
      const { channels = [] } = JSON.parse((await get("/api/status")) ?? "{}");
      return channels.find(({ channel }) => channel === "telegram")?.state;
    },

    /** Runs a `chartroom` command on this gateway's state directory, and times it. */
    async command(...words) {
      const args = [resolve("dist/cli.js"), ...words, "--json", "--config", configFile, "--state-dir", stateDir];
      const startedAt = now();
      const { stdout } = await promisify(execFile)(process.execPath, args, {
        env: { PATH: process.env.PATH, HOME: home },
      });
      return { seconds: (now() - startedAt) / 1000, result: JSON.parse(stdout) };
    },
  };
}
