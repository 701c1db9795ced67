import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { prune } from "../../src/operator/retention.ts";
import { updateMembership } from "../../storage/replica/membership.ts";
import { eventually } from "../hosts/deployment.ts";
import { balanced, holderOf, senderOf, useCluster } from "./support/members.ts";

const KEY = "agent:main:main";
const PER_PEER = { session: { dmScope: "per-peer" } };
const { restate, start } = useCluster();

const storeOf = ({ gateway }) => gateway.stores.agent("main");
const keysIn = (member) =>
  storeOf(member)
    .sessions.list(100)
    .map(({ key }) => key);
const TABLES = ["sessions", "messages", "transcript", "journal", "outbox", "pending_history"];
const rowsOf = (member) => TABLES.map((table) => storeOf(member).db.all(`SELECT * FROM ${table} ORDER BY 1`));
const read = ({ gateway }, scopes) => gateway.host.reader.read(scopes, () => {});
const stored = async ({ members: [{ cluster }] }) =>
  JSON.stringify(await restate.query(`SELECT value_utf8 FROM state WHERE service_name LIKE '${cluster.name}P%'`));

async function turn(d, text, fields) {
  const before = d.channel.sent.length;
  await d.dm(text, fields);
  await eventually(() => expect(d.channel.sent.length).toBeGreaterThan(before));
}

it("copies a session only for its turn, and all of them only when asked", async () => {
  const d = await start(PER_PEER, { started: 1, unread: true });
  const [first, second] = d.members;
  await Promise.all(Array.from({ length: 30 }, (_, from) => d.dm("before", { from: `${from}` })));
  await d.inRoom("chatter");
  await eventually(() => expect(d.channel.sent).toHaveLength(30));
  await d.start(second);
  await balanced(d);
  const moved = keysIn(second);
  const from = senderOf(second);
  await turn(d, "after", { from });
  expect([d.model.requests.at(-1).messages.length, moved.length < 8]).toEqual([3, true]);
  expect(new Set(keysIn(second))).toEqual(new Set([...moved, `agent:main:direct:${from}`]));

  await eventually(async () => {
    await Promise.all([read(first, "all"), read(second, "all")]);
    expect(rowsOf(second)).toEqual(rowsOf(first));
  });
  expect(keysIn(second)).toHaveLength(31);
});

it("has each session on one gateway when retention sweeps, and all on one that has been asked about all", async () => {
  const d = await start(PER_PEER, { started: 1, unread: true });
  const [first, second] = d.members;
  await Promise.all(Array.from({ length: 30 }, (_, from) => d.dm("hi", { from: `${from}` })));
  await eventually(() => expect(d.channel.sent).toHaveLength(30));
  await d.start(second);
  await balanced(d);
  for (const member of d.members) await read(member, "own");
  const keys = d.members.flatMap(keysIn);
  expect([keys.length, new Set(keys).size, keysIn(second).length > 0]).toEqual([30, 30, true]);

  await read(first, "all");
  await read(first, "own");
  expect(keysIn(first)).toHaveLength(30);
});

it("has every session again after its agent's database was moved away", async () => {
  const d = await start(PER_PEER, { started: 1, unread: true });
  const [member] = d.members;
  for (let from = 0; from < 20; from++) await turn(d, "hi", { from: `${from}` });
  await read(member, "all");
  await d.crash(member);
  rmSync(join(member.stateDir, "agents"), { recursive: true });
  await d.start(member);
  await read(member, "all");
  expect(keysIn(member)).toHaveLength(20);
});

it("has every session when asked, although it lost its partitions while it forgot the others'", async () => {
  const d = await start(PER_PEER, { started: 1, unread: true });
  const [member, other] = d.members;
  for (let from = 0; from < 30; from++) await turn(d, "hi", { from: `${from}` });
  await read(member, "own");
  await d.start(other);
  await balanced(d);
  const { replica, presence } = member.gateway.host;
  vi.spyOn(replica, "forget").mockImplementationOnce((scope) => (presence.leave(0), replica.forget(scope)));
  await read(member, "own");
  await read(member, "all");
  expect(keysIn(member)).toHaveLength(30);
});

it("deletes from Restate and from every copy what is past its retention, also from one that was away", async () => {
  const d = await start({ channels: { test: { dmPolicy: "disabled" } } }, { unread: true });
  const [holder, other] = await holderOf(d, KEY);
  await d.dm("the forgotten word");
  // Enough to give it a page of its own.
  for (let more = 0; more < 5; more++) await d.dm("another");
  await read(other, "all");
  await d.crash(other);
  const [{ id }] = storeOf(holder).messages.newest({ text: "forgotten" }, 1);
  expect(await stored(d)).toContain("the forgotten word");
  await holder.gateway.host.writer.request(KEY, prune, { table: "messages", sessionKey: KEY, ids: [id] });
  await eventually(async () => expect(await stored(d)).not.toContain("the forgotten word"));

  await d.start(other);
  await read(other, "own");
  expect(
    storeOf(other)
      .messages.newest({}, 10)
      .map(({ message }) => message.Body),
  ).toEqual(Array(5).fill("another"));
});

it("refuses a copy that is ahead of the cluster", async () => {
  const d = await start({}, { started: 1 });
  await balanced(d);
  await d.running()[0].stop();
  d.members[0].gateway = undefined;
  updateMembership(d.members[0].stateDir, { epoch: 1000 });
  await expect(d.start(d.members[0])).rejects.toThrow("before Restate lost data");
});
