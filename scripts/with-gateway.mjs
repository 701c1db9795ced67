import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs `use` against the built gateway, which has the demo model and a state directory of its own. */
export async function withGateway(use) {
  const stateDir = mkdtempSync(join(tmpdir(), "chartroom-"));
  const gateway = spawn(process.execPath, [process.env.CHARTROOM_BIN ?? "dist/cli.js", "gateway", "--port", "0"], {
    env: { HOME: stateDir, CHARTROOM_STATE_DIR: stateDir },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(gateway, "close");
  try {
    const printed = await Promise.race([once(gateway.stdout, "data"), ended]);
    const [, url, token] = /(http:\S+)\/#token=(\S+)/.exec(printed) ?? [];
    if (!url) throw new Error("The gateway did not start.");
    return await use({ url, token, stateDir });
  } finally {
    gateway.kill("SIGKILL");
    await ended;
    rmSync(stateDir, { recursive: true });
  }
}
