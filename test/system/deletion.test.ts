import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { cliOf } from "../released/cli.mjs";
import { unpack } from "../released/releases.ts";
import { user } from "../support/fake-telegram.ts";
import { sample } from "../support/files.ts";
import { createEchoInstall, until } from "../support/process.ts";
import { residue, spellingsOf } from "../support/residue.ts";

const [ada, bob] = [user(5550001, "Adalind"), user(5550002, "Bob")];
const ADA = ["--channel", "telegram", "--sender", "5550001"];
const ROOM = -1001234;
const PDF = sample("report.pdf");
const BYTES = Buffer.from("\0the-bytes-of-her-upload-0123456789");
const HERS = ["zebrafish", "Adalind", "adalind", "5550001", "%PDF-", ...spellingsOf(BYTES.subarray(1))];

async function startWithAda() {
  const rig = await createEchoInstall();
  const { telegram, texts } = rig;
  const gateway = await rig.gateway();
  const answered = async (chat, write) => {
    const before = texts(chat).length;
    const written = write();
    await until(() => texts(chat).length > before);
    return written;
  };
  await answered(ada.id, () => telegram.dm(ada, "my zebrafish", telegram.document(BYTES, "zebrafish.bin")));
  await answered(ada.id, () => telegram.dm(ada, "a report", telegram.document(PDF, "r.pdf", "application/pdf")));
  await answered(bob.id, () => telegram.dm(bob, "my aardvark"));
  const chatter = telegram.group(ROOM, ada, "zebrafish in the room");
  await answered(ROOM, () => telegram.group(ROOM, bob, "@rig_bot a badger?", { replyTo: chatter.message }));
  await until(async () => (await rig.json(["why", "badger"]))[0].fate === "answered");
  return { ...rig, running: gateway, answered, chatter };
}

it("exports and forgets a person while the gateway runs, and deletes a session while it does not", async () => {
  const { stateDir, home, telegram, run, json, running, answered, chatter } = await startWithAda();
  const exported = await run(["export", ...ADA, "--files", "out"]);
  expect(exported.stdout).toMatch(/my zebrafish.*zebrafish in the room/s);
  expect(exported.stdout).not.toMatch(/aardvark/);
  const files = readdirSync(join(home, "out")).map((name) => [name, readFileSync(join(home, "out", name))]);
  expect(files).toEqual([
    ["1-zebrafish.bin", BYTES],
    ["2-r.pdf", PDF],
  ]);

  const before = residue(stateDir, HERS);
  expect((await run(["forget", ...ADA])).stdout).toMatch(
    /direct:5550001 +whole.*their part.*Nothing has been changed/s,
  );
  expect(residue(stateDir, HERS)).toEqual(before);
  expect(await run(["forget", ...ADA, "--yes"])).toMatchObject({ code: 0, stdout: expect.stringContaining("backups") });
  telegram.redeliver(chatter.update, { newId: true });
  await answered(ROOM, () => telegram.group(ROOM, bob, "@rig_bot a camel?"));
  expect(residue(stateDir, HERS)).toEqual([]);
  expect(await run(["export", ...ADA])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing is stored"),
  });
  expect(await run(["forget", "--channel", "telegramm", "--sender", "1"])).toMatchObject({ code: 2 });

  await running.kill();
  expect(await run(["sessions", "delete", "agent:main:telegram:direct:5550002"])).toMatchObject({ code: 0 });
  expect(residue(stateDir, ["aardvark"])).toEqual([]);
  expect((await json(["sessions", "list"])).map(({ key }) => key)).toEqual([`agent:main:telegram:group:${ROOM}`]);
});

it.each([
  ["its rows go", ({ plan }) => plan?.scopes],
  ["the database is rewritten", ({ plan }) => !plan],
])("finishes a deletion at the next start after a kill -9 while %s", async (_when, isDue) => {
  const { stateDir, launch, gateway, running, telegram, answered } = await startWithAda();
  // A large database is rewritten in a thread, which takes long enough to be killed in.
  const store = new AgentStore(stateDir, "main");
  store.db.get("PRAGMA busy_timeout = 5000");
  store.db.run("INSERT INTO files VALUES ('ballast', zeroblob(60000000))");
  const shared = new SharedStore(stateDir, "read");
  // Its write lock holds the deletion up once the plan is stored.
  if (isDue({ plan: { scopes: [] } })) store.db.run("BEGIN IMMEDIATE");

  const command = launch(["forget", ...ADA, "--yes"]);
  await until(() => shared.deletions.unfinished().some(isDue));
  await running.kill();
  expect([await command.ended, command.stderr]).toEqual([1, expect.stringContaining("does not answer")]);
  expect(residue(stateDir, ["zebrafish"])).not.toEqual([]);
  for (const { db } of [store, shared]) db.close();

  await gateway();
  expect(residue(stateDir, HERS)).toEqual([]);
  await answered(ROOM, () => telegram.group(ROOM, bob, "@rig_bot still there?"));
});

it("forgets people in what release 0.1.0 stored", () => {
  const { stateDir } = unpack("0.1.0", "settled");
  const cli = cliOf(process.cwd(), stateDir);
  const words = ["Heron", "own a boat", "lunch?"];
  expect(new Set(residue(stateDir, words).map((found) => found.split(":")[1]))).toEqual(new Set(words));
  for (const sender of ["compacted", "ana"]) cli("forget", "--channel", "telegram", "--sender", sender, "--yes");
  expect(residue(stateDir, words)).toEqual([]);
  expect(cli("why", "noodles")).toContain("history");
});
