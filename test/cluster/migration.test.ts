import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { Restate } from "../../src/cluster/restate.ts";
import { loadInstallation } from "../../src/installation.ts";
import { silentLog } from "../../src/log.ts";
import { importIntoCluster } from "../../src/migration/import.ts";
import { migrateCluster } from "../../src/migration/migrate.ts";
import { updateMembership } from "../../storage/replica/membership.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { CHATS } from "../released/cluster-scene.mjs";
import { textOf } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";
import { loadFormat1, rowsIn, unfinishedOf, unpackFormat1 } from "./support/format-1.ts";
import { createPair, patiently } from "./support/processes.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1)));
afterAll(() => restate?.close());
afterEach(() => vi.restoreAllMocks());

/** Two installs with the old gateways' config. The first has an old gateway's state directory, and the second none. */
async function upgraded() {
  const fixture = unpackFormat1();
  const pair = await createPair(restate, { gateway: { port: await freePort() } });
  const old = JSON.parse(readFileSync(join(fixture.stateDir, "chartroom.json5"), "utf8"));
  for (const { install, alone, cluster } of pair.members) {
    const telegram = { ...old.channels.telegram, apiRoot: pair.telegram.url };
    const agents = { ...old.agents, defaults: alone.agents.defaults };
    const messages = { ...old.messages, inbound: { debounceMs: 0 } };
    install.writeConfig({
      ...old,
      gateway: alone.gateway,
      models: alone.models,
      channels: { telegram },
      agents,
      messages,
      cluster,
    });
  }
  cpSync(fixture.stateDir, pair.members[0].install.stateDir, { recursive: true });
  return { pair, fixture, expected: rowsIn(fixture.stateDir) };
}

async function oldCluster() {
  const made = await upgraded();
  await loadFormat1(restate, made.pair.members[0].cluster, made.fixture);
  return made;
}

/** Runs a command in this process, which breaks off after so many calls to Restate. Returns whether it got to its end. */
async function breakingOff(command, { configFile, stateDir }, calls) {
  const spies = ["call", "admin"].map((method) => {
    const original = Restate.prototype[method];
    return vi.spyOn(Restate.prototype, method).mockImplementation(async function (...args) {
      if (calls < 0) throw new Error("broken off");
      const answer = await original.apply(this, args);
      if (--calls < 0) throw new Error("broken off");
      return answer;
    });
  });
  const installation = await loadInstallation({ configFlag: configFile, stateDirFlag: stateDir, env: {} });
  try {
    await command({ ...installation, log: silentLog });
    return true;
  } catch (error) {
    if (!error.message.includes("broken off")) throw error;
    return false;
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

async function exportedBy({ install }) {
  expect(await install.run(["cluster", "export"])).toMatchObject({ code: 0 });
  return rowsIn(install.stateDir);
}

it("refuses to start on format 1, and after the migration finishes all that the old gateways left", async () => {
  const { pair, fixture, expected } = await oldCluster();
  const [first, second] = pair.members;
  const { name } = first.cluster;
  const refusal = await first.install.run(["gateway"]);
  expect([refusal.code, refusal.stderr]).toEqual([1, expect.stringContaining("chartroom cluster migrate")]);
  expect(await unfinishedOf(restate, name)).toHaveLength(fixture.invocations.length);
  expect(rowsIn(first.install.stateDir)).toEqual(expected);

  const { sessions, keptIn } = await first.install.json(["cluster", "migrate"]);
  expect([sessions, existsSync(keptIn)]).toEqual([Object.keys(CHATS).length, true]);
  const left = `SELECT key FROM state WHERE service_name IN ('${name}Session', '${name}Hub') ORDER BY key`;
  expect(await restate.query(left)).toEqual([{ key: "identity" }, { key: "roster" }]);

  for (const chat of [CHATS.running, CHATS.unsent, CHATS.debouncing]) pair.telegram.earlierDm(user(chat));
  await pair.start();
  await patiently(() =>
    expect([CHATS.running, CHATS.unsent, CHATS.debouncing].map(pair.texts)).toEqual([
      ["re: think hard", "re: and then this"],
      ["re: anyone there?"],
      ["re: about the trip"],
    ]),
  );

  await first.process.kill("SIGTERM");
  const chat = await second.chat();
  const requestOf = async (sessionKey) => {
    const { runId } = await chat.call("chat.send", { sessionKey, message: "again" });
    await patiently(() =>
      expect(chat.events("chat.fate")).toContainEqual(expect.objectContaining({ runId, fate: "answered" })),
    );
    return pair.model.requests.at(-1).body.messages;
  };
  expect((await requestOf(`agent:main:telegram:direct:${CHATS.talked}`)).map(textOf)).toContain('it\'s "café" № 1 🙂');
  expect(JSON.stringify(await requestOf(`agent:main:telegram:direct:${CHATS.photo}`))).toContain(fixture.seen.photo);
  expect((await requestOf(`agent:support:telegram:direct:${CHATS.support}`)).map(textOf)).toContain("my order is late");
});

it(
  "carries every row over, wherever the migration breaks off, and lets no gateway start in between",
  { timeout: 240_000 },
  async () => {
    const { pair, expected } = await oldCluster();
    const [first, second] = pair.members;
    const killed = first.install.launch(["cluster", "migrate"]);
    await patiently(() => expect(killed.stderr).toContain("copied"));
    await killed.kill();
    expect((await second.install.run(["gateway"])).stderr).toContain("chartroom cluster migrate");

    let calls = 0;
    while (!(await breakingOff(migrateCluster, first.install, calls))) calls += 2;
    expect(calls).toBeGreaterThan(30);
    expect(await first.install.run(["cluster", "migrate"])).toMatchObject({ code: 0 });
    // One had the old copy, and the other nothing.
    for (const member of pair.members) expect(await exportedBy(member)).toEqual(expected);
  },
);

it("keeps an old copy of another cluster, and drops from its own what the cluster does not have", async () => {
  const { pair, fixture, expected } = await oldCluster();
  const [first, second] = pair.members;
  const { db } = new SharedStore(first.install.stateDir);
  db.run(
    "INSERT INTO paired_senders SELECT channel, account_id, 'since revoked', approved_at, NULL FROM paired_senders LIMIT 1",
  );
  db.close();
  expect(rowsIn(first.install.stateDir)).not.toEqual(expected);
  await first.install.run(["cluster", "migrate"]);
  expect(await exportedBy(first)).toEqual(expected);

  cpSync(fixture.stateDir, second.install.stateDir, { recursive: true });
  updateMembership(second.install.stateDir, { clusterId: "another" });
  expect((await second.install.run(["gateway"])).stderr).toContain("a copy of another cluster");
  expect(rowsIn(second.install.stateDir)).toEqual(expected);
});

it("imports every row, wherever the import breaks off", async () => {
  const { pair, expected } = await upgraded();
  const [first, second] = pair.members;
  await first.install.run(["cluster", "export", "--as-is"]);
  const { db, imported } = new SharedStore(first.install.stateDir);
  imported.set("sender", "digest", "own");
  db.close();
  expected.shared.legacy_shared = [{ kind: "sender", digest: "digest", note: '"own"' }];
  let calls = 0;
  while (!(await breakingOff(importIntoCluster, first.install, calls))) calls += 2;
  expect(calls).toBeGreaterThan(20);
  expect(await exportedBy(second)).toEqual(expected);
});

it("refuses a newer format", async () => {
  const [{ install, start, cluster }] = (await createPair(restate)).members;
  await (await start()).kill("SIGKILL");
  await restate.endWorkOf(cluster.name);
  const identity = [...Buffer.from(JSON.stringify({ format: 3 }))];
  const body = JSON.stringify({ object_key: "hub", new_state: { identity } });
  await fetch(`${cluster.admin[0]}/services/${cluster.name}Hub/state`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  await patiently(async () =>
    expect(JSON.stringify(await restate.query("SELECT value_utf8 FROM state"))).toContain('format\\":3'),
  );
  expect((await install.run(["gateway"])).stderr).toContain("format 3, and not 2. Upgrade Chartroom.");
});
