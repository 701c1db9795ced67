import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { expect, it } from "vitest";
import { agentSchema } from "../../storage/agent/schema.ts";
import { agentDatabaseFile, AgentStore } from "../../storage/agent/store.ts";
import { Database } from "../../storage/database.ts";
import { user } from "../support/fake-telegram.ts";
import { createEchoInstall, until } from "../support/process.ts";

const KEY = "agent:main:telegram:direct:7";
const FIRST = { ...agentSchema, migrations: agentSchema.migrations.slice(0, 1) };

it("an upgrade moves more files than fit in the heap, also after a kill, and an export has them as before", async () => {
  const rig = await createEchoInstall();
  const file = agentDatabaseFile(rig.stateDir, "main");
  const entries = Array.from({ length: 32 }, () => {
    const image = { type: "image", data: randomBytes(3_000_000).toString("base64"), mimeType: "image/png" };
    return JSON.stringify({ role: "user", content: [image], said: [] });
  });
  const old = new Database(file, FIRST, "write");
  old.run("INSERT INTO sessions (key, started_at, last_interaction_at) VALUES (?, ?, ?)", KEY, Date.now(), Date.now());
  for (const entry of entries)
    old.run("INSERT INTO transcript (session_key, at, role, entry) VALUES (?, 1, 'user', ?)", KEY, entry);
  old.close();
  rig.wrapper.push("env", "NODE_OPTIONS=--max-old-space-size=96");

  const killed = rig.launch(["gateway", "--port", "0"]);
  await until(() => statSync(`${file}-wal`, { throwIfNoEntry: false })?.size > 3_000_000);
  await killed.kill();
  await rig.gateway();
  rig.telegram.dm(user(7), "hello");
  await until(() => rig.texts(7).length > 0);

  const { db } = new AgentStore(rig.stateDir, "main", "read");
  expect(db.get("SELECT count(*) AS files FROM files")).toEqual({ files: 32 });
  expect(db.get("SELECT max(length(entry)) AS longest FROM transcript WHERE role = 'user'").longest).toBeLessThan(2000);
  db.close();
  const lines = (await rig.run(["sessions", "export", KEY])).stdout.split("\n").slice(1);
  const changed = entries.filter(
    (entry, index) => lines[index] !== `{"id":${index + 1},"at":1,"turn":null,"entry":${entry}}`,
  );
  expect(changed.length).toBe(0);
});
