import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Sqlite } from "../../../storage/sqlite.ts";
import { MAX_RESTING } from "../../../machines/router.ts";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { Messages } from "../../../storage/agent/messages.ts";
import { Transcript } from "../../../storage/agent/transcript.ts";
import { Turn } from "../../../src/agent/turn.ts";
import { SessionWrites } from "../../../src/agent/writes.ts";
import { breakOn } from "../../support/bugs.ts";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { heard, textOf } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const message = (text, from = "1") => dm(from, text, { channel: "test" });
const awake = (h) => h.gateway.host.router.context.awake?.length ?? 0;
const PER_PEER = { session: { dmScope: "per-peer" } };

/** Records the statements that write, and fails those that `fails` picks as a full disk would. */
function watchWrites(h, fails = () => false) {
  const { db } = h.store();
  const [statements, run] = [[], db.run.bind(db)];
  vi.spyOn(db, "run").mockImplementation((sql, ...values) => {
    if (fails(sql)) throw new Sqlite.SqliteError("database or disk is full", "SQLITE_FULL");
    statements.push(sql);
    return run(sql, ...values);
  });
  return { commits: () => statements.filter((sql) => sql === "COMMIT").length };
}

/** A transaction that fails is tried again after a pause. */
async function whileTimePasses(h, work) {
  let isOver = false;
  const ended = work.finally(() => (isOver = true));
  while (!isOver) await h.advance(20);
  await ended;
}

function otherConnection(h) {
  const db = new Sqlite(agentDatabaseFile(h.stateDir, "main"));
  onTestFinished(() => void db.close());
  return db;
}

describe("commits", () => {
  it("come before the acknowledgement and before the model call", async () => {
    const h = await startGateway();
    const onDisk = () => otherConnection(h).prepare("SELECT count(*) FROM messages").pluck().get();
    h.model.script = () => `${Number(onDisk())} on disk`;
    await h.channel.link().receive([message("a")]);
    expect(onDisk()).toBe(1);
    await h.settle();
    expect(h.channel.texts()).toEqual(["1 on disk"]);
  });

  it.each([1, 8])("number three for %i turn(s) that arrive together", async (count) => {
    const h = await startGateway(PER_PEER);
    const { commits } = watchWrites(h);
    await h.channel.link().receive(Array.from({ length: count }, (_, index) => message("a", `u${index}`)));
    await h.settle();
    expect([h.channel.sent.length, commits()]).toEqual([count, 3]);
  });
});

describe("when the disk is full", () => {
  it.each(["COMMIT", "UPDATE sessions SET state", "UPDATE messages SET fate"])(
    "at %s, nothing is acknowledged or started until it mends",
    async (statement) => {
      const h = await startGateway({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
      let isFull = true;
      watchWrites(h, (sql) => isFull && sql.startsWith(statement));
      const acknowledged = vi.fn();
      void h.channel
        .link()
        .receive([message("a"), message("b", "2")])
        .then(acknowledged);
      await h.advance(5000);
      expect([acknowledged.mock.calls, h.model.requests, h.channel.calls]).toEqual([[], [], []]);

      isFull = false;
      await h.advance(1000);
      expect([acknowledged.mock.calls.length, heard(h.model), h.fates()]).toEqual([
        1,
        ["a", "b"],
        ["answered", "answered"],
      ]);
    },
  );

  it("just as a run slot changes hands, the next session still gets it", async () => {
    const h = await startGateway({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
    const hold = h.model.hold();
    await h.dm("a");
    await h.dm("b", { from: "2" });
    let saves = 0;
    watchWrites(h, (sql) => sql.startsWith("UPDATE sessions SET state") && ++saves === 2);
    hold.release("done");
    await h.advance(1000);
    expect(h.channel.texts()).toContain("re: b");
  });

  it("until a message is turned away, the router keeps neither its slot nor its place in line", async () => {
    const h = await startGateway({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
    let isFull = true;
    watchWrites(h, (sql) => isFull && sql === "COMMIT");
    const refusal = h.channel
      .link()
      .receive([message("a"), message("b", "2")])
      .catch((error) => error.name);
    await h.advance(31_000);
    expect(await refusal).toBe("StorageUnavailableError");
    expect([h.gateway.host.router.context]).toMatchObject([{ running: [], waiting: [], awake: [] }]);

    isFull = false;
    await h.advance(1000);
    await h.dm("c", { from: "3" });
    expect(h.channel.texts()).toEqual(["re: c"]);
  });

  it("for long, a message is turned away unremembered, while an answer waits to be stored", async () => {
    const h = await startGateway();
    const hold = h.model.hold();
    await h.dm("a");
    let isFull = true;
    watchWrites(h, (sql) => isFull && sql === "COMMIT");
    hold.release("done");
    const second = message("b");
    const refusal = h.channel
      .link()
      .receive([second])
      .catch((error) => error.message);
    await h.advance(31_000);
    expect(await refusal).toContain("disk is full");

    isFull = false;
    await h.advance(1000);
    await h.receive(second);
    expect([h.channel.texts(), heard(h.model)]).toEqual([
      ["done", "re: b"],
      ["a", "b"],
    ]);
  });

  it.each([1, 2, 3, 4, 5, 6])(
    "from commit %i of a turn with a tool until a restart, the message is still answered",
    async (failsFrom) => {
      const h = await startGateway({}, { tools: [createTool("a", { effect: "idempotent" })] });
      h.model.script = ({ messages }) => (messages.at(-1).role === "user" ? calling("a") : "done");
      const { commits } = watchWrites(h, (sql) => sql === "COMMIT" && commits() + 1 >= failsFrom);
      const sent = message("go");
      const receipt = h.channel
        .link()
        .receive([sent])
        .then(
          () => "acknowledged",
          () => "refused",
        );
      await h.settle();
      await h.restart();
      if ((await receipt) === "refused") await h.receive(sent);
      // The fifth commit is the record of the send.
      expect([h.channel.texts(), h.fate(sent)]).toEqual([failsFrom === 5 ? ["done", "done"] : ["done"], "answered"]);
    },
  );
});

it("while another process holds the write lock, the event loop stays free and nothing is lost", async () => {
  const h = await startGateway();
  const other = otherConnection(h).exec("BEGIN IMMEDIATE");
  const acknowledged = h.channel.link().receive([message("a")]);
  await h.advance(10_000);
  expect(h.model.requests).toEqual([]);
  other.exec("COMMIT");
  await h.advance(600);
  await acknowledged;
  expect(h.channel.texts()).toEqual(["re: a"]);
});

describe("a message that always crashes its session", () => {
  const WENT_WRONG = expect.stringContaining("Something went wrong");

  const isPoison = (value) => JSON.stringify(value).includes("poison");
  const bugs = {
    "as it is admitted": () =>
      breakOn(Turn.prototype, "toSignal", function () {
        return isPoison(this.message);
      }),
    "as its run begins": () =>
      breakOn(SessionWrites.prototype, "perform", ({ type, lead }) => type === "recordInputs" && lead === 1),
    "as it is written": () => breakOn(Messages.prototype, "add", ({ prompt }) => prompt?.text === "poison"),
    "as its run is written": () => breakOn(Transcript.prototype, "append", (_, entry) => isPoison(entry)),
  };

  it.each(Object.entries(bugs))(
    "%s is set aside, and the next is answered, also after a restart",
    async (when, plant) => {
      plant();
      const h = await startGateway({ channels: { telegram: { dmPolicy: "open", allowFrom: ["*"] } } });
      const sent = [message("poison"), message("next")].map((each) => ({ ...each, channel: "telegram" }));
      await whileTimePasses(h, h.channel.link().receive(sent));
      await h.advance(500);
      await h.restart();
      sent.push(await h.dm("later"));
      expect([sent.map((each) => h.fate(each)), h.channel.texts()]).toEqual([
        ["set_aside", "answered", "answered"],
        [...(when === "as its run begins" ? [WENT_WRONG] : []), "re: next", "re: later"],
      ]);
    },
  );

  it("as its step starts is set aside, and its slot goes to the next", async () => {
    breakOn(Turn, "ofInput", (_, __, { id }) => id === 1);
    const h = await startGateway({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
    await h.channel.link().receive([message("poison"), message("next", "2")]);
    await h.settle();
    expect([h.fates(), h.channel.texts()]).toEqual([
      ["set_aside", "answered"],
      [WENT_WRONG, "re: next"],
    ]);
  });

  it.each([
    [1, "answered"],
    [2, "answered"],
    [3, "set_aside"],
  ])("%i time(s) is %s, and what the crashed tries wrote is not stored", async (times, fate) => {
    const h = await startGateway();
    let crashes = 0;
    breakOn(SessionWrites.prototype, "perform", ({ verdict }) => verdict?.fate === "running" && ++crashes <= times);
    const sent = await h.dm("a");
    const turns = h.transcript().filter(({ role }) => role === "user");
    expect([h.fate(sent), turns.length]).toEqual([fate, fate === "answered" ? 1 : 0]);
  });
});

describe("a run whose next record the database refuses", () => {
  const refuse = (h, role) =>
    otherConnection(h).exec(`CREATE TRIGGER refusal BEFORE INSERT ON transcript WHEN NEW.role = '${role}'
      BEGIN SELECT raise(ABORT, 'refused'); END`);

  it("is set aside when it is resumed", async () => {
    const tool = createTool("pay");
    const h = await startGateway({}, { tools: [tool] });
    tool.hold();
    h.model.queue(calling("pay"));
    await h.dm("go");
    const restarted = h.restart({ meanwhile: () => refuse(h, "toolResult") });
    await whileTimePasses(h, restarted);
    expect([h.fates(), h.state()]).toEqual([["set_aside"], "idle"]);
  });

  it("is set aside when it is stopped, and the stop is answered", async () => {
    const h = await startGateway();
    h.model.hold();
    await h.dm("go");
    refuse(h, "marker");
    await whileTimePasses(h, h.dm("/stop"));
    expect([h.fates(), h.state(), h.model.requests[0].signal.aborted]).toEqual([
      ["set_aside", "answered"],
      "idle",
      true,
    ]);
  });
});

it("a damaged snapshot is rebuilt from the messages, each of which reaches the model once", async () => {
  const h = await startGateway({ ...PER_PEER, messages: { queue: { mode: "followup" } } });
  h.model.hold();
  await h.dm("a");
  await h.dm("b");
  await h.restart({
    meanwhile: () => otherConnection(h).exec("UPDATE sessions SET snapshot = replace(snapshot, 'followup', 'collect')"),
  });
  await h.advance(500);
  expect(h.model.requests.at(-1).messages.map(textOf)).toEqual(["a", "re: a", "b"]);
  expect([h.fates(), h.state("agent:main:direct:1")]).toEqual([["answered", "answered"], "idle"]);
});

it("a rebuilt session goes on with its open turn at once, so that no other chat can overtake it", async () => {
  const h = await startGateway({ messages: { inbound: { debounceMs: 1000 } } });
  h.model.hold();
  await h.dm("a");
  await h.advance(1000);
  await h.restart({
    meanwhile() {
      otherConnection(h).exec("UPDATE sessions SET snapshot_checksum = 0");
    },
  });
  expect(h.channel.texts()).toEqual(["re: a"]);
});

it("a message that a rebuilt session cannot take is set aside, and the others are answered", async () => {
  const h = await startGateway({ messages: { queue: { mode: "followup" } } });
  h.model.hold();
  for (const text of ["a", "b", "c"]) await h.dm(text);
  const damage = `UPDATE sessions SET snapshot_checksum = 0;
    UPDATE messages SET message = json_remove(message, '$.peer') WHERE message ->> 'Body' = 'b'`;
  await h.restart({ meanwhile: () => otherConnection(h).exec(damage) });
  await h.advance(1000);
  expect([h.fates(), h.channel.texts()]).toEqual([
    ["answered", "set_aside", "answered"],
    ["re: a", "re: c"],
  ]);
});

it("a session that is damaged beyond rebuilding stops no other, and takes no slot", async () => {
  const h = await startGateway({ ...PER_PEER, agents: { defaults: { maxConcurrent: 1 } } });
  h.model.hold();
  await h.dm("a");
  const damage = "UPDATE sessions SET snapshot_checksum = 0; UPDATE messages SET message = 'not JSON'";
  await h.restart({ meanwhile: () => otherConnection(h).exec(damage) });
  await h.dm("b", { from: "2" });
  expect(h.channel.texts()).toEqual(["re: b"]);
});

describe("idle sessions", () => {
  it("leave memory, past a bound at once and the rest after a minute, and wake with their history", async () => {
    const h = await startGateway(PER_PEER);
    const ownTimers = h.clock.pending();
    await h.channel.link().receive(Array.from({ length: MAX_RESTING + 50 }, (_, index) => message("a", `u${index}`)));
    await h.settle();
    expect(awake(h)).toBe(MAX_RESTING);
    await h.advance(60_000);
    expect([awake(h), h.clock.pending()]).toEqual([0, ownTimers]);
    await h.dm("b", { from: "u0" });
    expect(h.model.requests.at(-1).messages.map(textOf)).toEqual(["a", "re: a", "b"]);
  });

  it("are not read at start-up, and no query of a start or a turn scans a table", async () => {
    const h = await startGateway(PER_PEER);
    await h.dm("a");
    const prepare = vi.spyOn(Sqlite.prototype, "prepare");
    await h.restart();
    expect(awake(h)).toBe(0);
    await h.dm("b");
    await h.inRoom("overheard");
    await h.inRoom("/new hello", { mention: true });
    const queries = prepare.mock.calls
      .map(([sql]) => sql)
      .filter((sql) => /(FROM|UPDATE) (sessions|messages|transcript|outbox|pending_history)/.test(sql));
    prepare.mockRestore();

    const db = otherConnection(h);
    const planOf = (sql) => db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(...Array.from(sql.matchAll(/\?/g), () => 1));
    const scans = queries
      .flatMap(planOf)
      .map(({ detail }) => detail)
      .filter((detail) => detail.startsWith("SCAN"));
    // These indexes are partial: they hold only unfinished work.
    expect(new Set(scans.map((detail) => detail.split(" ").at(-1)))).toEqual(
      new Set(["sessions_unfinished", "sessions_resting", "outbox_unsent", "messages_held"]),
    );
  });
});
