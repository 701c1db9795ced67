import { cpSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { isFinal } from "../../machines/fate.ts";
import { systemClock, withResolvers } from "../../src/clock.ts";
import { Restate } from "../../src/cluster/restate.ts";
import { Sqlite } from "../../storage/sqlite.ts";
import { deploy, eventually } from "../hosts/deployment.ts";
import { OPEN } from "../support/harness.ts";
import { dm } from "../support/messages.ts";
import { heard } from "../support/scripted-model.ts";
import { clusterBlocks, startBalancer, unhealthy } from "./support/balancer.ts";
import { startCable } from "./support/cable.ts";
import { answered, balanced, delay, holderOf, numbered, senderOf, useCluster } from "./support/members.ts";

const KEY = "agent:main:main";
const ACCOUNT = "account:test/default";
const PER_PEER = { session: { dmScope: "per-peer" } };
const { restate, start } = useCluster();

const asked = (d, times) => eventually(() => expect(d.model.requests).toHaveLength(times));
const said = (d) => d.logs.map(({ msg }) => msg).join("\n");

const clockAhead = (ms) => ({
  ...systemClock,
  now: () => Date.now() + ms,
  at: (time, callback) => systemClock.at(time - ms, callback),
});

describe("a gateway that has lost its partition", () => {
  it("stores nothing with a commit that comes late, and forgets what it had decided", async () => {
    const d = await start();
    const [holder] = await holderOf(d, KEY);
    d.model.queue("the first answer", "the second answer");
    const late = delay("commit", "the first answer");
    const message = await d.dm("hello");
    await late.reached();
    holder.gateway.host.presence.leave(60_000);
    await eventually(() => expect(d.channel.texts()).toEqual(["the second answer"]));
    late.release();
    await eventually(() => expect(late.answer).toBe(false));
    await answered(d, message);
    for (const { stores } of d.running())
      expect(JSON.stringify(stores.agent("main").transcript.from(KEY, 0))).not.toContain("the first answer");
    expect(d.channel.texts()).toEqual(["the second answer"]);
  });

  it.for(["sent", "answered"])("leaves a letter to be acted on once, if its commit was never %s", async (until) => {
    const d = await start();
    const [holder, other] = await holderOf(d, KEY);
    const late = delay("commit", "only once", until);
    // Without an ID, dedupe cannot help.
    const message = { channel: "test", accountId: "default", peer: { kind: "direct", id: "1" }, Body: "only once" };
    const received = other.gateway.intake.receive([{ ...message, sender: { id: "1" } }], message);
    await late.reached();
    await d.crash(holder);
    await received;
    await answered(d, await d.dm("next"));
    const { messages } = other.gateway.stores.agent("main");
    expect(messages.newest({ text: "only once" }, 10)).toHaveLength(1);
    expect(
      heard(d.model)
        .join()
        .match(/only once/g),
    ).toHaveLength(1);
  });

  it("keeps nothing of a run whose end it never heard of for the next one", async () => {
    const d = await start({ channels: { test: { ...OPEN, streaming: { mode: "partial" } } } }, { started: 1 });
    d.model.queue("for Alice");
    const late = delay("commit", "for Alice", "answered");
    const first = await d.dm("hello", { from: "alice" });
    await late.reached();
    d.running()[0].host.presence.leave(0);
    late.release();
    await answered(d, first);
    d.model.hold();
    await d.dm("a secret", { from: "bob" });
    await asked(d, 2);
    d.model.requests[1].onDelta({ type: "text", text: "for Bob" });
    await eventually(() => expect(d.channel.sent).toHaveLength(2));
    expect([d.channel.texts("alice"), d.channel.texts("bob")]).toEqual([["for Alice"], ["for Bob"]]);
  });

  it("goes on from what another has stored when it gets the partition back", async () => {
    const d = await start();
    const [holder, other] = await holderOf(d, KEY);
    await answered(d, await d.dm("one"));
    holder.gateway.host.presence.leave(3000);
    await answered(d, await d.dm("/think high"), await d.dm("two"));
    await d.crash(other);
    await answered(d, await d.dm("three"));
    expect(d.model.requests.at(-1).messages).toHaveLength(5);
  });
});

it("does not have a message answered again once dedupe has forgotten it", async () => {
  const d = await start({}, { started: 1 });
  const late = delay("ask", "hello");
  const turnedAway = d.dm("hello", { id: "same" }).catch(() => {});
  await late.reached();
  await d.crash(d.members[0]);
  await d.start(d.members[1]);
  await answered(d, await d.dm("hello", { id: "same" }));

  d.members[1].clock = clockAhead(3_600_000);
  await d.crash(d.members[1]);
  await d.start(d.members[1]);
  expect(await d.running()[0].host.restate.partition(...late.args)).toMatchObject([{ kind: "outage" }]);
  await answered(d, await d.dm("next"));
  expect([heard(d.model), said(d)]).toEqual([["hello", "next"], expect.stringContaining("unacknowledged")]);
  late.release();
  await turnedAway;
});

it("is not held up by a key that only looks like a session's", async () => {
  const d = await start();
  await expect(d.operate("sessions/reset", { key: "agent:main:thread:1" })).rejects.toThrow("There is no session");
  await expect(d.running()[0].intake.startTurn("nonsense", {})).rejects.toThrow("not a session key");
  await answered(d, await d.dm("hello"));
  expect(said(d)).not.toContain("gives up");
});

describe("a reply that another gateway has to send", () => {
  async function sentByAnother(config) {
    const d = await start({ ...PER_PEER, ...config });
    const [reader, other] = await holderOf(d, ACCOUNT);
    return { d, reader, from: senderOf(other) };
  }

  it("waits while the channel is down", async () => {
    const { d, from } = await sentByAnother();
    await eventually(() => d.channel.link());
    d.channel.reachable = false;
    d.channel.disconnect();
    const message = await d.dm("hello", { from });
    await eventually(() => expect(said(d)).toContain("a send failed: the channel is not connected"));
    d.channel.connect();
    await answered(d, message);
    expect(d.channel.texts()).toEqual(["re: hello"]);
  });

  it("goes out once, although that one stops while more keep coming", async () => {
    const { d, reader, from } = await sentByAnother();
    const other = d.members.find((member) => member !== reader);
    const arrived = [];
    d.channel.intercept = (call, { content }) => call === "send" && (arrived.push(content.text), sleep(500));
    const senders = [from];
    while (senders.length < 6) senders.push(senderOf(other, Number(senders.at(-1))));
    const written = [];
    const timer = setInterval(() => {
      const message = dm(senders[written.length % senders.length], `number ${written.length}`, { channel: "test" });
      written.push(other.gateway.intake.receive([message], message).then(() => message));
    }, 150);
    onTestFinished(() => clearInterval(timer));
    await eventually(() => expect(arrived.length).toBeGreaterThan(3));
    const { gateway } = reader;
    reader.gateway = undefined;
    await gateway.stop();
    clearInterval(timer);
    const messages = await Promise.all(written);
    await eventually(() => expect(d.fates(...messages).filter((fate) => !isFinal(fate))).toEqual([]));
    expect(arrived).toEqual([...new Set(arrived)]);
  });

  it("goes out once, although that one stops and Restate is slow to store that it was sent", async () => {
    const { d, reader, from } = await sentByAnother();
    const { gateway } = reader;
    const { partition } = Restate.prototype;
    const stopped = withResolvers();
    d.channel.intercept = (call) => {
      if (call !== "send") return;
      d.channel.intercept = () => {};
      let slowness;
      vi.spyOn(Restate.prototype, "partition").mockImplementation(async function (name, handler, ...rest) {
        if (this === gateway.host.restate && name === ACCOUNT && handler === "commit") await (slowness ??= sleep(5000));
        return partition.call(this, name, handler, ...rest);
      });
      reader.gateway = undefined;
      stopped.resolve(gateway.stop());
    };
    const message = await d.dm("hello", { from });
    await stopped.promise;
    await answered(d, message);
    expect(d.channel.texts()).toEqual(["re: hello"]);
  });

  it.for([
    ["resend", "perhaps twice", ["re: hello"]],
    ["skip", "may not have arrived", []],
  ])("is settled by onUncertain: %s, if that one dies over it", async ([onUncertain, reason, texts]) => {
    const { d, reader, from } = await sentByAnother({ delivery: { onUncertain } });
    d.channel.intercept = (call) => call === "send" && new Promise(() => {});
    const message = await d.dm("hello", { from });
    await eventually(() => expect(d.channel.calls.map(({ call }) => call)).toContain("send"));
    d.channel.intercept = () => {};
    await d.crash(reader);
    await eventually(() => expect(d.why(message)).toMatchObject([{ reason: expect.stringContaining(reason) }]));
    expect(d.channel.texts()).toEqual(texts);
  });
});

describe("a turn goes on", () => {
  it("after its commit was refused", async () => {
    const d = await start({}, { started: 1 });
    const { partition } = Restate.prototype;
    let times = 1;
    vi.spyOn(Restate.prototype, "partition").mockImplementation(function (name, handler, input, options) {
      const isRefused = JSON.stringify(input).includes("re: hello") && times-- > 0;
      return partition.call(this, name, isRefused ? "put" : handler, input, options);
    });
    await answered(d, await d.dm("hello"));
    expect([d.channel.texts(), said(d)]).toEqual([["re: hello"], expect.stringContaining("Restate refused")]);
  });

  it("on another gateway if the holder's copy cannot be written", async () => {
    const d = await start({}, { unread: true });
    const [holder, other] = await holderOf(d, KEY);
    const hold = d.model.hold();
    await d.dm("hello");
    await asked(d, 1);
    const lock = new Sqlite(holder.gateway.stores.agent("main").db.file).exec("BEGIN IMMEDIATE");
    onTestFinished(() => lock.close());
    hold.release("lost");
    await eventually(() => expect(d.channel.texts()).toEqual(["re: hello"]));
    expect([holder, other].map(({ gateway }) => gateway.host.isFailing)).toEqual([true, false]);
  });

  it("after the gateways have moved to another address", async () => {
    const d = await start();
    await balanced(d);
    d.model.hold();
    const message = await d.dm("hello");
    await asked(d, 1);
    const moved = await clusterBlocks(restate, 2);
    await d.restart(() => {
      for (const [index, member] of d.members.entries())
        member.cluster = { ...moved[index], name: member.cluster.name };
    });
    await answered(d, message);
    expect(d.channel.texts()).toEqual(["re: hello"]);
  });
});

describe("a gateway that is cut off", () => {
  /** The first gateway has a cable for each way. It runs a turn whose model call is open. */
  async function runningBehindCables() {
    const [first, second] = await clusterBlocks(restate, 2);
    const [inward, outward] = await Promise.all([startCable(first.port), startCable(new URL(first.ingress[0]).port)]);
    const balancer = await startBalancer([inward.port, second.port]);
    onTestFinished(() => (balancer.close(), unhealthy.clear()));
    const advertise = balancer.url;
    const ingress = [`http://127.0.0.1:${outward.port}`];
    const d = await deploy(
      [
        { ...first, advertise, ingress },
        { ...second, advertise },
      ],
      PER_PEER,
      { unread: true },
    );
    await balanced(d);
    const from = senderOf(d.members[0]);
    d.model.hold();
    await d.dm("hello", { from });
    await asked(d, 1);
    return { d, from, inward, outward };
  }

  const cuts = [
    { how: "both ways", ways: ["inward", "outward"] },
    { how: "though Restate still reaches it", ways: ["outward"] },
  ];
  it.for(cuts)("$how ends its run before another takes it over", { timeout: 90_000 }, async ({ ways }) => {
    const { d, from, ...cables } = await runningBehindCables();
    const wasAborted = [];
    d.model.queue(() => (wasAborted.push(d.model.requests[0].signal.aborted), "from the other"));
    for (const way of ways) cables[way].isCut = true;
    if (ways.includes("inward")) unhealthy.add(cables.inward.port);
    await eventually(() => expect(d.channel.texts()).toEqual(["from the other"]));
    expect([wasAborted, d.members[0].gateway.host.isFailing]).toEqual([[true], true]);

    for (const way of ways) cables[way].mend();
    unhealthy.clear();
    await eventually(() => expect(numbered(d.members[0].gateway)).toHaveLength(4));
    await d.dm("again", { from });
    await eventually(() => expect(d.channel.texts()).toEqual(["from the other", "re: again"]));
  });
});

it("sends replies in their order, although the gateways' clocks differ", async () => {
  const d = await start({}, { started: 0 });
  d.channel.reachable = false;
  d.members[0].clock = clockAhead(60_000);
  for (const [index, member] of d.members.entries()) {
    await d.start(member);
    const message = await d.dm(`number ${index}`);
    await eventually(() => expect(d.fates(message)).toEqual(["replying"]));
    await d.crash(member);
  }
  d.channel.reachable = true;
  await d.start(d.members[1]);
  await eventually(() => expect(d.channel.texts()).toHaveLength(2));
  expect(d.channel.texts()).toEqual(["re: number 0", "re: number 1"]);
});

it("keeps the row IDs of two gateways apart that began from copies of one directory", async () => {
  const d = await start({}, { started: 1 });
  await d.restart(() => cpSync(d.members[0].stateDir, d.members[1].stateDir, { recursive: true }));
  const joined = d.logs.map(({ msg }) => msg).filter((msg) => msg.startsWith("joined the cluster"));
  expect(new Set(joined).size).toBe(3);
});
