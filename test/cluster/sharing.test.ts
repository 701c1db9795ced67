import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { Restate } from "../../src/cluster/restate.ts";
import { onChannel, onScreen } from "../behaviour/replies/support.ts";
import { eventually } from "../hosts/deployment.ts";
import { createHold } from "../support/fake-model.ts";
import { OPEN } from "../support/harness.ts";
import { answered, balanced, holderOf, numbered, senderOf, useCluster } from "./support/members.ts";

const KEY = "agent:main:main";
const { start } = useCluster();

const withSlots = (maxConcurrent) => ({ session: { dmScope: "per-peer" }, agents: { defaults: { maxConcurrent } } });
const fromMany = (d, count) => Promise.all(Array.from({ length: count }, (_, from) => d.dm("hi", { from: `${from}` })));
const eventsOf = ({ stores }) =>
  stores
    .agent("main")
    .db.all("SELECT event ->> 'type' AS type FROM journal")
    .map(({ type }) => type);

it("calls no key for a turn but that of its own partition", async () => {
  const d = await start(withSlots(8), { unread: true });
  const [reader] = await holderOf(d, "account:test/default");
  const from = senderOf(reader);
  const call = vi.spyOn(Restate.prototype, "call");
  const called = () => call.mock.calls.map(([path]) => path.replace(/\/\w+$/, "")).filter((path) => path !== "restate");
  // The partitions that have just moved make a few calls more.
  await eventually(async () => {
    call.mockClear();
    await sleep(1000);
    expect(called()).toEqual([]);
  });
  await d.dm("hello", { from });
  await eventually(() => expect(d.channel.texts()).toEqual(["re: hello"]));
  const partition = reader.gateway.host.replica.partitionOf(`agent:main:direct:${from}`);
  expect(new Set(called())).toEqual(new Set([`${reader.cluster.name}Partition/${partition}`]));
});

it("runs no more turns at once than the config allows, on all gateways together", async () => {
  const d = await start(withSlots(5), { unread: true }, 3);
  await balanced(d);
  const hold = createHold();
  d.model.script = () => hold.promise;
  await fromMany(d, 40);
  await eventually(() => expect(d.waiting()).toHaveLength(35));
  const running = d.running().map(({ host }) => host.router.context.running.length);
  expect([running.toSorted((a, b) => a - b), d.model.requests.length]).toEqual([[1, 2, 2], 5]);
  hold.release("done");
  await eventually(() => expect(d.channel.texts()).toHaveLength(40));
});

it("gives a new gateway its share without breaking a run, and moves what waits or is unsent", async () => {
  const d = await start(withSlots(2), { started: 1 });
  const hold = createHold();
  d.model.script = ({ messages }) => (d.model.requests.length <= 2 ? hold.promise : `${messages.length}`);
  const messages = await fromMany(d, 30);
  await eventually(() => expect(d.waiting()).toHaveLength(28));
  await d.start(d.members[1]);
  await balanced(d);
  await eventually(() => expect(d.channel.texts().length).toBeGreaterThan(0));
  expect(d.model.requests.slice(0, 2).map(({ signal }) => signal.aborted)).toEqual([false, false]);
  hold.release("1");
  await answered(d, ...messages);
  expect([d.model.requests.length, d.channel.texts()]).toEqual([30, messages.map(() => "1")]);
});

it("follows a reload to fewer slots than there are gateways", async () => {
  const d = await start(withSlots(4));
  await balanced(d);
  for (const member of d.members) member.reload(withSlots(1));
  await eventually(() => expect(d.running().map((gateway) => numbered(gateway).length)).toContain(8));
  await answered(d, ...(await fromMany(d, 6)));
});

it.for([
  ["stop", false],
  ["close", true],
])("takes a run over after a gateway's %s, and counts a death: %s", async ([end, isDeath]) => {
  const d = await start(onChannel({ streaming: { mode: "partial" } }));
  const [holder, other] = await holderOf(d, KEY);
  d.model.hold();
  const message = await d.dm("go");
  await eventually(() => expect(d.model.requests).toHaveLength(1));
  d.model.requests[0].onDelta({ type: "text", text: "Half" });
  await eventually(() => expect(other.gateway.stores.agent("main").outbox.drafts()).toHaveLength(1));
  const { gateway } = holder;
  holder.gateway = undefined;
  await gateway[end]();
  await answered(d, message);
  await eventually(() => expect(onScreen(d.channel)).toEqual(["re: go"]));
  expect(eventsOf(other.gateway).includes("process.died")).toBe(isDeath);
});

it("goes from agent to agent in a sequential broadcast whose sessions two gateways hold", async () => {
  const config = {
    agents: { entries: { ann: {}, bob: {} } },
    broadcast: { strategy: "sequential", "test:1": ["ann", "bob"] },
  };
  const d = await start(config, { unread: true });
  await balanced(d);
  // No config puts them apart for certain.
  for (const { host } of d.running()) {
    const { partitionOf } = host.replica;
    const apart = { "agent:ann:main": numbered(d.running()[0])[0], "agent:bob:main": numbered(d.running()[1])[0] };
    host.replica.partitionOf = (scope) => apart[scope] ?? partitionOf(scope);
  }
  const hold = d.model.hold();
  await d.dm("first");
  await eventually(() => expect(d.running()[1].stores.agent("ann").sessions.unfinished()).toHaveLength(1));
  expect(d.model.requests).toHaveLength(1);
  hold.release("from ann");
  await eventually(() => expect(d.channel.texts()).toHaveLength(2));
  expect(d.model.requests.map(({ cacheKey }) => cacheKey)).toEqual(["agent:ann:main", "agent:bob:main"]);
});

it("keeps to a room's activation on a gateway that does not hold the room", async () => {
  const room = { ...OPEN, replyToMode: "all", groups: { "*": { requireMention: false } }, groupAllowFrom: ["1"] };
  const config = { channels: { test: room }, commands: { ownerAllowFrom: ["test:1"] } };
  const d = await start(config, { unread: true, channel: { traits: { repliesOpenThreads: true } } });
  await balanced(d);
  await d.inRoom("/activation mention", { mention: true });
  for (const text of ["chatter", "more chatter"]) await d.inRoom(text);
  await d.inRoom("question", { mention: true });
  await eventually(() => expect(d.model.requests).not.toEqual([]));
  expect(JSON.stringify(d.model.requests[0].messages)).toMatch(/chatter.*more chatter.*question/);
});
