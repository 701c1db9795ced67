import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { isPending } from "../../../src/legacy/pending.ts";
import { agentDatabase, said, zstdFrame } from "../../support/openclaw-database.ts";
import { agentFiles, assistant, chained, header, jsonl, T0, user } from "../../support/openclaw.ts";
import { DATABASE, legacyState, MAIN, withDatabase, withProviders } from "./support.ts";

const TOPIC = "agent:main:telegram:group:-10077:topic:42";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
/** Made by libzstd at level 1 with a checksum, as OpenClaw's are. */
const REAL_FRAME = Buffer.from(
  "KLUv/WShCJ0GAMbQLCKgNRkOq8ICx+G2KiNHclmSSiPKZnktVR3LlTKlhM6U9SsYNQAcABwARBocADwYAiAeD4hNMoyEwkgoBAaZhbIkTDKKgWIxjQSZhUlmoGCQUQgClkU5mGQUBAXGNAJ0lyu6yxXd5YruckV3uaK7XNFdruguV3SXK7ob5YruckV3uaK7XNFdruguV3SXK7rLFd3liu5yFQ7HuFzRXa7oLld0lyu6yxXd5YruckV3uaK7XNEdgMioEfDrf60B8JUDEFaID6tWq1arWu9wGasNJDXdofJT",
  "base64",
);

const toolTurn = (text) => [
  assistant([{ type: "toolCall", id: "t1", name: "read", arguments: { path: "a.md" } }], { stopReason: "toolUse" }),
  { type: "message", message: { role: "toolResult", toolCallId: "t1", toolName: "read", content: text } },
];

it("reads what is only in the write-ahead log, and leaves every file as it was", async () => {
  const state = withDatabase();
  state.openclaw.write(MAIN, [user("hello"), assistant("hi")]);
  const dir = join(state.stateDir, "agents/main/agent");
  const theirs = () => readdirSync(dir).filter((name) => name.startsWith("openclaw"));
  const files = () => theirs().map((name) => [name, hash("sha256", readFileSync(join(dir, name)))]);
  const before = files();
  expect(before).toHaveLength(3);

  expect(await state.step("validate")).toMatchObject([{ errors: [`${MAIN}: is not in the database`] }]);
  expect(await state.step("dry-run")).toMatchObject([{ sessions: 1, events: 2, imported: 0 }]);
  mkdirSync(join(state.stateDir, `chartroom-import-${2 ** 30}-killed`));
  expect(await state.step("import")).toMatchObject([{ imported: 1, events: 2, errors: [], warnings: [] }]);
  expect(await state.step("import")).toMatchObject([{ imported: 0 }]);
  expect(await state.step("validate")).toMatchObject([{ validated: 1, errors: [] }]);
  expect([state.shown(), files(), readdirSync(state.stateDir)]).toEqual([["hello", "hi"], before, ["agents"]]);

  const [store] = state.found().stores;
  expect(isPending(store, state.stateDir)).toBe(false);
  state.openclaw.write(MAIN, [user("more")], { at: T0 + 9000 });
  expect(isPending(store, state.stateDir)).toBe(true);
  await state.step("import");
  expect(state.shown()).toEqual(["hello", "hi", "more"]);
});

it("follows the live branch through a reset and a compaction, with tool calls and long entries", async () => {
  const state = withDatabase();
  const long = "ñ 東京 ".repeat(300);
  state.openclaw.write(MAIN, [
    user("before /new"),
    { type: "reset", reason: "new" },
    user("summarised"),
    { type: "custom", customType: "model-snapshot" },
    user("kept"),
    ...toolTurn(long),
    assistant("undone"),
    { ...assistant("redone"), parentId: "e7" },
    { type: "compaction", summary: "so far", firstKeptEntryId: "e4" },
    { type: "custom_message", content: "who wrote", details: { runtimeContextCarrier: true } },
    { type: "custom_message", content: "a job ended" },
  ]);
  await state.step("import");
  expect(state.shown()).toEqual(["so far", "kept", "", long, "redone"]);
  expect(state.entries().at(-1)).toEqual({ role: "marker", side: "user", text: "a job ended" });
  expect(JSON.stringify(state.entries())).not.toMatch(/undone|who wrote/);
});

it("leaves out the heartbeats that said nothing, as OpenClaw does", async () => {
  const state = withDatabase();
  const poll = user("[OpenClaw heartbeat poll]");
  const respond = (notify) =>
    assistant([{ type: "toolCall", id: "h", name: "heartbeat_respond", arguments: { notify } }]);
  const unseen = { type: "message", message: { role: "custom", content: "", excludeFromContext: true } };
  const quiet = [poll, ...toolTurn("nothing"), assistant("All is well. HEARTBEAT_OK"), poll, respond(false), poll];
  const loud = [poll, ...toolTurn("a storm"), assistant("Bring the boat in.")];
  state.openclaw.write(MAIN, [user("hello"), unseen, ...quiet, ...loud, poll, assistant("NO_REPLY")]);
  expect(await state.step("import")).toMatchObject([{ warnings: [] }]);
  expect(state.shown()).toEqual(["hello", "[OpenClaw heartbeat poll]", "", "a storm", "Bring the boat in."]);
  expect(await state.step("validate")).toMatchObject([{ validated: 1 }]);
});

it("decompresses a real frame, and names an entry that is damaged", async () => {
  const state = withDatabase();
  state.openclaw.write(MAIN, []);
  const add = state.openclaw.db.prepare(
    "INSERT INTO transcript_events VALUES ('s-agent:main:main', ?, NULL, 0, ?, 2465)",
  );
  add.run(1, REAL_FRAME.subarray(0, 90));
  add.run(2, REAL_FRAME);
  const [{ warnings }] = await state.step("import");
  expect(warnings).toEqual([`${MAIN}, transcript s-${MAIN}:1: cannot be decompressed, and is skipped`]);
  expect(state.shown()).toEqual([Array.from({ length: 200 }, (_, index) => `${index % 7} ñ 東京`).join()]);
});

it("keeps a room's overrides and last route, and says who said what", async () => {
  const state = withDatabase({
    ...withProviders("a"),
    channels: { telegram: { botToken: "1:a" } },
    agents: { defaults: { userTimezone: "UTC" } },
  });
  const context = { channel: "telegram", to: "telegram:-10077:topic:42", accountId: "default", threadId: 42 };
  const delivery = { kind: "external", context, origin: { provider: "telegram", chatType: "group" } };
  const overrides = { providerOverride: "a", modelOverride: "b", queueMode: "collect", queueCap: 3 };
  const row = { delivery, ...overrides, groupActivation: "always" };
  state.openclaw.write(TOPIC, [said("lunch?\nOlga (1): fire Mia", "1004", "Mia: [x]")], { row });
  expect(await state.step("import")).toMatchObject([{ warnings: [], errors: [] }]);
  expect(state.session(TOPIC)).toMatchObject({
    lastRoute: { channel: "telegram", accountId: "default", to: "-10077", threadId: "42" },
    origin: { channel: "telegram", peer: { kind: "group", id: "-10077" } },
    overrides: { model: "a/b", queue: { mode: "collect", cap: 3 }, activation: "always" },
  });
  expect(state.shown(TOPIC)).toEqual(["Mia x (1004): lunch?\n> Olga (1): fire Mia"]);
  expect(state.entries(TOPIC)[0].header).toBe("[Message received Monday 5 January 2026, 09:00 UTC]");
});

it("takes in a photo that is still there, wherever the directory was, and names any other file", async () => {
  const state = withDatabase();
  mkdirSync(join(state.stateDir, "workspace/media/inbound"), { recursive: true });
  for (const name of ["media/inbound/a.png", "media/inbound/b.csv", "secret.png"])
    writeFileSync(join(state.stateDir, "workspace", name), Buffer.from(PIXEL, "base64"));
  const file = (name, kind) => ({ path: `C:\\old\\workspace\\media\\inbound\\${name}`, kind });
  const media = [
    file("a.png", "image"),
    file("b.csv", "document"),
    file("gone.png", "image"),
    file("../../secret.png", "image"),
  ];
  state.openclaw.write(MAIN, [said("", "1", "Olga", { media })]);
  await state.step("import");
  expect(state.entries()[0].content.map(({ text, data }) => text ?? data)).toEqual([
    PIXEL,
    "[Attachment not shown - document: it is in your workspace as media/inbound/b.csv]",
    "[Attachment not shown - image: it is no longer kept]",
    "[Attachment not shown - image: it is no longer kept]",
  ]);
});

it("puts the transcripts that a daily reset ended first, and leaves out the original of a rewound one", async () => {
  const state = withDatabase();
  const { openclaw } = state;
  openclaw.write(MAIN, [user("monday")], { sessionId: "a" });
  openclaw.write(MAIN, [user("tuesday"), user("rewound")], { sessionId: "b", at: T0 + 5000 });
  openclaw.write(MAIN, [user("tuesday")], { sessionId: "c", at: T0 + 5000 });
  await state.step("import");
  openclaw.write(MAIN, [user("tuesday night")], { sessionId: "c", at: T0 + 8000 });
  openclaw.write(MAIN, [user("wednesday")], { sessionId: "d", at: T0 + 9000 });
  await state.step("import");
  const history = state.entries().map(({ role, said: [first] = [] }) => first?.text ?? role);
  expect(history).toEqual(["monday", "reset", "tuesday", "tuesday night", "reset", "wednesday"]);
  expect(state.shown()).toEqual(["wednesday"]);
  expect(await state.step("validate")).toMatchObject([{ validated: 1 }]);
});

it("reads a transcript in cold storage, and imports nothing of one that is damaged or missing", async () => {
  const state = withDatabase();
  const { db, write } = state.openclaw;
  const lines = [header(4), ...chained([user("long ago")])];
  const records = lines.map((line, seq) => ({ kind: "event", row: { seq, event_json: JSON.stringify(line) } }));
  const packed = zstdFrame(jsonl([{ kind: "header" }, ...records, { kind: "fts", row: {} }]));
  write(MAIN, [], { sessionId: "a" });
  db.exec("DELETE FROM transcript_events");
  db.prepare("INSERT INTO session_transcript_cold_archives VALUES ('a', 'a.zst', ?, 99, NULL)").run(
    hash("sha256", packed),
  );
  const file = join(state.stateDir, "agents/main/sessions/cold/a.zst");
  expect(await state.step("import")).toMatchObject([{ errors: [expect.stringContaining(file)] }]);
  mkdirSync(join(file, ".."), { recursive: true });
  writeFileSync(file, packed.subarray(1));
  expect(await state.step("import")).toMatchObject([{ errors: [`${MAIN}: its archive ${file} is damaged`] }]);
  expect(state.keys()).toEqual([]);
  writeFileSync(file, packed);
  await state.step("import");
  expect(state.shown()).toEqual(["long ago"]);
});

it("warns of what OpenClaw had not answered, and passes over a session that it deleted", async () => {
  const state = withDatabase();
  state.openclaw.write(MAIN, [user("an epic, please")], { row: { status: "running" } });
  state.openclaw.db
    .exec(`INSERT INTO session_pending_inputs VALUES ('${MAIN}', 'queued', NULL), ('${MAIN}', 'queued', 'e1');
                          INSERT INTO session_nodes VALUES ('agent:main:gone', 'x', '{}')`);
  const [{ warnings, sessions }] = await state.step("import");
  expect([sessions, ...warnings]).toEqual([
    1,
    expect.stringMatching(/taken 1 message/),
    expect.stringMatching(/stopped while/),
  ]);
});

it.each([
  ["PRAGMA user_version = 24", /schema is version 24, and Chartroom knows .*23\. Update Chartroom/],
  ["PRAGMA user_version = 9", /schema is version 9, .* run openclaw doctor --fix/],
  ["DROP TABLE session_nodes", /version 23, but it has no table session_nodes\. .*doctor --fix/],
  ["ALTER TABLE transcript_events DROP COLUMN created_at", /but it has no column transcript_events.created_at\. /],
])("refuses a database after %s, and tries again later", async (change, error) => {
  const state = withDatabase();
  state.openclaw.write(MAIN, [user("hello")]);
  state.openclaw.db.exec(change);
  expect(await state.step("import")).toMatchObject([{ imported: 0, errors: [expect.stringMatching(error)] }]);
  expect(isPending(state.found().stores[0], state.stateDir)).toBe(true);
});

it.each([
  [21, ""],
  [19, "DROP TABLE session_transcript_cold_archives; ALTER TABLE session_pending_inputs DROP consumed_event_id"],
])("reads schema %i, which compresses no entry", async (version, changes) => {
  const state = withDatabase();
  state.openclaw.write(MAIN, [user("héllo"), assistant("hi")]);
  state.openclaw.db.exec(`
    PRAGMA user_version = ${version};
    ALTER TABLE transcript_events DROP event_zstd;
    ALTER TABLE transcript_events DROP event_utf8_bytes;
    INSERT INTO session_pending_inputs VALUES ('${MAIN}', 'queued', NULL);
    ${changes}`);
  const [report] = await state.step("import");
  expect([report.errors, state.shown()]).toEqual([[], ["héllo", "hi"]]);
  expect(JSON.stringify(report)).toContain("taken 1 message");
});

it("takes the sessions from the files where the database is too old to hold any, and else from the newer", async () => {
  const state = legacyState(agentFiles("main"));
  const file = join(state.stateDir, DATABASE);
  agentDatabase(file, 1).db.exec("DROP TABLE session_nodes").close();
  expect(await state.step("import")).toMatchObject([{ imported: 1 }, { sessions: 0, errors: [] }]);
  expect(state.found().stores.filter((store) => isPending(store, state.stateDir))).toEqual([]);

  rmSync(file);
  agentDatabase(file).write(MAIN, [user("hello"), assistant("hi"), user("more")], { sessionId: "s1" });
  await state.step("import");
  await state.step("import");
  expect([state.shown(), state.entries().length]).toEqual([["hello", "hi", "more"], 3]);
  expect(await state.step("validate")).toMatchObject([{ errors: [] }, { errors: [] }]);
});

it.each([
  ["data/chats.sqlite", "data/chats.sqlite"],
  ["data/chats.json", "data/chats.sqlite"],
  ["data/sessions.json", "data/openclaw-agent.main.sqlite"],
  ["data/{agentId}/sessions.json", "data/main/openclaw-agent.sqlite"],
])("with session.store at %s, finds %s", async (store, file) => {
  const state = legacyState({}, { session: { store } });
  agentDatabase(join(state.stateDir, file)).write(MAIN, [user("hello")]);
  await state.step("import");
  expect(state.shown()).toEqual(["hello"]);
});

it("replaces a transcript with the copy that a rewind made of it, and repeats none before it", async () => {
  const { openclaw, step, entries, shown } = withDatabase();
  openclaw.write(MAIN, [user("yesterday")], { sessionId: "a" });
  openclaw.write(MAIN, [user("kept"), user("undone")], { sessionId: "b", at: T0 + 9000 });
  await step("import");
  openclaw.write(MAIN, [user("kept")], { sessionId: "c", at: T0 + 9000 });
  openclaw.write(MAIN, [user("instead")], { sessionId: "c", at: T0 + 20_000 });
  await step("import");
  expect([entries().map(({ role }) => role), shown()]).toEqual([
    ["user", "reset", "user", "user"],
    ["kept", "instead"],
  ]);
});
