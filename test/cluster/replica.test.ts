import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { prune } from "../../src/operator/retention.ts";
import { MAX_COMMIT_BYTES, MAX_JOB_BYTES } from "../../src/cluster/protocol.ts";
import { Restate } from "../../src/cluster/restate.ts";
import { Transcript } from "../../storage/agent/transcript.ts";
import { deploy, eventually } from "../hosts/deployment.ts";
import { OPEN } from "../support/harness.ts";
import { calling, createTool } from "../support/tools.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { startRestate } from "./support/restate.ts";

const KEY = "agent:main:main";
let restate;
beforeAll(async () => void (restate = await startRestate(1, { streams: 2 })));
afterAll(() => restate?.close());
afterEach(() => vi.restoreAllMocks());

const start = async (config, options) => deploy(await clusterBlocks(restate, 2), config, options);
const storeOf = ({ stores }) => stores.agent("main");
const TABLES = ["sessions", "messages", "transcript", "journal", "outbox", "pending_history"];
const rowsOf = (gateway) => TABLES.map((table) => storeOf(gateway).db.all(`SELECT * FROM ${table} ORDER BY 1`));
const converged = (d) => eventually(() => expect(rowsOf(d.running()[1])).toEqual(rowsOf(d.running()[0])));
const stateOf = (d, columns, object = "Session") =>
  restate.query(`SELECT ${columns} FROM state WHERE service_name = '${d.members[0].cluster.name}${object}'`);

async function turn(d, text, fields) {
  const message = await d.dm(text, fields);
  await eventually(() => expect(d.fates(message)).toEqual(["answered"]));
  return message;
}

/** Has each gateway find, once, that the hub's log no longer reaches back to where it is. */
function cutTheLog() {
  const { read } = Restate.prototype;
  const told = new Set();
  vi.spyOn(Restate.prototype, "read").mockImplementation(async function (object, key, handler, input) {
    const answer = await read.call(this, object, key, handler, input);
    if (handler !== "read" || input.waiter !== undefined || told.has(this)) return answer;
    told.add(this);
    return { ...answer, commits: undefined };
  });
}

it("copies every session to a gateway that joins late, while one of them goes on", async () => {
  const d = await start({ session: { dmScope: "per-peer" } }, { started: 1 });
  for (let number = 0; number < 12; number++) await turn(d, `long ${number}`);
  await turn(d, "short", { from: "2" });
  await d.inRoom("chatter");
  cutTheLog();
  const hold = d.model.hold();
  const during = await d.dm("during");
  const joining = d.start(d.members[1]);
  hold.release("re: during");
  await joining;
  await eventually(() => expect(d.fates(during)).toEqual(["answered"]));
  await converged(d);
  expect(d.logs.map(({ msg }) => msg)).toContain("copied 3 of 3 sessions from the cluster");
  expect(storeOf(d.running()[1]).transcript.from("agent:main:direct:1", 0)).toHaveLength(26);
});

it("deletes from Restate and from every copy what is past its retention, also from one that was away", async () => {
  const d = await start({ channels: { test: { dmPolicy: "disabled" } } });
  await d.dm("the forgotten word");
  await converged(d);
  await d.crash(d.members[1]);
  const [first] = d.running();
  const ids = storeOf(first).browsing.messageIds(KEY, 10);
  expect(JSON.stringify(await stateOf(d, "value_utf8"))).toContain("the forgotten word");
  await first.host.writer.request(KEY, prune, { table: "messages", sessionKey: KEY, ids });
  expect(JSON.stringify(await stateOf(d, "value_utf8"))).not.toContain("the forgotten word");
  await d.dm("another");

  cutTheLog();
  await d.start(d.members[1]);
  await converged(d);
  expect(
    storeOf(d.running()[1])
      .messages.newest({}, 10)
      .map(({ message }) => message.Body),
  ).toEqual(["another"]);
});

it("moves no more through Restate for a turn of a long transcript than of a short one", async () => {
  const d = await start({ channels: { test: OPEN } }, { started: 1 });
  const [gateway] = d.running();
  const bytesOfTurn = async (text) => {
    const write = vi.spyOn(gateway.host.replica, "take");
    const read = vi.spyOn(Restate.prototype, "read");
    await turn(d, text);
    const commits = new Map(write.mock.calls.map(([commit]) => [commit.version, JSON.stringify(commit).length]));
    expect(read.mock.calls.filter(([, , handler]) => ["list", "rows"].includes(handler))).toEqual([]);
    vi.restoreAllMocks();
    return [...commits.values()].reduce((sum, bytes) => sum + bytes);
  };
  await turn(d, "first");
  const short = await bytesOfTurn("short");
  const entry = JSON.stringify({ role: "notice", text: "x".repeat(200) });
  for (let page = 0; page < 4; page++) {
    const rows = Array.from({ length: 500 }, (_, index) => ({
      id: page * 500 + index + 1,
      session_key: KEY,
      at: 0,
      role: "notice",
      entry,
    }));
    await gateway.host.writer.run(KEY, {
      name: "adopt",
      input: rows.map((row) => ({ table: "transcript", key: [row.id], row })),
    });
  }
  await eventually(() => expect(gateway.host.replica.position).toBe(gateway.host.replica.mark(KEY).version));
  expect(storeOf(gateway).transcript.from(KEY, 0).length).toBeGreaterThan(2000);
  expect(await bytesOfTurn("later")).toBeLessThan(short * 1.25);
});

it("keeps large commits out of the hub's log, and copies a session that is full of them", async () => {
  const d = await start({}, { started: 1 });
  await turn(d, "first");
  const entry = JSON.stringify({ role: "notice", text: "x".repeat(300_000) });
  for (let id = 1; id <= 40; id++) {
    const row = { id, session_key: KEY, at: 0, role: "notice", entry };
    await d.running()[0].host.writer.run(KEY, { name: "adopt", input: [{ table: "transcript", key: [id], row }] });
  }
  await d.start(d.members[1]);
  await converged(d);
  const [{ bytes }] = await stateOf(d, "sum(octet_length(value_utf8)) AS bytes", "Hub");
  expect(bytes).toBeLessThan(entry.length);
});

it("imports a row with the largest file that one gateway takes", async () => {
  const d = await start({}, { started: 1 });
  const entry = JSON.stringify({ role: "notice", text: Buffer.alloc(20 * 1024 * 1024).toString("base64") });
  const row = { id: 1, session_key: KEY, at: 0, role: "notice", entry };
  await d.running()[0].host.writer.run(KEY, { name: "adopt", input: [{ table: "transcript", key: [1], row }] });
  await d.start(d.members[1]);
  const copied = () => storeOf(d.running()[1]).db.all("SELECT length(entry) AS length FROM transcript");
  await eventually(() => expect(copied()).toEqual([{ length: entry.length }]));
});

it("gives a late gateway the files of a row from format 1 and of a new one, outside its rows", async () => {
  const image = (text) => ({ type: "image", data: btoa(text), mimeType: "image/png" });
  const tools = [createTool("draw", { output: { content: [image("new")] } })];
  const d = await start({}, { started: 1, tools });
  const entry = JSON.stringify({ role: "user", content: [image("old")], said: [] });
  const row = { id: 1, session_key: KEY, at: 0, role: "user", entry };
  await d.running()[0].host.writer.run(KEY, { name: "adopt", input: [{ table: "transcript", key: [1], row }] });
  d.model.queue(calling("draw"));
  await turn(d, "draw it");
  // More commits than are kept, so that the session is copied whole.
  for (let number = 0; number < 8; number++) await turn(d, `more ${number}`);
  await d.start(d.members[1]);
  await converged(d);
  const files = storeOf(d.running()[1]).db.all("SELECT CAST(bytes AS TEXT) AS text FROM files ORDER BY 1");
  expect(files).toEqual([{ text: "new" }, { text: "old" }]);
  await d.crash(d.members[0]);
  await turn(d, "what were they?");
  const parts = d.model.requests.at(-1).messages.flatMap(({ content }) => content);
  expect(parts.filter(({ type }) => type === "image")).toEqual([image("old"), image("new")]);
});

it("refuses a copy that is ahead of the cluster", async () => {
  const d = await start({}, { started: 1 });
  d.running()[0].host.replica.position = 1000;
  await d.crash(d.members[0]);
  await expect(d.start(d.members[0])).rejects.toThrow("before Restate lost data");
});

it("sets a turn aside whose start is too large to store, and gives the slot to the next", async () => {
  const d = await start({}, { started: 1 });
  const { append } = Transcript.prototype;
  vi.spyOn(Transcript.prototype, "append").mockImplementationOnce(function (key, stored) {
    return append.call(this, key, { ...stored, entry: { role: "notice", text: "x".repeat(MAX_COMMIT_BYTES) } });
  });
  const message = await d.dm("huge");
  await eventually(() => expect(d.fates(message)).toEqual(["set_aside"]));
  await turn(d, "next");
});

const returning = (bytes) => {
  const media = [{ kind: "document", mimeType: "application/pdf", data: "A".repeat(bytes) }];
  return createTool("export", { output: { media } });
};

it("carries a file that is just within its limit", async () => {
  const bytes = MAX_JOB_BYTES - 100_000;
  const d = await start({}, { tools: [returning(bytes)] });
  d.model.queue(calling("export"), "Here it is");
  await turn(d, "export it");
  expect(d.channel.sent.map(({ media }) => media?.data.length)).toEqual([undefined, bytes]);
});

it("sets a turn aside whose result is past the limit, and goes on", async () => {
  const d = await start({}, { tools: [returning(MAX_JOB_BYTES)] });
  d.model.queue(calling("export"));
  const message = await d.dm("export it");
  await eventually(() =>
    expect(d.why(message)).toMatchObject([{ fate: "set_aside", reason: expect.stringContaining("12 MiB") }]),
  );
  await turn(d, "next");
});

it("has one reader's invocation for an account, however often the gateways ask for it", async () => {
  const d = await start();
  await turn(d, "hello");
  await d.restart();
  await turn(d, "again");
  const readers = await restate.query(
    `SELECT target_service_key AS account FROM sys_invocation
     WHERE target_service_name = '${d.members[0].cluster.name}Reader' ORDER BY 1`,
  );
  expect(readers).toEqual([{ account: "test/default" }, { account: "webchat/default" }]);
});
