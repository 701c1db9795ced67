import { AgentStore } from "../../storage/agent/store.ts";
import { user } from "../../test/support/fake-telegram.ts";
import { range, waitFor } from "../rig/figures.ts";

const TABLES = {
  sessions: "key",
  messages: "session_key",
  transcript: "session_key",
  journal: "session_key",
  outbox: "session_key",
};

/** Has the gateway answer chat 1 once, and then multiplies the rows of that real turn. */
async function multiply(rig, copy) {
  await rig.startUp();
  await rig.gateway.stop();
  const { db } = new AgentStore(rig.stateDir, "main");
  const repeat = (table, times, changed) => {
    const names = db.all("SELECT name FROM pragma_table_info(?) WHERE name <> 'id'", table).map(({ name }) => name);
    const values = names.map((name) => changed[name] ?? name);
    db.run(
      `WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${times}),
         original AS MATERIALIZED (SELECT * FROM ${table})
       INSERT INTO ${table} (${names.join()}) SELECT ${values.join()} FROM copies CROSS JOIN original`,
    );
  };
  db.atomically(() => copy(repeat, db));
  db.close();
}

/** The chat of a seeded session, for `n` from 1 to one less than their count. */
export const seededChat = (n) => 100_000 + ((n * 7919) % 1_000_003);

/** Leaves this many sessions, each with all that one answered turn leaves. */
export const seedSessions = (rig, count) =>
  multiply(rig, (repeat) => {
    // Scattered, as real IDs are. It is `seededChat` in SQL.
    const peer = "(100000 + n * 7919 % 1000003)";
    for (const [table, column] of Object.entries(TABLES))
      repeat(table, count - 1, { [column]: `'agent:main:telegram:direct:' || ${peer}`, source: `source || ${peer}` });
  });

/** Leaves chat 1 with this many messages in its transcript, and the fates and journal that go with them. */
export const seedTranscript = (rig, messages) =>
  multiply(rig, (repeat, db) => {
    for (const table of Object.keys(TABLES).slice(1)) repeat(table, messages / 2 - 1, { platform_id: "'old' || n" });
    db.run("UPDATE sessions SET window_turns = ?", messages / 2);
  });

/** Leaves chat 1 with this many turns. With `image`, a photo came with each, and no two are the same. */
export async function seedPhotos(rig, turns, image) {
  await rig.startUp();
  const seen = rig.telegram.sent.length;
  rig.telegram.dm(user(1), "look", image && rig.telegram.photo(image));
  await waitFor("a reply", () => rig.telegram.sent.length > seen);
  await rig.gateway.stop();
  const { db, transcript } = new AgentStore(rig.stateDir, "main");
  const key = "agent:main:telegram:direct:1";
  const original = transcript.latest(key, 2).map(({ entry }) => JSON.stringify(entry));
  for (const turn of range(turns - 1)) {
    db.atomically(() => {
      for (const entry of original.map((json) => JSON.parse(json))) {
        // The end of the photo is padding.
        for (const part of entry.content.filter(({ type }) => type === "image"))
          part.data = part.data.slice(0, -8) + String(turn).padStart(8, "0");
        transcript.append(key, { id: db.lastId("transcript") + 1, at: Date.now(), turn: -turn, entry });
      }
    });
  }
  db.run("UPDATE sessions SET window_turns = ?", turns + 1);
  db.close();
}
