import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { copyOut, deleteOldState, oldGatewaysRun, stopOldWork } from "../../src/migration/format-1.ts";
import { CHATS } from "../released/cluster-scene.mjs";
import { scratchDir } from "../support/scratch.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { adminOf, loadFormat1, rowsIn, unfinishedOf, unpackFormat1 } from "./support/format-1.ts";
import { startRestate } from "./support/restate.ts";

const TALKED = `agent:main:telegram:direct:${CHATS.talked}`;
const ROOM = `agent:main:telegram:group:${CHATS.room}`;
const MIB = 1024 * 1024;

let restate;
// Three, because a node limits what it passes to the one that was asked.
beforeAll(async () => void (restate = await startRestate(3)));
afterAll(() => restate?.close());

/** Loads the fixture, after `change` has had it. `expected` is the old gateway's own copy. */
async function oldCluster(change = () => {}) {
  const fixture = unpackFormat1();
  const expected = rowsIn(fixture.stateDir);
  change(fixture, expected);
  const [block] = await clusterBlocks(restate, 1);
  await loadFormat1(restate, block, fixture);
  const [{ name }, admin, folder] = [block, adminOf(restate), join(scratchDir(), "copy")];
  onTestFinished(() => stopOldWork(admin, name, scratchDir()));
  return {
    ...fixture,
    expected,
    name,
    admin,
    folder,
    copy: (through = admin) => copyOut(through, name, folder, () => {}),
    stop: (through = admin) => stopOldWork(through, name, folder),
    keysOf: async (object) =>
      (await admin.query(`SELECT key FROM state WHERE service_name = '${name}${object}'`)).map(({ key }) => key),
  };
}

/** The admin API of a command that dies after this many calls. */
function dyingAfter(calls, admin) {
  let died;
  const death = new Promise((resolve) => (died = resolve));
  const counted =
    (method) =>
    (...args) =>
      calls-- > 0 ? admin[method](...args) : (died(), new Promise(() => {}));
  return { death, query: counted("query"), request: counted("request") };
}

const nameOf = ({ table, key }) => JSON.stringify([table, ...key]);
const entry = (scope, id, text) => {
  const json = JSON.stringify({ role: "user", content: [{ type: "text", text }] });
  return {
    table: "transcript",
    key: [id],
    row: { id, session_key: scope, at: 1, turn: null, role: "user", entry: json },
  };
};
const stateWith = (changes, newest = changes.slice(-1)) => ({
  "commit/1": { version: 1, rows: newest },
  head: { version: 1 },
  ...Object.fromEntries(changes.map((change) => [nameOf(change), change])),
});
const queued = (object, key, handler, input) => ({ object, key, handler, input, invokedBy: "service" });

describe("copyOut", () => {
  it("gives every row of the old gateway's own copy", async () => {
    const { copy, folder, expected, seen } = await oldCluster();
    const rows = Object.values(expected).flatMap((tables) => Object.values(tables).flat());
    expect(await copy()).toEqual({ sessions: Object.keys(CHATS).length, rows: rows.length });
    const { shared, main, support } = rowsIn(folder);
    expect({ shared, main, support }).toEqual(expected);

    const filled = Object.entries(shared).flatMap(([table, { length }]) => (length > 0 ? `${table}: ${length}` : []));
    expect(filled.sort()).toEqual(["cursors: 1", "owners: 1", "paired_senders: 1", "pairing_requests: 1"]);
    expect(main.pending_history).toHaveLength(2);
    expect(main.transcript.filter((row) => row.entry.includes(seen.photo))).toHaveLength(1);
    expect(main.outbox.filter((row) => row.session_key === null)).toHaveLength(1);
    expect(main.messages.map(({ fate }) => fate)).toEqual(
      expect.arrayContaining(["answered", "replying", "running", "queued", "debouncing"]),
    );
  });

  it.each(["the head", "the rows"])("completes a commit that broke off before %s", async (point) => {
    const { copy, folder, expected } = await oldCluster(({ state }, { main }) => {
      const session = state.Session[TALKED];
      // A number that sorts before the others as text.
      const version = 100;
      const gone = main.journal.shift();
      const row = main.sessions.find(({ key }) => key === TALKED);
      row.input_tokens = 4711;
      const added = entry(TALKED, 1, "half stored");
      main.transcript.unshift(added.row);
      const rows = [added, { table: "sessions", key: [TALKED], row }, { table: "journal", key: [gone.id], row: null }];
      session[`commit/${version}`] = { scope: TALKED, version, rows };
      if (point === "the rows") session.head.version = version;

      const first = entry("agent:main:new", 0, "its first commit");
      main.transcript.unshift(first.row);
      state.Session["agent:main:new"] = { "commit/1": { version: 1, rows: [first] } };
    });
    await copy();
    expect(rowsIn(folder)).toEqual(expected);
  });

  it.each(["before", "after"])(
    "forgets history that a queued job was to forget, %s the work is stopped",
    async (when) => {
      const { copy, stop, folder, expected } = await oldCluster(({ invocations }, { main }) => {
        // The first has the room's lock, and the second waits for it.
        for (const { source, message_id: id } of main.pending_history.splice(0)) {
          const jobs = [{ name: "forgetHistory", input: { to: ROOM, source, ids: [id] } }];
          invocations.push(queued("Session", ROOM, "apply", { jobs }));
        }
      });
      if (when === "after") await stop();
      await copy();
      expect(rowsIn(folder)).toEqual(expected);
    },
  );

  it("takes any session key, and many sessions in a few queries", async () => {
    const odd = ["o'brien", "''", 'a"b', "back\\", "\\'", "%_", "çà/№🙂", "two\nlines", "'); --"];
    const keys = [...odd, ...Array.from({ length: 1100 }, (_, index) => index)].map(
      (id) => `agent:main:irc:direct:${id}`,
    );
    const { copy, stop, admin, name, folder, expected, keysOf } = await oldCluster(({ state }, { main }) => {
      const changes = keys.map((key, id) => entry(key, id, key));
      main.transcript.unshift(...changes.map(({ row }) => row));
      for (const change of changes) state.Session[change.row.session_key] = stateWith([change], []);
    });
    let queries = 0;
    await copy({ query: (sql) => (queries++, admin.query(sql)) });
    expect(rowsIn(folder)).toEqual(expected);
    expect(queries).toBeLessThan(10);

    await stop();
    await deleteOldState(admin, name);
    expect(await keysOf("Session")).toEqual([]);
  });

  it("reads a large session a page at a time, whichever node is asked", async () => {
    const scope = "agent:main:it's large";
    const { name, expected } = await oldCluster(({ state }, { main }) => {
      const changes = [27.9 * MIB, 10, 9 * MIB, 9 * MIB, 9 * MIB, 10].map((size, id) =>
        entry(scope, id, "x".repeat(size)),
      );
      main.transcript.unshift(...changes.map(({ row }) => row));
      state.Session[scope] = stateWith(changes.slice(0, -1), changes.slice(-1));
    });
    for (const url of restate.block.admin) {
      const [admin, folder, sizes] = [adminOf(restate, url), scratchDir(), []];
      const query = (sql) => admin.query(sql).then((rows) => (sizes.push(JSON.stringify(rows).length), rows));
      await copyOut({ query }, name, folder, () => {});
      expect(JSON.stringify(rowsIn(folder)) === JSON.stringify(expected)).toBe(true);
      expect(Math.max(...sizes)).toBeLessThan(28 * MIB);
    }
  });

  it("begins again wherever it broke off", async () => {
    const { copy, admin, folder, expected } = await oldCluster();
    let calls = 0;
    const failingAfter = (left) => ({ query: (sql) => (left-- > 0 ? admin.query(sql) : Promise.reject(new Error())) });
    while (!(await copy(failingAfter(calls)).catch(() => false))) calls++;
    expect(calls).toBeGreaterThan(3);
    expect(rowsIn(folder)).toEqual(expected);
  });

  it("notices what an old gateway writes during a copy, or after it", async () => {
    const { copy, stop, admin, name, folder, expected, state } = await oldCluster();
    await stop();
    /** A commit deletes the session's oldest journal row. */
    async function commit() {
      const session = state.Session[TALKED];
      const change = { table: "journal", key: [expected.main.journal.shift().id], row: null };
      const key = `commit/${++session.head.version}`;
      session[key] = { rows: [change] };
      delete session[nameOf(change)];
      const bytes = Object.entries(session).map(([own, value]) => [own, [...Buffer.from(JSON.stringify(value))]]);
      const body = { object_key: TALKED, new_state: Object.fromEntries(bytes) };
      await admin.request("POST", `services/${name}Session/state`, body);
      const sql = `SELECT 1 FROM state WHERE service_name = '${name}Session' AND key = '${key}'`;
      await expect.poll(() => admin.query(sql)).toHaveLength(1);
    }
    const query = (sql) => admin.query(sql).finally(() => sql.includes("value_utf8") && commit());
    await expect(copy({ query })).rejects.toThrow(`${TALKED} changed while it was being copied`);
    await copy();
    expect(rowsIn(folder)).toEqual(expected);
    await commit();
    await copy();
    expect(rowsIn(folder)).toEqual(expected);
  });

  it("leaves a folder with other databases alone", async () => {
    const { stateDir } = unpackFormat1();
    const before = rowsIn(stateDir);
    await expect(copyOut(adminOf(restate), "Any", stateDir, () => {})).rejects.toThrow("no migration wrote");
    expect(rowsIn(stateDir)).toEqual(before);
  });
});

it("tells a gateway that still reads the hub's log from what killed ones left", async () => {
  const { admin, name } = await oldCluster();
  expect(await oldGatewaysRun(admin, "Unused")).toBe(false);
  expect(await oldGatewaysRun(admin, name)).toBe(false);
  const read = () => fetch(`${restate.block.ingress[0]}/${name}Hub/hub/read/send`, { method: "POST" });
  const timer = setInterval(read, 5000);
  onTestFinished(() => clearInterval(timer));
  expect(await oldGatewaysRun(admin, name)).toBe(true);
});

it("stops the work and deletes the sessions of one cluster only, also after breaking off", async () => {
  const other = await oldCluster();
  const { copy, stop, admin, name, folder, expected, keysOf, state } = await oldCluster(({ invocations }) =>
    invocations.push(queued("Hub", "hub", "append", {}), queued("Hub", "hub", "watch", {})),
  );
  const othersKeys = await other.keysOf("Session");
  const copied = await copy();

  for (const step of [stop, (through) => deleteOldState(through, name)]) {
    const dying = dyingAfter(5, admin);
    void step(dying);
    await dying.death;
    expect(await copy()).toEqual(copied);
    await step(admin);
    expect(await unfinishedOf(restate, name)).toEqual([]);
    await step(admin);
  }

  expect(await keysOf("Session")).toEqual([]);
  expect(await copy()).toEqual(copied);
  expect(rowsIn(folder)).toEqual(expected);
  expect((await keysOf("Hub")).sort()).toEqual(Object.keys(state.Hub.hub).sort());
  expect(await other.keysOf("Session")).toHaveLength(othersKeys.length);
  expect(await unfinishedOf(restate, other.name)).toHaveLength(other.invocations.length);
});
