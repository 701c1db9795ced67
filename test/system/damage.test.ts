import { renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { agentDatabaseFile } from "../../storage/agent/store.ts";
import { sharedDatabaseFile } from "../../storage/shared/store.ts";
import { user } from "../support/fake-telegram.ts";
import { leavesOf, zeroPage } from "../support/pages.ts";
import { createEchoInstall, until } from "../support/process.ts";

const people = Array.from({ length: 30 }, (_, index) => user(100 + index));
const [ana] = people;
const TO_A_GUEST = "I cannot answer at the moment. Please try again later.";

async function allWrite(rig, text, senders = people) {
  const expected = rig.telegram.sent.length + senders.length;
  for (const person of senders) rig.telegram.dm(person, text);
  await until(() => rig.telegram.sent.length >= expected && rig.telegram.unconfirmed() === 0);
  return senders.map(({ id }) => rig.texts(id).at(-1));
}

it("a zeroed page fails its own chats, `why` and `status` say what to do, and that mends it", async () => {
  const rig = await createEchoInstall();
  const [file, backup] = [agentDatabaseFile(rig.stateDir, "main"), join(rig.home, "backup")];
  const first = await rig.gateway();
  await allWrite(rig, "before");
  await first.kill("SIGTERM");
  await rig.run(["backup", backup]);
  zeroPage(file, leavesOf(file, "sessions")[0]);

  const second = await rig.gateway();
  const replies = await allWrite(rig, "after");
  expect([...new Set(replies)]).toEqual([TO_A_GUEST, "re: after"]);
  expect(second.stderr.match(/is damaged/g)).toHaveLength(1);
  expect((await fetch(`${second.url}/readyz`)).status).toBe(503);
  const said = expect.stringContaining(`${file} is damaged. Stop the gateway and run chartroom restore`);
  expect(await rig.run(["status"])).toMatchObject({ code: 1, stdout: said });
  expect(await rig.json(["status"])).toMatchObject({ state: "degraded", storageFaults: [{ file, kind: "damaged" }] });

  const { sender, advice } = (await rig.json(["why", "after", "--limit", "30"])).find(
    ({ fate }) => fate === "set_aside",
  );
  expect(advice).toMatch(/^`chartroom status` .* have its sender write again afterwards\.$/);

  await second.kill();
  expect(await rig.run(["status"])).toMatchObject({ code: 3, stdout: said });
  await rig.run(["restore", backup, "--force"]);
  await rig.gateway();
  expect(await allWrite(rig, "mended", [user(Number(sender.id))])).toEqual(["re: mended"]);
  expect(await rig.json(["status"])).toMatchObject({ state: "healthy", storageFaults: [] });
});

it("with only an idle agent's database left to open, Telegram is still polled and `status` still answers", async () => {
  const agents = { defaults: { model: "fake/echo" }, entries: { main: { default: true }, other: {} } };
  const rig = await createEchoInstall({ agents, guests: { showDetails: true } });
  await (await rig.gateway()).kill("SIGTERM");
  const files = [sharedDatabaseFile(rig.stateDir), agentDatabaseFile(rig.stateDir, "main")];
  for (const file of files) zeroPage(file, { number: 1 });
  const storageFaults = files.map((file) => ({ file, kind: "damaged" }));
  expect(await rig.json(["status"])).toMatchObject({ state: "stopped", storageFaults });

  await rig.gateway();
  for (const person of people.slice(0, 2))
    expect(await allWrite(rig, "hello", [person])).toEqual([expect.stringContaining("is damaged")]);
  const unstoredMessages = join(rig.stateDir, "unstored-messages.jsonl");
  expect(await rig.json(["status"])).toMatchObject({ state: "degraded", storageFaults, unstoredMessages });
});

it.each(["", "-wal"])("after `rm` of a database%s and the lock, the advice of `status` loses nothing", async (side) => {
  const rig = await createEchoInstall();
  const file = agentDatabaseFile(rig.stateDir, "main");
  const gateway = await rig.gateway();
  await allWrite(rig, "before", [ana]);
  await until(async () => (await rig.json(["why"]))[0].fate === "answered");
  for (const lost of [file + side, join(rig.stateDir, "gateway.lock")]) rmSync(lost);

  const refused = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await rig.run(["backup", join(rig.home, "backup")])).toMatchObject(refused("was deleted"));
  expect(await rig.run(["gateway", "--port", "0"])).toMatchObject(refused("Another gateway"));
  rig.telegram.dm(ana, "during");
  await until(() => gateway.stderr.includes("Cannot write"));
  const { code, stdout } = await rig.run(["status"]);
  expect([code, stdout, rig.telegram.unconfirmed()]).toEqual([
    1,
    expect.stringContaining(`${file + side} was deleted`),
    1,
  ]);

  await gateway.kill();
  for (const stale of ["-wal", "-shm"]) rmSync(file + stale, { force: true });
  renameSync(join(dirname(file), /rename (\S+) to/.exec(stdout)[1]), file);
  await rig.gateway();
  await until(() => rig.texts(ana.id).length >= 2);
  expect(await rig.json(["why"])).toMatchObject([{ text: "before" }, { text: "during" }]);
});
