import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:http2";
import { join } from "node:path";
import sharp from "sharp";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { createHold, newText, textOf } from "../support/fake-model.ts";
import { TOKEN, user } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";
import { connectChat } from "../support/server.ts";
import { unhealthy } from "./support/balancer.ts";
import { createPair, patiently } from "./support/processes.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1)));
afterAll(() => restate?.close());

const answered = (pair, chat, text) => {
  pair.telegram.dm(user(chat), text);
  return patiently(() => expect(pair.texts(chat)).toContain(`re: ${text}`));
};

/** Every row of the tables that a conversation leaves. */
function rowsIn(stateDir) {
  const { db } = new AgentStore(stateDir, "main", "read");
  const tables = ["sessions", "messages", "transcript", "journal", "outbox"];
  const rows = Object.fromEntries(tables.map((table) => [table, db.all(`SELECT * FROM ${table} ORDER BY 1`)]));
  db.close();
  return rows;
}

it("refuses a call that Restate has not signed", async () => {
  const { members } = await createPair(restate);
  const [{ start, cluster }] = members;
  await start();
  const client = connect(`http://127.0.0.1:${cluster.port}`);
  for (const path of ["/discover", `/invoke/${cluster.name}Partition/commit`]) {
    const [headers] = await once(client.request({ ":method": "POST", ":path": path }).end().resume(), "response");
    expect(headers[":status"]).toBe(401);
  }
  client.destroy();
});

it("says what is wrong when its key is not Restate's", async () => {
  const [{ install, alone, cluster }] = (await createPair(restate)).members;
  const identityKeys = ["publickeyv1_w7YHemBctH5Ck2nQRQ47iBBqhNHy4FV7t2Usbye2A6f"];
  install.writeConfig({ ...alone, cluster: { ...cluster, identityKeys } });
  const running = install.launch(["gateway", "--port", "0"]);
  await patiently(() => expect(running.stderr).toContain("cluster.identityKeys"));
});

it("is not ready before it has joined, stops at a signal, and answers what was written meanwhile", async () => {
  const port = await freePort();
  const token = "a-token-for-the-test";
  const { members, model } = await createPair(restate, { gateway: { port, auth: { token } } });
  const [{ install, cluster }] = members;
  const url = `http://127.0.0.1:${port}`;
  const statusOf = async (path) => (await fetch(url + path)).status;
  const waiting = async () => {
    const running = install.launch(["gateway"]);
    await patiently(() => expect(running.stderr).toContain("waiting for Restate"));
    expect([await statusOf("/healthz"), await statusOf("/readyz")]).toEqual([200, 503]);
    return running;
  };
  unhealthy.add(cluster.port);
  expect(await (await waiting()).kill("SIGTERM")).toBe(0);

  await waiting();
  const chat = await connectChat(url, { headers: { authorization: `Bearer ${token}` } });
  const sending = chat.call("chat.send", { message: "early" });
  unhealthy.clear();
  const { runId } = await sending;
  await patiently(() =>
    expect(chat.events("chat.fate")).toContainEqual(expect.objectContaining({ runId, fate: "answered" })),
  );
  expect([model.requests.length, await statusOf("/readyz")]).toEqual([1, 200]);
});

function writeOpenClawSessions({ stateDir }) {
  const folder = join(stateDir, "agents/main/sessions");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "sessions.json"), JSON.stringify({ "agent:main:main": { sessionId: "a", updatedAt: 1 } }));
}

it("imports none of OpenClaw's sessions into its copy, and says so", async () => {
  const [{ install, start }] = (await createPair(restate)).members;
  writeOpenClawSessions(install);
  const running = await start();
  await patiently(() => expect(running.stderr).toContain("sessions.json has sessions that are left out"));
  await running.kill("SIGTERM");
  expect((await install.run(["doctor", "--session-sqlite", "import"])).stdout).toContain("copy of a cluster's data");
  expect((await install.run(["doctor", "--fix"])).stdout).toContain("imported before the move");
  expect(rowsIn(install.stateDir).sessions).toEqual([]);
});

it("does not warn of OpenClaw's sessions that were imported before the move", async () => {
  const pair = await createPair(restate);
  const [{ install, alone, cluster, start }] = pair.members;
  writeOpenClawSessions(install);
  install.writeConfig(alone);
  await (await start()).kill("SIGTERM");
  install.writeConfig({ ...alone, cluster });
  expect(await install.json(["cluster", "import"])).toMatchObject({ sessions: 1 });
  const running = await start();
  await answered(pair, 1, "hello");
  expect(running.stderr).not.toContain("OpenClaw's sessions");
  expect(running.stderr).not.toContain("left out");
});

describe("a move from SQLite", () => {
  it("brings every row, the pairing, a block, the cursor and the run that was under way", async () => {
    const pair = await createPair(restate);
    const [first, second] = pair.members;
    const telegram = { botToken: TOKEN, apiRoot: pair.telegram.url, dmPolicy: "pairing", streaming: { mode: "off" } };
    first.install.writeConfig({ ...first.alone, channels: { telegram } });
    await first.start();
    pair.telegram.dm(user(1), "knock");
    await patiently(() => expect(pair.texts(1)).toHaveLength(1));
    const [, code] = /approve telegram (\w+)/.exec(pair.texts(1)[0]);
    await first.install.run(["pairing", "approve", "telegram", code]);
    await first.install.run(["block", "--channel", "telegram", "--sender", "9"]);
    await answered(pair, 1, "before");
    pair.model.script = () => createHold().promise;
    pair.telegram.dm(user(1), "during");
    await patiently(() => expect([pair.model.requests.length, pair.telegram.unconfirmed()]).toEqual([2, 0]));
    await first.process.kill();
    pair.model.script = pair.echo;
    const { transcript, outbox } = rowsIn(first.install.stateDir);

    for (const { install, alone, cluster } of pair.members)
      install.writeConfig({ ...alone, channels: { telegram }, cluster });
    expect((await first.install.run(["gateway"])).stderr).toContain("chartroom cluster import");
    const { sessions, keptIn } = await first.install.json(["cluster", "import"]);
    expect([sessions, rowsIn(keptIn).transcript]).toEqual([1, transcript]);

    await second.start();
    await patiently(() => expect(pair.texts(1)).toContain("re: during"));
    await answered(pair, 1, "after");
    expect(pair.texts(1).slice(1)).toEqual(["re: before", "re: during", "re: after"]);
    const { messages } = pair.model.requests.at(-1).body;
    expect(messages.slice(1).map(textOf)).toEqual(["before", "re: before", "during", "re: during", "after"]);
    expect((await second.install.json(["blocks"])).blocks).toMatchObject([{ senderId: "9" }]);
    await second.install.run(["sessions", "list"]);
    const copy = rowsIn(second.install.stateDir);
    expect([copy.transcript.slice(0, transcript.length), copy.outbox.slice(0, outbox.length)]).toEqual([
      transcript,
      outbox,
    ]);
    // The call that the kill cut off was never counted.
    await patiently(async () => expect((await second.install.json(["usage"])).by.sender).toMatchObject([{ calls: 3 }]));
  });

  it("brings a photo, which another gateway then shows to the model", async () => {
    const pair = await createPair(restate);
    const [first, second] = pair.members;
    const red = sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } });
    const photo = await red.png().toBuffer();
    first.install.writeConfig(first.alone);
    await first.start();
    pair.telegram.dm(user(1), "look", pair.telegram.photo(photo));
    await patiently(() => expect(pair.texts(1)).toHaveLength(1));
    await first.process.kill("SIGTERM");

    first.install.writeConfig({ ...first.alone, cluster: first.cluster });
    expect(await first.install.json(["cluster", "import"])).toMatchObject({ sessions: 1 });
    await second.start();
    await answered(pair, 1, "again");
    const { model, messages } = pair.model.requests.at(-1).body;
    const images = messages.flatMap(({ content }) => content).flatMap((part) => part.image_url?.url ?? []);
    expect([model, images]).toEqual([second.name, [`data:image/png;base64,${photo.toString("base64")}`]]);
  });

  it("brings a message that waits at the end of a long session, through a balancer that checks /healthz", async () => {
    const port = await freePort();
    const pair = await createPair(restate, { gateway: { port } });
    const [first, second] = pair.members;
    const { install, alone, cluster } = first;
    install.writeConfig({ ...alone, agents: { defaults: { ...alone.agents.defaults, maxConcurrent: 1 } } });
    await first.start();
    await answered(pair, 2, "before");
    pair.model.script = () => createHold().promise;
    pair.telegram.dm(user(1), "holding");
    pair.telegram.dm(user(2), "waiting");
    await patiently(() => expect([pair.model.requests.length, pair.telegram.unconfirmed()]).toEqual([2, 0]));
    await first.process.kill();
    pair.model.script = pair.echo;
    const { db } = new AgentStore(install.stateDir, "main");
    db.run(`WITH RECURSIVE earlier (number) AS (VALUES (-1) UNION ALL SELECT number - 1 FROM earlier LIMIT 3000)
            INSERT INTO messages (id, session_key, source, received_at, message, fate, timeline)
            SELECT number, session_key, source, received_at, message, fate, timeline
            FROM earlier, (SELECT * FROM messages ORDER BY id LIMIT 1)`);
    db.close();

    install.writeConfig({ ...alone, cluster });
    unhealthy.add(cluster.port);
    const importing = install.json(["cluster", "import"]);
    await patiently(async () => expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(200));
    unhealthy.clear();
    expect(await importing).toMatchObject({ sessions: 2 });
    await second.start();
    await patiently(() => expect(pair.texts(2)).toEqual(["re: before", "re: waiting"]));
  });

  it("is refused by a cluster that holds data, and leaves the gateway as it was", async () => {
    const pair = await createPair(restate);
    const [first, second] = pair.members;
    first.install.writeConfig(first.alone);
    await first.start();
    await answered(pair, 1, "alone");
    await first.process.kill("SIGTERM");
    await second.start();
    await answered(pair, 2, "together");
    const before = rowsIn(first.install.stateDir);

    first.install.writeConfig({ ...first.alone, cluster: first.cluster });
    expect((await first.install.run(["cluster", "import"])).stderr).toContain("holds data already");
    expect([rowsIn(first.install.stateDir), readdirSync(first.install.stateDir)]).toEqual([
      before,
      expect.not.arrayContaining(["importing", "cluster.json"]),
    ]);
  });

  it("can be undone from any gateway, but not by accident, and not with a part of the data", async () => {
    const pair = await createPair(restate, { gateway: { port: await freePort() } });
    const [{ install, alone, cluster, start }, other] = pair.members;
    await (await start()).kill("SIGTERM");
    await other.start();
    await answered(pair, 1, "together");
    await other.install.run(["block", "--channel", "telegram", "--sender", "9"]);
    expect((await install.run(["send", "--channel", "telegram", "--to", "1", "hi"])).stderr).toContain(
      "running gateway",
    );
    expect((await install.run(["cluster", "export"])).stderr).toContain("Stop them first");
    await other.process.kill("SIGTERM");

    install.writeConfig(alone);
    rmSync(join(install.stateDir, "cluster.json"));
    expect((await install.run(["gateway"])).stderr).toContain("chartroom cluster export");
    install.writeConfig({ ...alone, cluster });
    expect(await install.run(["cluster", "export"])).toMatchObject({ code: 0 });
    install.writeConfig(alone);
    await start();
    await answered(pair, 1, "alone");
    expect((await install.json(["blocks"])).blocks).toMatchObject([{ senderId: "9" }]);
    const { body } = pair.model.requests.at(-1);
    expect([body.messages.length, newText(body), pair.texts(1)]).toEqual([4, "alone", ["re: together", "re: alone"]]);
  });
});

it("backs up every session from a gateway that holds half of them, or is not running, and fills a new cluster", async () => {
  const settings = { gateway: { port: await freePort() } };
  const pair = await createPair(restate, settings);
  const [first, second] = pair.members;
  await pair.start();
  const chats = Array.from({ length: 12 }, (_, index) => index + 1);
  await Promise.all(chats.map((chat) => answered(pair, chat, "hello")));
  const sessionsInBackup = async (name) => {
    expect(await first.install.run(["backup", name])).toMatchObject({ code: 0 });
    return rowsIn(join(first.install.home, name)).sessions.length;
  };
  expect(await sessionsInBackup("running")).toBe(12);
  await first.process.kill("SIGTERM");
  await answered(pair, 13, "hello");
  await second.process.kill("SIGTERM");
  expect(await sessionsInBackup("stopped")).toBe(13);

  const next = await createPair(restate, settings);
  const [{ install, start }] = next.members;
  await install.run(["restore", join(first.install.home, "stopped")]);
  expect((await install.run(["gateway"])).stderr).toContain("cluster export --as-is");
  await install.run(["cluster", "export", "--as-is"]);
  expect(await install.json(["cluster", "import"])).toMatchObject({ sessions: 13 });
  await start();
  await patiently(async () => expect(await install.json(["why", "hello", "--limit", "20"])).toHaveLength(13));
});

it("answers `why` from what it has when Restate is down, and says so, but makes no backup", async () => {
  const pair = await createPair(restate, { gateway: { port: await freePort() } });
  const [{ install, alone, cluster, start }] = pair.members;
  const gateway = await start();
  await answered(pair, 1, "hello");
  await gateway.kill("SIGTERM");
  const nowhere = [`http://127.0.0.1:${await freePort()}`];
  install.writeConfig({ ...alone, cluster: { ...cluster, ingress: nowhere, admin: nowhere } });
  const { stdout, stderr } = await install.run(["why", "hello"]);
  expect([stdout, stderr]).toEqual([expect.stringContaining("answered"), expect.stringContaining("may be old")]);
  expect(await install.run(["backup", "copy"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Restate") });
});
