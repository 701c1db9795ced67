// Vitest's global set-up: OpenClaw's whole part. It leaves a recording, which is a folder with:
// - killed/ and stopped/: the state directory after `kill -9`, and after a further start and a clean stop.
// - recording.json: Telegram's messages until then, and what OpenClaw sent to the model when each chat went on.
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { API_KEY, CONFIG, GATEWAY_TOKEN } from "./config.ts";
import { HISTORY, NEXT } from "./history.ts";
import { assertOffline, createOpenClaw } from "./programs.ts";
import { CHATS, startWorld } from "./world.ts";

const PATIENCE_MS = 180_000;

async function record(dir) {
  const home = join(dir, "home");
  const stateDir = join(home, ".openclaw");
  for (const name of ["home", "killed", "stopped"]) rmSync(join(dir, name), { recursive: true, force: true });
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  writeFileSync(join(stateDir, "openclaw.json"), JSON.stringify(CONFIG, null, 2), { mode: 0o600 });
  const keep = (name) => cpSync(stateDir, join(dir, name), { recursive: true, verbatimSymlinks: true });

  const openclaw = createOpenClaw(home, join(dir, "openclaw.log"));
  await openclaw.run(["secrets", "store", "set", "GATEWAY_TOKEN", "--kind", "secret"], GATEWAY_TOKEN);
  await openclaw.run(["models", "auth", "paste-api-key", "--provider", "fake", "--agent", "main"], `${API_KEY}\n`);

  const world = await startWorld(PATIENCE_MS);
  let gateway;
  try {
    gateway = await openclaw.gateway(world);
    for (const step of HISTORY) {
      console.log(`OpenClaw: ${step.name}`);
      await step(world, openclaw);
    }
    // A command's round trip lets the last turn end, so that the kill interrupts none.
    const { jobs } = JSON.parse(await openclaw.run(["cron", "list", "--all", "--json"]));
    await gateway.kill();
    keep("killed");

    console.log("OpenClaw: a clean stop");
    gateway = await openclaw.gateway(world);
    await openclaw.run(["cron", "status"]);
    await gateway.kill("SIGTERM");
    keep("stopped");
    const past = world.past();
    const requests = world.model.requests.map(({ name, body }) => ({ name, body }));

    console.log("OpenClaw: each chat's next message");
    gateway = await openclaw.gateway(world);
    const next = {};
    for (const [name, text] of Object.entries(NEXT)) next[name] = (await world.say(CHATS[name], text)).requests[0].body;
    writeFileSync(join(dir, "recording.json"), JSON.stringify({ past, jobs, requests, next }, null, 1));
  } finally {
    await gateway?.kill();
    await world.close();
  }
}

export default async function setup({ provide }) {
  assertOffline();
  const kept = process.env.OPENCLAW_RECORDING;
  const dir = kept ? resolve(kept) : mkdtempSync(join(tmpdir(), "chartroom-openclaw-"));
  if (!existsSync(join(dir, "recording.json"))) await record(dir);
  provide("recording", dir);
  return () => kept || rmSync(dir, { recursive: true, force: true });
}
