import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { agentDatabaseFile } from "../../storage/agent/store.ts";
import { sharedDatabaseFile } from "../../storage/shared/store.ts";
import { Sqlite } from "../../storage/sqlite.ts";
import { user } from "../support/fake-telegram.ts";
import { createEchoInstall, until } from "../support/process.ts";

const [ana, raj] = [user(7), user(8)];
const statusOf = async ({ url }, path) => (await fetch(url + path)).status;

const UNSHARE = ["--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0;

/** Puts the state directory on a disk of 4 MB, which only this install's processes see. */
async function mountSmallDisk({ stateDir, wrapper }) {
  mkdirSync(stateDir);
  const mount = 'mount -t tmpfs -o size=4m,mode=700 tmpfs "$0" && echo mounted && exec cat';
  const holder = spawn("unshare", [...UNSHARE, "sh", "-c", mount, stateDir]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, "data");
  const enter = [`--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"];
  wrapper.push("nsenter", ...enter);
  const shell = (script) => execFileSync("nsenter", [...enter, "sh", "-c", script, join(stateDir, "filler")]);
  return { fill: () => shell('! cat /dev/zero 2>/dev/null >>"$0"'), free: () => shell('rm "$0"') };
}

describe.skipIf(!canMount)("on a full disk", () => {
  it("nothing is acknowledged or sent, `why` still answers, and all goes on when there is room", async () => {
    const rig = await createEchoInstall();
    const disk = await mountSmallDisk(rig);
    const gateway = await rig.gateway();
    const hold = await rig.holdTurn(ana, "before");

    disk.fill();
    hold.release("re: before");
    for (const text of ["during", "and during"]) rig.telegram.dm(ana, text);
    await until(() => gateway.stderr.includes("database or disk is full"));
    expect([await statusOf(gateway, "/healthz"), await statusOf(gateway, "/readyz")]).toEqual([200, 503]);
    expect(await rig.json(["why"])).toMatchObject([{ text: "before", fate: "running" }]);
    expect([rig.telegram.unconfirmed(), rig.texts(ana.id)]).toEqual([2, []]);

    disk.free();
    await until(() => rig.texts(ana.id).length >= 3);
    expect(rig.texts(ana.id)).toEqual(["re: before", "re: during", "re: and during"]);
    expect([rig.model.requests.length, await statusOf(gateway, "/readyz")]).toEqual([3, 200]);
  });

  it.each(["SIGKILL", "SIGTERM"])("%s loses nothing, and a start says what is wrong", async (signal) => {
    const rig = await createEchoInstall();
    const disk = await mountSmallDisk(rig);
    const gateway = await rig.gateway();
    const hold = await rig.holdTurn(ana, "before");
    disk.fill();
    hold.release("never stored");
    rig.telegram.dm(ana, "during");
    await until(() => gateway.stderr.includes("database or disk is full"));
    await gateway.kill(signal);

    disk.fill();
    const refused = rig.launch(["gateway", "--port", "0"]);
    await until(() => /disk is full|no space left/.test(refused.stderr));
    expect(refused.stderr).toContain(rig.stateDir);
    await refused.kill();

    disk.free();
    await rig.gateway();
    await until(() => rig.texts(ana.id).length >= 2);
    expect(rig.texts(ana.id)).toEqual(["re: before", "re: during"]);
  });
});

it.skipIf(process.platform !== "linux")("a gateway whose output cannot be written goes on answering", async () => {
  const rig = await createEchoInstall({ logging: { level: "debug" } });
  rig.wrapper.push("sh", "-c", 'exec "$@" >/dev/full 2>&1', "sh");
  const gateway = rig.launch(["gateway", "--port", "0"]);
  rig.telegram.fail("sendMessage", { status: 500 });
  for (const text of ["a", "b"]) rig.telegram.dm(ana, text);
  await until(() => rig.texts(ana.id).length >= 2 || gateway.child.exitCode !== null);
  expect([rig.texts(ana.id), gateway.child.exitCode]).toEqual([["re: a", "re: b"], null]);
});

it("while another process holds the write locks for 10 s, health answers within a second and nothing is lost", async () => {
  const rig = await createEchoInstall();
  const gateway = await rig.gateway();
  const hold = await rig.holdTurn(ana, "before");
  const others = [agentDatabaseFile(rig.stateDir, "main"), sharedDatabaseFile(rig.stateDir)].map((file) =>
    new Sqlite(file).exec("BEGIN IMMEDIATE"),
  );
  hold.release("re: before");
  rig.telegram.dm(ana, "during");

  for (const endsAt = Date.now() + 10_000; Date.now() < endsAt; await sleep(250)) {
    const health = await fetch(`${gateway.url}/healthz`, { signal: AbortSignal.timeout(1000) });
    expect(health.status).toBe(200);
  }
  expect([await statusOf(gateway, "/readyz"), rig.telegram.unconfirmed(), rig.texts(ana.id)]).toEqual([503, 1, []]);
  for (const db of others) db.close();
  await until(() => rig.texts(ana.id).length >= 2);
  expect([rig.texts(ana.id), rig.model.requests.length]).toEqual([["re: before", "re: during"], 2]);
});

it("a session whose snapshot is corrupt is rebuilt, and the others never notice", async () => {
  const rig = await createEchoInstall();
  const first = await rig.gateway();
  for (const person of [ana, raj]) {
    await rig.holdTurn(person, "open");
    rig.telegram.dm(person, "waiting");
  }
  await until(() => rig.telegram.unconfirmed() === 0);
  await first.kill();
  const [damaged, whole] = [ana, raj].map(({ id }) => `agent:main:telegram:direct:${id}`);
  const db = new Sqlite(agentDatabaseFile(rig.stateDir, "main"));
  db.prepare("UPDATE sessions SET snapshot = substr(snapshot, 1, 40) WHERE key = ?").run(damaged);
  db.close();
  expect(await rig.run(["replay", damaged])).toMatchObject({ code: 1, stderr: expect.stringContaining("damaged") });

  const second = await rig.gateway();
  await until(() => rig.telegram.sent.length >= 4);
  for (const { id } of [ana, raj]) expect(rig.texts(id)).toEqual(["re: open", "re: waiting"]);
  expect([second.stderr.includes(damaged), second.stderr.includes(whole)]).toEqual([true, false]);
  const rebuilt = async (key) => (await rig.json(["replay", key])).steps.some(({ event }) => event.type === "rebuilt");
  expect([await rebuilt(damaged), await rebuilt(whole)]).toEqual([true, false]);
});
