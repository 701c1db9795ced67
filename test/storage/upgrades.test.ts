import { expect, it } from "vitest";
import { agentSchema } from "../../storage/agent/schema.ts";
import { agentDatabaseFile, AgentStore } from "../../storage/agent/store.ts";
import { countWaitingFailures } from "../../storage/agent/unanswered.ts";
import { Database } from "../../storage/database.ts";
import { sharedDatabaseFile, sharedSchema, SharedStore } from "../../storage/shared/store.ts";
import { scratchDir } from "../support/scratch.ts";

const inFormat1 = (file, schema) =>
  new Database(file, { ...schema, migrations: schema.migrations.slice(0, 1) }, "write");

it.each(["read", "write"])("pairing in format 1 can be listed when it is opened to %s", (access) => {
  const state = scratchDir();
  const old = inFormat1(sharedDatabaseFile(state), sharedSchema);
  old.run("INSERT INTO pairing_requests VALUES ('test', 'default', '1', 'Ana', '1', NULL, 'CODE', 9)");
  old.run("INSERT INTO paired_senders VALUES ('test', 'default', '2', 5)");
  old.close();

  const { db, pairing } = new SharedStore(state, access);
  expect([pairing.waiting("test", 0), pairing.senders("test")]).toMatchObject([
    [{ senderName: "Ana", code: "CODE" }],
    [{ senderId: "2", senderName: null, approvedAt: 5 }],
  ]);
  db.close();
});

it("an upgrade indexes the senders, chatter and failures that are stored, and passes over a row that is not JSON", () => {
  const state = scratchDir();
  const old = inFormat1(agentDatabaseFile(state, "main"), agentSchema);
  old.run("INSERT INTO sessions (key, started_at, last_interaction_at) VALUES ('room', 1, 1)");
  const sql = `INSERT INTO messages (session_key, source, received_at, message, prompt, fate, timeline)
               VALUES ('room', '', ?, ?, ?, ?, '[]')`;
  old.run(sql, 7, '{"sender":{"name":"Ana"}}', '{"kind":"unaddressed"}', "history");
  old.run(sql, 8, '{"sender":{"na', null, "failed");
  old.close();

  const { db, browsing } = new AgentStore(state, "main");
  expect([browsing.sessions(9), countWaitingFailures(db, 9)]).toMatchObject([[{ people: "Ana", lastMessageAt: 7 }], 1]);
  db.close();
});
