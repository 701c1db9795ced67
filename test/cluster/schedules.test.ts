import { rmSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { ChannelRegistry } from "../../channels/registry.ts";
import { ModelError } from "../../src/agent/models/model.ts";
import { Restate } from "../../src/cluster/restate.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { removeJob } from "../../src/decisions/jobs.ts";
import { silentLog } from "../../src/log.ts";
import { exportFromCluster } from "../../src/migration/export.ts";
import { importIntoCluster } from "../../src/migration/import.ts";
import { addJob, disableJob, enableJob } from "../../src/schedules/jobs.ts";
import { deploy, eventually } from "../hosts/deployment.ts";
import { freePort } from "../support/ports.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { balanced, numbered, senderOf, useCluster } from "./support/members.ts";

const { restate, start } = useCluster();
const CONFIG = {
  session: { dmScope: "per-peer" },
  commands: { ownerAllowFrom: ["test:boss"] },
  agents: { defaults: { maxConcurrent: 16 } },
};
const DAY_MS = 86_400_000;

const at = (ms = 0) => ({ kind: "at", at: Date.now() + ms });
const every = (everyMs) => ({ kind: "every", everyMs, anchor: Date.now() });
const storeOf = ({ gateway }) => gateway.stores.agent("main");
const ask = ({ gateway }, { sessionKey, id }, decide) => gateway.host.writer.request(sessionKey, decide, { id });
const listedBy = (member) => member.gateway.host.reader.read(["jobs:main"], () => storeOf(member).jobs.list());
const callsFor = (d, { sessionKey }) => d.model.requests.filter(({ cacheKey }) => cacheKey === sessionKey);

/** It answers to the chat that has its ID. */
function add({ gateway }, id, schedule, sessionKey = `agent:main:cron:${id}`) {
  const delivery = { channel: "test", accountId: "default", to: id };
  const job = { id, kind: "job", name: id, message: "Write the report.", delivery, schedule };
  return gateway.host.writer.request(sessionKey, addJob, job);
}

function sessionIn({ gateway }, partition, name) {
  for (let nth = 0; ; nth++)
    if (gateway.host.replica.partitionOf(`agent:main:${name}${nth}`) === partition) return `agent:main:${name}${nth}`;
}

const TURNS = `SELECT prompt ->> '$.trigger.dueAt' AS dueAt, fate FROM messages
               WHERE prompt ->> '$.trigger.jobId' = ? ORDER BY id`;
const turnsOf = (member, { id, sessionKey }) =>
  member.gateway.host.reader.read([sessionKey], () => storeOf(member).db.all(TURNS, id));

/** Calls `before` ahead of each call to a partition, and `after` ahead of its answer. */
function intercept({ before, after }) {
  const { partition } = Restate.prototype;
  vi.spyOn(Restate.prototype, "partition").mockImplementation(async function (...args) {
    const call = { from: this, partition: args[0], text: `${args[1]} ${JSON.stringify(args[2])}` };
    await before?.(call);
    const answer = await partition.apply(this, args);
    await after?.(call);
    return answer;
  });
}

it("starts one turn for a job, wherever in its run the holder dies, on a gateway that never saw its session", async () => {
  const d = await start(CONFIG, { unread: true });
  await balanced(d);
  const [holder, other] = d.members;
  // All that is asked of the first partition waits behind its stall, and "ended" has to note its post in its chat's session.
  const isOfChat = (partition) => partition === holder.gateway.host.replica.partitionOf("agent:main:direct:ended");
  const [first, second, third, fourth] = numbered(holder.gateway).toSorted((a, b) => isOfChat(a) - isOfChat(b));
  d.model.script = () => "done";
  const stalls = [];
  function stallAt(moment, { from, text }) {
    const stall = stalls.find((one) => one.moment === moment && one.pattern.test(text));
    if (!stall || from !== holder.gateway?.host.restate) return undefined;
    stall.isReached = true;
    return new Promise(() => {});
  }
  intercept({ before: (call) => stallAt("sent", call), after: (call) => stallAt("answered", call) });
  async function addStalling(id, partition, moment, pattern) {
    const stall = { moment, pattern };
    stalls.push(stall);
    const job = await add(other, id, at(), sessionIn(holder, partition, id));
    await eventually(() => expect(stall.isReached).toBe(true));
    return job;
  }

  const later = await add(other, "later", at(DAY_MS), sessionIn(holder, first, "later"));
  expect([await listedBy(holder), await listedBy(other)]).toEqual([[later], [later]]);
  d.model.queue(() => Promise.reject(new ModelError("invalid", "refused")));
  const alerted = await addStalling("alerted", first, "sent", /^ask .*endRun.*alerted/);
  await eventually(() => expect(d.channel.texts("boss")).toHaveLength(1));
  const ended = await addStalling("ended", second, "sent", /^ask .*endRun.*ended/);
  d.model.hold();
  const running = await add(other, "running", at(), sessionIn(holder, third, "running"));
  await eventually(() => expect(callsFor(d, running)).toHaveLength(1));
  const unstored = await addStalling("unstored", third, "sent", /^commit .*unstored fell due/);
  const stored = await addStalling("stored", fourth, "answered", /^commit .* stored fell due/);
  const jobs = [alerted, ended, running, unstored, stored];
  expect(jobs.map((job) => callsFor(d, job).length)).toEqual([1, 1, 1, 0, 0]);
  expect(jobs.filter(({ sessionKey }) => storeOf(other).sessions.get(sessionKey))).toEqual([]);

  await d.crash(holder);
  await eventually(async () =>
    expect(await listedBy(other)).toMatchObject([later, { id: "alerted", failures: 1, last: { fate: "failed" } }]),
  );
  expect(await Promise.all(jobs.map((job) => turnsOf(other, job)))).toEqual(
    jobs.map((job) => [{ dueAt: job.nextAt, fate: job === alerted ? "failed" : "answered" }]),
  );
  expect(jobs.map((job) => callsFor(d, job).length)).toEqual([1, 1, 2, 1, 1]);
  expect(jobs.map(({ id }) => d.channel.texts(id))).toEqual([[], ["done"], ["done"], ["done"], ["done"]]);
  const alerts = await other.gateway.host.reader.read(["outbox:main"], () =>
    storeOf(other).db.all("SELECT id FROM outbox WHERE session_key IS NULL"),
  );
  // Once by each gateway, though the second reviews its jobs for each partition that it takes.
  expect(d.logs.filter(({ job }) => job === "alerted")).toHaveLength(2);
  expect([alerts.length, d.channel.texts("boss")]).toEqual([1, [expect.stringContaining("alerted did not succeed")]]);
});

it("runs each beat and repeat once while gateways come and go, and drops a heartbeat that the config has lost", async () => {
  const config = { ...CONFIG, agents: { defaults: { maxConcurrent: 16, heartbeat: { every: "1s" } } } };
  const d = await start(config, { unread: true });
  await balanced(d);
  const [first, second] = d.members;
  d.model.script = () => "done";
  await Promise.all(
    d.members.map((one, nth) => add(first, `job${nth}`, every(1000), sessionIn(one, numbered(one.gateway)[0], "job"))),
  );
  await eventually(async () => expect(await listedBy(second)).toHaveLength(3));
  const jobs = await listedBy(second);
  async function eachRunsAgain() {
    const before = jobs.map((job) => callsFor(d, job).length);
    await eventually(() => expect(jobs.filter((job, nth) => callsFor(d, job).length === before[nth])).toEqual([]));
  }
  await eachRunsAgain();
  // One hands all over as it stops, and the other hands half back.
  await first.gateway.stop();
  first.gateway = undefined;
  await eachRunsAgain();
  await d.start(first);
  await balanced(d);
  await eachRunsAgain();

  await Promise.all(jobs.map((job) => ask(first, job, disableJob)));
  await eventually(async () => expect((await listedBy(first)).filter(({ running }) => running)).toEqual([]));
  for (const job of jobs) {
    const turns = await turnsOf(first, job);
    expect(turns).toEqual([...new Set(turns.map(({ dueAt }) => dueAt))].map((dueAt) => ({ dueAt, fate: "answered" })));
    expect(d.channel.texts(job.kind === "heartbeat" ? "boss" : job.id)).toHaveLength(turns.length);
  }

  await Promise.all(d.members.map(d.crash));
  config.agents = CONFIG.agents;
  rmSync(first.stateDir, { recursive: true });
  await d.start(first);
  await eventually(async () => expect((await listedBy(first)).map(({ id }) => id)).toEqual(["job0", "job1"]));
});

it("makes no call of its own for the jobs of a first turn, and lists jobs that keep changing", async () => {
  const d = await start(CONFIG, { unread: true });
  await balanced(d);
  const [holder, other] = d.members;
  const from = senderOf(holder);
  const partition = holder.gateway.host.replica.partitionOf(`agent:main:direct:${from}`);
  const reads = [];
  let meanwhile;
  intercept({
    async before(call) {
      if (call.partition !== partition || !call.text.startsWith("read ")) return;
      if (call.from === holder.gateway.host.restate) reads.push(call.text);
      else if (!call.text.includes('"0/')) await meanwhile?.();
    },
  });
  await d.dm("hello", { from });
  await eventually(() => expect(d.channel.texts()).toEqual(["re: hello"]));
  expect(reads.filter((text) => text.includes("jobs:"))).toEqual([expect.stringContaining(`direct:${from}`)]);

  const sessionKey = sessionIn(holder, partition, "many");
  const jobs = await Promise.all(
    Array.from({ length: 20 }, (_, nth) => add(holder, `job${nth}`, at(DAY_MS), sessionKey)),
  );
  // Each time, a page is newer than the head that named it.
  let changes = 0;
  meanwhile = () => changes < 10 && ask(holder, jobs[0], changes++ % 2 ? enableJob : disableJob);
  expect(await listedBy(other)).toHaveLength(20);
  expect(changes).toBe(1);
  meanwhile = undefined;
  await ask(other, jobs[1], removeJob);
  expect(await listedBy(other)).toEqual(storeOf(holder).jobs.list());

  // The hourly sweep drops the copies of other gateways' scopes, but not one that is being shown.
  const stop = other.gateway.host.reader.follow("jobs:main");
  const forget = vi.spyOn(other.gateway.host.replica, "forget");
  await other.gateway.host.reader.read("own", () => {});
  stop();
  expect(forget.mock.calls.filter(([scope]) => scope.startsWith("jobs:"))).toEqual([]);
});

it("takes jobs into a cluster and out again, with a run that is under way", async () => {
  const [cluster] = await clusterBlocks(restate, 1);
  const d = await deploy([undefined], CONFIG);
  const [member] = d.members;
  const { config } = parseConfig(
    { cluster, gateway: { port: await freePort() } },
    { channels: new ChannelRegistry([]) },
  );
  const options = { config, stateDir: member.stateDir, env: {}, channels: [], log: silentLog };
  const waiting = await Promise.all(Array.from({ length: 20 }, (_, nth) => add(member, `job${nth}`, every(DAY_MS))));
  d.model.script = () => "done";

  for (const [id, move, next] of [
    ["imported", importIntoCluster, cluster],
    ["exported", exportFromCluster, undefined],
  ]) {
    d.model.hold();
    const running = await add(member, id, at());
    await eventually(() => expect(callsFor(d, running)).toHaveLength(1));
    member.gateway.scheduler.stop();
    const due = await add(member, `${id}-due`, at());
    await d.crash(member);
    await move(options);
    member.cluster = next;
    await d.start(member);
    await eventually(async () => expect(new Set(await listedBy(member))).toEqual(new Set(waiting)));
    for (const job of [running, due]) {
      expect(await turnsOf(member, job)).toEqual([{ dueAt: job.nextAt, fate: "answered" }]);
      expect(d.channel.texts(job.id)).toEqual(["done"]);
    }
  }
});
