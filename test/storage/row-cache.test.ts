import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { newSession } from "../../src/decisions/session.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { dm } from "../support/messages.ts";
import { scratchDir } from "../support/scratch.ts";

function open(stateDir, access) {
  const store = new AgentStore(stateDir, "main", access);
  onTestFinished(() => store.db.close());
  return store;
}

const keyOf = (id) => `agent:main:${id}`;
const stateOf = (id, fate, at) => ({ id, sessionKey: keyOf(id), fate, joined: null, timeline: [{ fate, at }] });
const contentOf = (id, n) => ({ id, sessionKey: keyOf(id), source: "chat", message: dm("1", `text ${n}`) });

/** Each changes the rows numbered `id`, to values that `n` makes distinct. */
const WRITES = {
  save: ({ sessions }, id, n) => sessions.save({ ...newSession(keyOf(id), n), overrides: { model: `m/${n}` } }),
  saveSnapshot: ({ sessions }, id, n) =>
    sessions.saveSnapshot(keyOf(id), `s${n}`, { version: 1, json: "{}", checksum: n }),
  add: ({ messages }, id, n) =>
    messages.find(id) ??
    messages.add({ ...contentOf(id, n), ...stateOf(id, "received", n), receivedAt: n, entryId: null }),
  saveState: ({ messages }, id, n) => messages.saveState({ ...stateOf(id, "running", n), entryId: n }),
  saveContent: ({ messages }, id, n) => messages.saveContent(contentOf(id, n)),
  moveWindow: ({ db }, id, n) => db.run("UPDATE sessions SET window_start = ? WHERE key = ?", n, keyOf(id)),
  deleteSession: ({ db }, id) => db.run("DELETE FROM sessions WHERE key = ?", keyOf(id)),
  deleteMessage: ({ db }, id) => db.run("DELETE FROM messages WHERE id = ?", id),
};

function read({ sessions, messages }, id) {
  const state = messages.stateOf(id);
  return { session: sessions.get(keyOf(id)), state, content: state && messages.contentOf(id) };
}

it("gives the writer what another connection reads, after any writes and rollbacks", () => {
  const stateDir = scratchDir();
  const [writer, reader] = [open(stateDir, "write"), open(stateDir, "read")];
  const step = fc.record({
    write: fc.constantFrom(...Object.keys(WRITES)),
    id: fc.constantFrom(1, 2),
    isUndone: fc.boolean(),
  });
  let n = 0;
  for (const { write, id, isUndone } of fc.sample(step, { seed: 1, numRuns: 600 })) {
    const work = () => {
      WRITES[write](writer, id, ++n);
      read(writer, id);
      if (isUndone) throw new Error("undone");
    };
    try {
      writer.db.atomically(work);
    } catch (error) {
      if (error.message !== "undone") throw error;
    }
    expect([read(writer, 1), read(writer, 2)], `${write}, step ${n}`).toEqual([read(reader, 1), read(reader, 2)]);
  }
});

it("spares a turn's steps the reading of rows that it has just written", () => {
  const store = open(scratchDir(), "write");
  WRITES.save(store, 1, 1);
  WRITES.add(store, 1, 2);
  read(store, 1);
  const get = vi.spyOn(store.db, "get");
  for (const write of ["save", "saveSnapshot", "saveState"]) WRITES[write](store, 1, 3);
  expect(read(store, 1)).toMatchObject({ session: { state: "s3", startedAt: 3 }, state: { fate: "running" } });
  expect(get).not.toHaveBeenCalled();
});
