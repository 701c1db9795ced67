import { describe, expect, it } from "vitest";
import { startConsole } from "./support.ts";

const CONFIG = { session: { dmScope: "per-channel-peer" }, agents: { entries: { main: {}, work: {} } } };
const keysOf = ({ sessions }) => sessions.map(({ key }) => key);

function store(h, agentId, id, at, label) {
  const key = `agent:${agentId}:test:direct:${id}`;
  h.store(agentId).db.run(
    "INSERT OR REPLACE INTO sessions (key, started_at, last_interaction_at, origin) VALUES (?, ?, ?, ?)",
    key,
    at,
    at,
    JSON.stringify({ channel: "test", accountId: "default", peer: { kind: "direct", id }, label }),
  );
  return key;
}

function storeMany(h, count, describe) {
  return h
    .store()
    .db.atomically(() => Array.from({ length: count }, (_, n) => store(h, "main", `n${n}`, n, describe(n))));
}

async function everyPage(watch, query) {
  const pages = [];
  do pages.push(await (await watch("sessions", { query, before: pages.at(-1)?.next })).current());
  while (pages.at(-1).next);
  return pages.map(keysOf);
}

describe("the list of sessions", () => {
  it("shows a new session, its state and its queue as they change", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const list = await watch("sessions");
    expect(await list.current()).toEqual({ sessions: [] });

    const hold = h.model.hold();
    for (const text of ["one", "two", "three"]) await h.dm(text, { sender: { id: "1", name: "Ana" } });
    const row = { key: "agent:main:test:direct:1", channel: "test", label: "Ana" };
    expect((await list.current()).sessions).toMatchObject([{ ...row, state: "steering", waiting: 2 }]);

    hold.release("done");
    await h.advance(1000);
    expect((await list.current()).sessions).toMatchObject([{ ...row, state: "idle", waiting: 0 }]);
  });

  it("pages through every agent's sessions once each, also where many share a time", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const ids = Array.from({ length: 150 }, (_, n) => `${["a", "\u{1F600}", "\uFF21"][n % 3]}${n}`);
    const keys = ids.map((id, n) => store(h, n % 2 ? "main" : "work", id, Math.floor(n / 70)));
    const pages = await everyPage(watch, "");
    expect(pages.map((page) => page.length)).toEqual([50, 50, 50]);
    expect(new Set(pages.flat())).toEqual(new Set(keys));
    expect(pages[0].slice(0, 10).toSorted()).toEqual(keys.slice(140).toSorted());
  });

  it("searches and pages far beyond one slice of the store", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const keys = storeMany(h, 3500, (n) => (n % 50 === 0 ? "needle" : "hay"));
    const pages = await everyPage(watch, "needle");
    expect(pages.flat()).toEqual(keys.filter((_, n) => n % 50 === 0).reverse());
  });

  it.each([
    ["emile", ["1"]],
    ["ZOLA   test", ["1"]],
    ["ИВАН", ["2"]],
    ["%", ["3"]],
    ["est", []],
    ["direct:2 idle", ["2"]],
    ["emile running", []],
  ])("finds %j", async (query, ids) => {
    const { h, watch } = await startConsole(CONFIG);
    for (const [n, name] of ["Émile Zola", "Иван", "100%"].entries()) store(h, "main", String(n + 1), n, name);
    const page = await (await watch("sessions", { query })).current();
    expect(keysOf(page)).toEqual(ids.map((id) => `agent:main:test:direct:${id}`));
  });

  it("pages through those found by a name, however old, before those found by their key", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const named = storeMany(h, 1200, (n) => (n < 60 ? "Wormald" : "Raj")).slice(0, 60);
    const byKey = Array.from({ length: 45 }, (_, n) => store(h, "work", `w${n}`, 2000 + n));
    const pages = await everyPage(watch, "wor");
    expect(pages.flat()).toEqual([...named.reverse(), ...byKey.reverse()]);
  });

  it("finds a shared session by an earlier sender, but not by a stranger who was refused", async () => {
    const { h, watch } = await startConsole({ channels: { test: { dmPolicy: "allowlist", allowFrom: ["1", "2"] } } });
    const senders = [
      { id: "1", name: "Søren", username: "sk_1813" },
      { id: "2", name: "Raj" },
      { id: "3", name: "Eve" },
    ];
    for (const sender of senders) await h.dm("hi", { from: sender.id, sender });
    const found = async (query) =>
      (await (await watch("sessions", { query })).current()).sessions.map((row) => row.found);
    for (const query of ["soren", "@sk_18"]) expect(await found(query)).toEqual([["Søren @sk_1813"]]);
    expect(await found("eve")).toEqual([]);
  });

  it("counts chatter as a room's last message, and not as an interaction", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const start = h.clock.now();
    await h.inRoom("hi", { mention: true });
    await h.advance(1000);
    await h.dm("hi");
    await h.advance(1000);
    await h.inRoom("chatter");
    const { sessions } = await (await watch("sessions")).current();
    expect(sessions.map((row) => [row.lastMessageAt - start, row.lastInteractionAt - start])).toEqual([
      [2000, 0],
      [1000, 1000],
    ]);
  });

  it("adds a new match to a search, and keeps an old one", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const [old] = storeMany(h, 2500, (n) => (n === 0 ? "Ana" : "Raj"));
    const list = await watch("sessions", { query: "ana" });
    await h.dm("hi", { from: "7", sender: { id: "7", name: "Anabel" } });
    await h.dm("hi", { from: "8" });
    expect(keysOf(await list.current())).toEqual(["agent:main:test:direct:7", old]);
  });

  it("drops a session from a search for a state that it has left", async () => {
    const { h, watch } = await startConsole(CONFIG);
    const hold = h.model.hold();
    await h.dm("hi");
    const list = await watch("sessions", { query: "running" });
    expect(keysOf(await list.current())).toHaveLength(1);
    hold.release("done");
    expect(keysOf(await list.current())).toEqual([]);
  });

  it("keeps a later page in place while its sessions change", async () => {
    const { h, watch } = await startConsole(CONFIG);
    storeMany(h, 60, () => undefined);
    const { next } = await (await watch("sessions")).current();
    const second = await watch("sessions", { before: next });
    const before = await second.current();
    h.model.hold();
    await h.dm("hi", { from: "n3" });
    const after = await second.current();
    expect(keysOf(after)).toEqual(keysOf(before));
    expect(after.sessions.filter(({ state }) => state === "running")).toMatchObject([
      { key: "agent:main:test:direct:n3" },
    ]);
  });
});
