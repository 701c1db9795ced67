// Chartroom takes over a state directory that the real OpenClaw wrote (record.ts). The tests of a move run in order.
// It gets the messages that OpenClaw got next, and its requests must hold the same turns. The two frame a person's message
// differently, so that is compared by a marker in its text. The model's words, tool calls and results are compared whole.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newText, textOf } from "../support/fake-model.ts";
import { API_KEY, FRIEND, GATEWAY_TOKEN, MEMBER, OWNER, PORTS, TOPIC } from "./config.ts";
import { LONG_ANSWER, LONG_QUESTION, NEXT } from "./history.ts";
import { recording, RECORDING_DIR, setUpMove } from "./move.ts";
import { imagesOf, instructionsOf, speakersOf, turnsOf } from "./turns.ts";
import { call, CHATS } from "./world.ts";

const { owner, friend, stranger, group, topic, ops } = CHATS;
const VALIDATE = ["doctor", "--session-sqlite", "validate", "--session-sqlite-all-agents"];
const isEarlierRelease = process.env.OPENCLAW_RELEASE.localeCompare("2026.9.6", "en", { numeric: true }) < 0;
const SESSION_KEYS = [
  "agent:main:main",
  `agent:main:telegram:direct:${friend.id}`,
  `agent:main:telegram:group:${group.id}`,
  `agent:main:telegram:group:${topic.id}:topic:${TOPIC}`,
  `agent:ops:telegram:group:${ops.id}`,
];

const wordsOf = ({ messages }) => messages.map(textOf).join("\n");
const filesIn = (body) =>
  ["soul", "identity", "user", "memory", "ops"].filter((name) => wordsOf(body).includes(`file-${name}`));
const lastResult = (requests) => textOf(requests.at(-1).body.messages.findLast(({ role }) => role === "tool"));

// Without these, a comparison could pass because OpenClaw never did what it is about.
describe("what OpenClaw did", () => {
  it("left write-ahead logs when it was killed", () => {
    for (const database of ["state/openclaw.sqlite", "agents/main/agent/openclaw-agent.sqlite"]) {
      expect(readFileSync(join(RECORDING_DIR, "killed", `${database}-wal`)).length).toBeGreaterThan(0);
    }
  });

  it("went on in each chat from its history", () => {
    const turns = (chat) => turnsOf(recording.next[chat]);
    expect(turns("owner")[0]).toEqual({ user: "said-morning" });
    expect(turns("owner")).toContainEqual(expect.objectContaining({ result: expect.stringContaining("geranium") }));
    expect(turns("friend")).toContainEqual({ assistant: "answer-back" });
    expect(turns("group")).toContainEqual({ assistant: "answer-thanks" });
    expect(turns("topic")[0]).toEqual({ user: "summary-trip" });
    expect(turns("topic")).toContainEqual({ user: "said-friday" });
    expect(turns("ops")).toContainEqual(expect.objectContaining({ call: "write" }));
    expect(imagesOf(recording.next.friend)).toHaveLength(1);
  });
});

/** What holds however Chartroom took over. */
function carriesOn(move) {
  /** By chat, what the next message led to. */
  const next = {};
  function requestIn(chat) {
    if (!next[chat]) throw new Error(`The next message in the chat "${chat}" was not answered.`);
    return next[chat].requests[0].body;
  }

  it("starts on the same config, and answers the message that was waiting but not the one before it again", async () => {
    [next.owner] = await Promise.all([move.world.say(owner, NEXT.owner), move.start()]);
    expect(move.world.telegram.sent.map(({ text }) => text)).toEqual(["answer-nextOwner"]);
    expect(move.world.model.requests.map(({ body }) => newText(body).match(/said-\w+/g))).toEqual([["said-nextOwner"]]);
  });

  it.each(["friend", "group", "topic", "ops"])("answers the next message in the chat `%s`", async (chat) => {
    next[chat] = await move.world.say(CHATS[chat], NEXT[chat]);
    expect(next[chat].reply.threadId).toBe(chat === "topic" ? TOPIC : undefined);
  });

  it.each(Object.keys(NEXT))("sends the model the turns that OpenClaw sent for `%s`", (chat) => {
    expect(turnsOf(requestIn(chat))).toEqual(turnsOf(recording.next[chat]));
  });

  it("sends nothing from before /new, nor what /compact replaced", () => {
    expect(wordsOf(requestIn("owner"))).toContain("said-morning");
    expect(wordsOf(requestIn("owner"))).not.toMatch(/(?:said|answer)-(?:persona|cat)\b/);
    // The summary quotes some of what it replaced.
    const [, summary] = /<summary>\n(.*summary-trip.*)\n<\/summary>/s.exec(wordsOf(recording.next.topic));
    expect(wordsOf(requestIn("topic"))).toContain(summary);
    expect(wordsOf(requestIn("topic")).replace(summary, "")).not.toMatch(/(?:said|answer)-(?:trip|train|bags)\b/);
  });

  it("sends the compressed entries whole", () => {
    expect(wordsOf(requestIn("owner"))).toContain(LONG_QUESTION);
    expect(wordsOf(requestIn("owner"))).toContain(LONG_ANSWER);
  });

  it("sends the photo", () => {
    expect(imagesOf(requestIn("friend"))).toHaveLength(1);
  });

  it.each(["group", "ops"])("says who said what in `%s`", (chat) => {
    const names = [OWNER, FRIEND, MEMBER].map((person) => person.first_name);
    expect(speakersOf(requestIn(chat), names)).toEqual(speakersOf(recording.next[chat], names));
  });

  // After a restart, 2026.9.4 itself does not send that.
  it.skipIf(isEarlierRelease)("sends what the group said since the bot last spoke there", () => {
    expect(wordsOf(recording.next.group)).toContain("said-cake");
    expect(wordsOf(requestIn("group"))).toContain("said-cake");
  });

  it("keeps /model and /think, each in its own chat", () => {
    const choices = (requestOf) =>
      Object.keys(NEXT).map((chat) => [chat, requestOf(chat).model, requestOf(chat).reasoning_effort === "high"]);
    expect(choices(requestIn)).toEqual(choices((chat) => recording.next[chat]));
    expect([requestIn("group").model, requestIn("owner").reasoning_effort]).toEqual(["second", "high"]);
  });

  it("keeps /queue, /verbose and /activation", async () => {
    const answer = async (chat, command) => (await move.world.ask(chat, command, /./)).reply.text;
    expect.soft(await answer(owner, "/queue")).toMatch(/collect.*\b7\b/s);
    expect.soft(await answer(ops, "/verbose@rig_bot")).toMatch(/^Verbose\W.*\bon\b/i);
    expect.soft(await answer(ops, "/status@rig_bot")).toMatch(/Activation: always/i);
  });

  it("gives a pairing code to a new stranger, none to the paired, and keeps out whoever was not approved", async () => {
    move.world.write(stranger, "Am I in yet? said-stranger");
    await move.world.ask({ id: MEMBER.id, from: MEMBER }, "Let me in. said-newcomer", /pairing/i);
    const sentToPaired = [owner, friend].flatMap(({ id }) => move.world.telegram.sentTo(id));
    expect(sentToPaired.filter(({ text }) => /pairing/i.test(text))).toEqual([]);
    expect(["stranger", "newcomer"].flatMap(move.world.requestsFor)).toEqual([]);
  });

  it("gives every chat the persona, and only the owner's the private files", () => {
    const persona = ["soul", "identity"];
    expect(Object.fromEntries(Object.keys(NEXT).map((chat) => [chat, filesIn(requestIn(chat))]))).toEqual({
      owner: [...persona, "user", "memory"],
      friend: persona,
      group: persona,
      topic: persona,
      ops: ["ops"],
    });
    expect(instructionsOf(requestIn("owner"))).toContain("Olga's cat is called Biscuit.");
  });

  it("lists the user's jobs, due when OpenClaw had them due, and none of OpenClaw's own", async () => {
    const listed = (await move.json("cron", "list")).jobs.filter(({ kind }) => kind !== "heartbeat");
    const names = ["brief", "calendar", "dentist", "paused", "renew", "water"];
    expect(listed.map(({ name }) => name).toSorted()).toEqual(names);
    for (const { name, disabled, nextAt } of listed) {
      const was = recording.jobs.find((job) => job.name === name);
      expect.soft([name, !disabled, nextAt]).toEqual([name, was.enabled, was.state.nextRunAtMs ?? null]);
    }
  });

  it.each([
    ["brief", group],
    ["water", friend],
    ["dentist", owner],
    ["calendar", owner],
  ])("runs the job `%s`, and delivers its answer", async (name, chat) => {
    await move.run("cron", "run", name);
    const isAnswer = ({ text }) => text.includes(`answer-${name}`);
    await move.world.until("the job's answer", () => move.world.telegram.sent.some(isAnswer));
    expect(move.world.telegram.sent.filter(isAnswer).map(({ chatId }) => chatId)).toEqual([chat.id]);
  });

  it("has changed none of OpenClaw's files", () => {
    expect(move.changedFiles()).toEqual([]);
  });

  it("finds with memory_search what OpenClaw wrote down", async () => {
    const replies = [call("memory_search", { query: "spare key" })];
    const { requests } = await move.world.say(owner, "Where was it? said-search", { replies });
    expect(lastResult(requests)).toContain("geranium");
  });

  it("remembers through `edit` and `write` beyond /new", async () => {
    const edit = call("edit", { path: "MEMORY.md", edits: [{ oldText: "Biscuit", newText: "Marzipan" }] });
    const write = call("write", { path: "memory/2026-01-06.md", content: "The boat lies at pier nineteen.\n" });
    await move.world.say(owner, "Remember that, and the boat. said-remember", { replies: [edit, write] });
    await move.world.ask(owner, "/new", /new/i);

    const replies = [call("memory_search", { query: "boat" })];
    const { requests } = await move.world.say(owner, "What do you know? said-recall", { replies });
    expect(wordsOf(requests[0].body)).not.toContain("said-remember");
    expect(instructionsOf(requests[0].body)).toContain("Olga's cat is called Marzipan.");
    expect(lastResult(requests)).toContain("pier nineteen");
  });

  it("goes on from its own history after a restart", async () => {
    expect(await move.gateway.kill("SIGTERM")).toBe(0);
    await move.start();
    const { requests } = await move.world.say(topic, "@rig_bot and the seats? said-restarted");
    const added = [{ user: "said-nextTopic" }, { assistant: "answer-nextTopic" }];
    expect(turnsOf(requests[0].body)).toEqual([...turnsOf(recording.next.topic), ...added]);
  });

  it("leaves OpenClaw's files as they were, but for the one that it edited", async () => {
    expect(move.changedFiles()).toEqual(["workspace-main/MEMORY.md"]);
  });
}

describe.each([
  ["a clean stop", "stopped"],
  ["kill -9", "killed"],
])("`migrate` after %s", (_, state) => {
  const move = setUpMove(state);

  it("changes nothing in a dry run", async () => {
    await move.run("migrate", "--dry-run");
    expect(move.contents()).toEqual(move.original);
  });

  it("fails the doctor's check before the import", async () => {
    await expect(move.run(...VALIDATE)).rejects.toThrow("exited with 1");
  });

  it("imports, shows no secret, and leaves OpenClaw's files as they were", async () => {
    const printed = await move.run("migrate", "--keys");
    expect(printed).not.toContain(API_KEY);
    expect(printed).not.toContain(GATEWAY_TOKEN);
    const sessions = await move.json("sessions", "list");
    expect(sessions.map(({ key }) => key)).toEqual(expect.arrayContaining(SESSION_KEYS));
    expect(move.changedFiles()).toEqual([]);
  });

  it("imports nothing in a repeat", async () => {
    const stored = async () => ({
      sessions: await move.json("sessions", "list"),
      transcripts: await Promise.all(SESSION_KEYS.map((key) => move.run("sessions", "export", key))),
      jobs: await move.json("cron", "list"),
      paired: await move.json("pairing", "list", "telegram", "--approved"),
    });
    const before = await stored();
    await move.json("migrate", "--keys");
    expect(await stored()).toEqual(before);
  });

  it("passes the doctor's check", async () => {
    await expect(move.run(...VALIDATE)).resolves.toBeTypeOf("string");
  });

  carriesOn(move);

  it("sends the imported key to the model's server", () => {
    const keys = new Set(move.world.model.requests.map(({ headers }) => headers.authorization));
    expect([...keys]).toEqual([`Bearer ${API_KEY}`]);
  });

  it("takes the gateway's token from OpenClaw's secret store, and no other", async () => {
    const statusWith = async (token) => {
      const headers = { authorization: `Bearer ${token}`, connection: "close" };
      return (await fetch(`http://127.0.0.1:${PORTS.gateway}/api/status`, { headers })).status;
    };
    expect([await statusWith(GATEWAY_TOKEN), await statusWith("another-token")]).toEqual([200, 401]);
  });
});

describe("a first start without `migrate`", () => {
  const move = setUpMove("killed");

  carriesOn(move);

  it("uses no stored key, since nobody agreed to that", () => {
    const keys = move.world.model.requests.map(({ headers }) => headers.authorization);
    expect(keys).not.toHaveLength(0);
    expect(keys).not.toContain(`Bearer ${API_KEY}`);
  });

  it("passes the doctor's check", async () => {
    await expect(move.run(...VALIDATE)).resolves.toBeTypeOf("string");
  });
});
