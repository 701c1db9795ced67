import { cpSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { giveUp } from "../../src/outbound/outbox.ts";
import { systemClock } from "../../src/clock.ts";
import { Follower } from "../../src/cluster/follower.ts";
import { Restate } from "../../src/cluster/restate.ts";
import { Copy } from "../../storage/replica/copy.ts";
import { deploy, eventually } from "../hosts/deployment.ts";
import { createHold } from "../support/fake-model.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { startRestate } from "./support/restate.ts";

const KEY = "agent:main:main";
const HOUR_MS = 3_600_000;
let restate;
beforeAll(async () => void (restate = await startRestate(1)));
afterAll(() => restate?.close());
afterEach(() => vi.restoreAllMocks());

const start = async (config, options) => deploy(await clusterBlocks(restate, 2), config, options);
const answered = (d, ...messages) =>
  eventually(() => expect(d.fates(...messages)).toEqual(messages.map(() => "answered")));
const storeOf = ({ stores }) => stores.agent("main");

const clockAhead = (ms) => ({
  ...systemClock,
  now: () => Date.now() + ms,
  at: (time, callback) => systemClock.at(time - ms, callback),
});

/** Holds back the first call that carries this job, as a broken network would. */
function delay(name) {
  const { call } = Restate.prototype;
  const late = { ...createHold(), isHeld: false };
  vi.spyOn(Restate.prototype, "call").mockImplementation(async function (object, key, handler, input) {
    if (late.isHeld || !input.jobs?.some((job) => job.name === name))
      return call.call(this, object, key, handler, input);
    Object.assign(late, { isHeld: true, input });
    await late.promise;
    return call.call(this, object, key, handler, input);
  });
  return late;
}

async function deliver({ members: [{ cluster }] }, handler, input) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
  expect((await fetch(`${cluster.ingress[0]}/${cluster.name}Session/${KEY}/${handler}`, request)).status).toBe(200);
}

/** Stands in for a proxy that answers each call with this job with an error, while `times` lasts. */
function refuse(name, status, times) {
  const { fetch } = globalThis;
  vi.spyOn(globalThis, "fetch").mockImplementation(async (url, request) =>
    request.body?.includes(name) && times-- > 0 ? new Response("no", { status }) : fetch(url, request),
  );
}

describe("what a gateway that was cut off says late", () => {
  it("does not leave a run without a gateway", async () => {
    const d = await start();
    d.model.hold();
    const message = await d.dm("hello");
    await eventually(() => expect(d.model.requests).toHaveLength(1));
    const [{ gateway }] = d.members;
    await gateway.host.replica.refresh(KEY);
    const { granted } = gateway.host.replica.mark(KEY).run;
    await deliver(d, "takeOver", { granted });
    await answered(d, message);
    expect([d.model.requests[0].signal.aborted, d.channel.texts()]).toEqual([true, ["re: hello"]]);
  });

  it("does not have a message answered again once dedupe has forgotten it", async () => {
    const d = await start({}, { started: 1 });
    const late = delay("admit");
    const turnedAway = d.dm("hello", { id: "same" }).catch(() => {});
    await eventually(() => expect(late.isHeld).toBe(true));
    await d.crash(d.members[0]);
    await d.start(d.members[1]);
    await answered(d, await d.dm("hello", { id: "same" }));

    d.members[1].clock = clockAhead(HOUR_MS);
    await d.crash(d.members[1]);
    await d.start(d.members[1]);
    await deliver(d, "apply", late.input);
    await answered(d, await d.dm("next"));
    expect(d.model.requests.map(({ messages }) => JSON.stringify(messages.at(-1)).includes("hello"))).toEqual([
      true,
      false,
    ]);
    late.release();
    await turnedAway;
  });

  it("does not send a reply once the account is no longer its own", async () => {
    const d = await start({}, { started: 1 });
    const late = delay("beginSend");
    const message = await d.dm("hello");
    await eventually(() => expect(late.isHeld).toBe(true));
    const { deliveries } = d.members[0].gateway.host;
    deliveries.abandon("test/default");
    late.release();
    await d.members[0].gateway.host.writer.flush();
    expect(d.channel.texts()).toEqual([]);
    deliveries.adopt("test/default");
    await eventually(() => expect(d.why(message)).toMatchObject([{ reason: "the reply was delivered" }]));
    expect(d.channel.texts()).toEqual(["re: hello"]);
  });

  it("does not give up a reply that has been sent", async () => {
    const d = await start({}, { started: 1 });
    await answered(d, await d.dm("hello"));
    const [gateway] = d.running();
    const { outbox, db } = storeOf(gateway);
    await gateway.host.writer.request(KEY, giveUp, db.get("SELECT id FROM outbox"));
    expect(outbox.undelivered(1)).toEqual([]);
  });
});

describe("a turn goes on", () => {
  it.for(["model.answered", "beginSend"])("after a proxy has refused %s for a while", async (name) => {
    const d = await start({}, { started: 1 });
    refuse(name, 403, 2);
    await answered(d, await d.dm("hello"));
    expect([d.model.requests.length, d.channel.texts()]).toEqual([1, ["re: hello"]]);
  });

  it("without a result that is too large for a proxy", async () => {
    const d = await start({}, { started: 1 });
    d.model.queue("a long answer");
    refuse("a long answer", 413, Infinity);
    const message = await d.dm("hello");
    await eventually(() =>
      expect(d.why(message)).toMatchObject([{ fate: "set_aside", reason: expect.stringContaining("413") }]),
    );
  });

  it("after the copy could not be written for a while", async () => {
    const d = await start({}, { started: 1 });
    const { write } = Copy.prototype;
    let failures = 4;
    vi.spyOn(Copy.prototype, "write").mockImplementation(function (changes) {
      if (changes.some(({ row }) => row?.status === "sending") && failures-- > 0) throw new Error("the disk is full");
      return write.call(this, changes);
    });
    await answered(d, await d.dm("hello"));
    expect(d.channel.texts()).toEqual(["re: hello"]);
  });

  it("while another gateway is still copying the cluster", async () => {
    const d = await start({ session: { dmScope: "per-peer" } }, { started: 0 });
    const copying = createHold();
    const catchUp = vi.spyOn(Follower.prototype, "catchUp").mockImplementationOnce(() => copying.promise);
    // It is the first, so Restate's only connection leads to it.
    const joining = d.start(d.members[1]);
    await eventually(() => expect(catchUp).toHaveBeenCalled());
    await d.start(d.members[0]);
    try {
      for (const from of ["1", "2", "3"]) await answered(d, await d.dm("hello", { from }));
    } finally {
      copying.release();
      await joining;
    }
  });

  it("after the gateways have moved to another address", async () => {
    const d = await start();
    d.model.hold();
    const message = await d.dm("hello");
    await eventually(() => expect(d.model.requests).toHaveLength(1));
    const moved = await clusterBlocks(restate, 2);
    await d.restart(() => {
      for (const [index, member] of d.members.entries())
        member.cluster = { ...moved[index], name: member.cluster.name };
    });
    await answered(d, message);
  });
});

it("begins no send while it is stopping, and leaves it to the next reader", async () => {
  const d = await start({}, { started: 1 });
  const [{ host }] = d.running();
  await answered(d, await d.dm("one"));
  await host.deliveries.drain();
  const message = await d.dm("two");
  await eventually(() => expect(d.fates(message)).not.toEqual([expect.stringMatching(/received|queued|running/)]));
  await host.writer.flush();
  expect(d.channel.texts()).toEqual(["re: one"]);
  await d.restart();
  await eventually(() => expect(d.why(message)).toMatchObject([{ reason: "the reply was delivered" }]));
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
