// What people said and did while OpenClaw was their gateway.
import { crc32, deflateSync } from "node:zlib";
import { createHold } from "../support/fake-model.ts";
import { FRIEND, GROUP, MEMBER, OWNER } from "./config.ts";
import { call, CHATS } from "./world.ts";

const { owner, friend, stranger, group, topic, ops } = CHATS;

const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}: ñ 東京 🚂`).join("; ");
/** OpenClaw compresses an entry from 1,024 bytes. */
export const LONG_QUESTION = numbered("Stop", 120);
export const LONG_ANSWER = numbered("Leg", 120);

/** Each file holds a marker such as `file-soul`. */
export const FILES = {
  "SOUL.md": "# Soul\n\nSpeak like a ship's pilot. file-soul\n",
  "IDENTITY.md": "# Identity\n\n- Name: Pilot\n- Note: file-identity\n",
  "USER.md": "# User\n\nOlga lives in Porto. file-user\n",
  "MEMORY.md": "# Memory\n\n- Olga's cat is called Tom. file-memory\n",
  "memory/2026-01-05.md": "The spare key is under the geranium.\n",
};

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();

function blackPng(side) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([number(side), number(side), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc(side * (side + 1)))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

async function pair({ ask }, openclaw) {
  for (const chat of [owner, friend]) {
    const { reply } = await ask(chat, "Hi", /pairing code/i);
    await openclaw.run(["pairing", "approve", "telegram", /approve telegram (\w+)/.exec(reply.text)[1]]);
  }
  await ask(stranger, "Hi", /pairing code/i);
}

async function writePersona({ say, ask }) {
  const writes = Object.entries(FILES).map(([path, content]) => ({ name: "write", args: { path, content } }));
  await say(owner, "Be a ship's pilot. said-persona", { replies: [{ toolCalls: writes }] });
  const edit = call("edit", { path: "MEMORY.md", edits: [{ oldText: "Tom", newText: "Biscuit" }] });
  await say(owner, "Remember that my cat is Biscuit. said-cat", { replies: [edit] });
  await ask(owner, "/new", /new session/i);
}

async function talkAsOwner({ say, ask }) {
  const first = await say(owner, "Good morning. said-morning");
  const read = { text: "Let me look.", ...call("read", { path: "memory/2026-01-05.md" }) };
  await say(owner, "Where is the spare key? said-key", { replies: [read] });
  await say(owner, `${LONG_QUESTION} said-long`, { replies: [`${LONG_ANSWER} answer-long`] });
  await say(owner, "What did you mean by this? said-reply", { replyTo: first.reply.message });
  await ask(owner, "/think high", /high/i);
  await ask(owner, "/queue collect cap:7", /collect/i);
}

async function stopARun({ ask, write, until, requestsFor }) {
  const hold = createHold();
  write(owner, "Write me an epic. said-stopped", { replies: [hold.promise] });
  await until("the run to start", () => requestsFor("stopped").length > 0);
  await ask(owner, "/stop", /abort|stop/i);
  hold.release("Too late.");
}

async function talkAsFriend({ say, ask, telegram }) {
  await say(friend, "Hello, I am Fred. said-fred");
  const refusal = { status: 400, message: "The request was refused." };
  await ask(friend, "Try this. said-failed", /./, { replies: Array(10).fill(refusal) });
  await say(friend, "Are you back? said-back");
  // Last, since OpenClaw leaves out the images of older turns.
  await say(friend, "What is in this picture? said-photo", telegram.photo(blackPng(64)));
}

async function talkInGroup({ say, ask, write }) {
  write(group, "Lunch at noon? said-lunch", { from: MEMBER });
  write(group, "Make it one. said-one", { from: FRIEND });
  await say(group, "@rig_bot when is lunch? said-when");
  await say(group, "@rig_bot and where? said-where", { from: MEMBER });
  await ask(group, "/model@rig_bot fake/second", /second/i);
  await say(group, "@rig_bot thanks. said-thanks", { from: FRIEND });
}

async function talkInTopic({ say, ask }) {
  await say(topic, `@rig_bot plan a trip. ${numbered("Town", 60)} said-trip`);
  await say(topic, `@rig_bot by train. ${numbered("Train", 60)} said-train`);
  await say(topic, `@rig_bot with these bags. ${numbered("Bag", 80)} said-bags`);
  await say(topic, "@rig_bot on Friday. said-friday");
  await ask(topic, "/compact@rig_bot", /compacted/i);
  await say(topic, "@rig_bot book it. said-book");
}

async function talkToSecondAgent({ say, ask }) {
  const write = call("write", { path: "SOUL.md", content: "# Soul\n\nBe terse. file-ops\n" });
  await say(ops, "@rig_bot be terse. said-terse", { replies: [write] });
  await ask(ops, "/activation@rig_bot always", /always/i);
  await ask(ops, "/verbose@rig_bot on", /verbose/i);
  await say(ops, "Is the server up? said-server", { from: MEMBER });
}

async function schedule({ say, until, telegram, requestsFor }, openclaw) {
  const add = async (name, to, ...options) => {
    const delivery = ["--session", "isolated", "--announce", "--channel", "telegram", "--to", String(to)];
    const job = ["--name", name, "--agent", "main", "--message", `Do the job. said-${name}`];
    return JSON.parse(await openclaw.run(["cron", "add", ...job, ...delivery, ...options, "--json"]));
  };
  const inMainSession = ["--session", "main", "--system-event", "Look at the calendar. said-calendar"];
  const [brief] = await Promise.all([
    add("brief", GROUP, "--cron", "0 7 29 2 *", "--tz", "Europe/Lisbon"),
    add("water", FRIEND.id, "--every", "1000h"),
    add("renew", OWNER.id, "--at", inDays(900)),
    add("paused", OWNER.id, "--cron", "30 8 * * 1", "--disabled"),
    openclaw.run(["cron", "add", "--name", "calendar", "--agent", "main", "--at", inDays(700), ...inMainSession]),
  ]);
  await openclaw.run(["cron", "run", brief.id]);
  await until("the job's answer", () => telegram.sentTo(GROUP).some(({ text }) => text.includes("answer-brief")));

  const job = {
    name: "dentist",
    schedule: { kind: "at", at: inDays(800) },
    payload: { kind: "agentTurn", message: "Remind Olga of the dentist. said-dentist" },
  };
  const args = { action: "add", job };
  // Earlier releases offer the model every tool directly.
  const isDirect = requestsFor("morning")[0].body.tools.some((tool) => tool.function.name === "automations");
  const remind = isDirect ? call("automations", args) : call("tool_call", { id: "automations", args });
  await say(owner, "Remind me of the dentist. said-remind", { replies: [remind] });
}

async function beat({ until, telegram }, openclaw) {
  await openclaw.run(["system", "event", "--text", "Look at the tide. said-tide", "--mode", "now"]);
  await until("the heartbeat", () => telegram.sentTo(OWNER.id).some(({ text }) => text.includes("answer-tide")));
}

async function sayGoodNight({ say, write }) {
  write(group, "I will bring cake. said-cake", { from: MEMBER });
  await say(owner, "Good night. said-night");
}

/** Each takes the world and OpenClaw's command line. */
export const HISTORY = [
  pair,
  writePersona,
  talkAsOwner,
  stopARun,
  talkAsFriend,
  talkInGroup,
  talkInTopic,
  talkToSecondAgent,
  schedule,
  beat,
  sayGoodNight,
];

/** The next message in each chat, which both gateways get. */
export const NEXT = {
  owner: "I am up again. said-nextOwner",
  friend: "Me again. said-nextFriend",
  group: "@rig_bot what is for dessert? said-nextGroup",
  topic: "@rig_bot is it booked? said-nextTopic",
  // No mention, since the room is set to `/activation always`.
  ops: "And the database? said-nextOps",
};
