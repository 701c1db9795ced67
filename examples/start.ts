import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createGateway } from "chartroom";
import { createScriptedModel, createTestChannel, createVirtualClock } from "chartroom/testing";
import { onTestFinished } from "vitest";

/** Runs a real config file for one test, with stand-ins for Telegram, the model and time. */
export async function startExample(configFile: URL, env: Record<string, string> = {}) {
  const home = mkdtempSync(join(tmpdir(), "chartroom-example-"));
  const [telegram, model, clock] = [createTestChannel("telegram"), createScriptedModel(), createVirtualClock()];
  const gateway = await createGateway({
    configFile: fileURLToPath(configFile),
    stateDir: join(home, "state"),
    env: { HOME: home, ...env },
    port: false,
    channels: [telegram.definition],
    runtime: { candidates: () => [model] },
    clock,
    logTo: { write() {} },
  });
  onTestFinished(async () => {
    // A stop waits a few seconds for unfinished runs, and here they pass only when told to.
    await Promise.all([gateway.stop(), clock.advance(10_000)]);
    rmSync(home, { recursive: true });
  });
  return { gateway, telegram, model, clock, home };
}
