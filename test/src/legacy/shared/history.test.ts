import { expect, test } from "vitest";
import { Gateway } from "../../../../src/gateway.ts";
import { originalOf } from "../../../../src/inbound/dedupe.ts";
import { sharedInWords } from "../../../../src/legacy/shared/report.ts";
import { OPERATIONS } from "../../../../src/operator/operations.ts";
import { Imports } from "../../../../storage/legacy/imports.ts";
import { configOf } from "../../../support/config.ts";
import { said } from "../../../support/openclaw-database.ts";
import { T0 } from "../../../support/openclaw.ts";
import { registry, withDatabase } from "../support.ts";
import { sharedState } from "./support.ts";

const BOT = { id: 70, is_bot: true, first_name: "Mo", username: "mo_bot" };
const ROOM = "agent:main:telegram:group:-100";
const MENTION = { entities: [{ type: "mention", offset: 0, length: 7 }] };
const person = (id) => ({ id, is_bot: false, first_name: `P${id}` });
const configWith = (telegram, rest) => ({
  channels: { telegram: { botToken: "70:a", groupAllowFrom: ["1", "2"], groups: { "-100": {} }, ...telegram } },
  ...rest,
});

/** Message `id` is sent that many seconds after T0. */
function cached(id, text, { chat = -100, forum, scope = "aa", entry, from = person(1), ...fields } = {}) {
  const room = { id: chat, type: "supergroup", title: "Club", is_forum: forum };
  const sourceMessage = { message_id: id, date: T0 / 1000 + id, chat: room, from, text, ...fields };
  const value = { version: 1, sourceMessage, botUserId: BOT.id, historyEligible: true, ...entry };
  const key = `${scope}:default:${chat}:${String(id).padStart(10, "0")}`;
  return ["@retained.telegram.message-cache", key, JSON.stringify(value), T0 + id * 1000];
}

const content = (entries) => ({ rows: { plugin_state_entries: entries } });
const stateWith = (entries, config = configWith(), stateDir) => sharedState(content(entries), { config, stateDir });

function pending(state, agentId) {
  const sql = `SELECT session_key AS key, json_group_array(message ->> 'Body' ORDER BY id) AS texts
               FROM pending_history JOIN messages ON id = message_id GROUP BY 1`;
  return Object.fromEntries(
    state.agent(({ db }) => db.all(sql), agentId).map(({ key, texts }) => [key, JSON.parse(texts)]),
  );
}

test("what admitted people said since the bot last spoke becomes the room's history, once", async () => {
  const state = stateWith([
    cached(1, "from before the move of the directory", { scope: "bb" }),
    cached(2, "answered"),
    cached(3, "answer", { from: BOT }),
    cached(4, "cake"),
    cached(5, "a stranger's", { from: person(9) }),
    cached(6, "a bot's", { from: { ...person(2), is_bot: true } }),
    cached(7, "only quoted", { entry: { historyEligible: undefined } }),
    cached(8, "of a later form", { entry: { version: 2 } }),
    cached(9, "@mo_bot tea?", MENTION),
    cached(10, "in another room", { chat: -200 }),
  ]);
  expect(sharedInWords(await state.step("dry-run"))).toBe("2 overheard messages");
  expect((await state.step("validate")).errors).toEqual([expect.stringMatching(/"-100".*has not been imported/)]);
  expect(await state.step()).toMatchObject({
    overheard: { new: 2 },
    warnings: [expect.stringContaining("1 message that cannot be read")],
  });
  expect(await state.step()).toMatchObject({ overheard: { new: 0 }, errors: [] });
  expect(pending(state)).toEqual({ [ROOM]: ["cake", "@mo_bot tea?"] });
  state.agent((store) => {
    expect(store.messages.pending(ROOM)).toEqual([]);
    expect(store.sessions.get(ROOM).origin.label).toBe("Club");
    expect(originalOf(store, store.messages.get(2).message, Date.now())).toBe(2);
  });
});

test("each topic has its own, within the limit, for each agent of a broadcast", async () => {
  const topic = { forum: true, is_topic_message: true, message_thread_id: 7 };
  const team = {
    agents: { entries: { main: { default: true }, ops: {} } },
    broadcast: { "telegram:-100": ["main", "ops"] },
  };
  const entries = [
    ...["a", "b", "c"].map((text, index) => cached(index + 1, text, topic)),
    cached(4, "answered", { forum: true }),
    cached(5, "answer", { from: BOT }),
    cached(6, "d", { forum: true }),
  ];
  const state = stateWith(entries, configWith({ historyLimit: 2 }, team));
  expect((await state.step()).overheard.new).toBe(3);
  for (const agentId of ["main", "ops"]) {
    const room = ROOM.replace("main", agentId);
    expect(pending(state, agentId)).toEqual({ [`${room}:topic:7`]: ["b", "c"], [`${room}:topic:1`]: ["d"] });
  }
});

test("a later import follows OpenClaw, until there has been a turn here", async () => {
  const entries = [cached(1, "old")];
  const state = stateWith(entries);
  await state.step();
  state.write(content([...entries, cached(2, "answer", { from: BOT }), cached(3, "new")]));
  await state.step();
  expect(pending(state)).toEqual({ [ROOM]: ["new"] });

  const entry = { role: "user", content: [], said: [] };
  state.agent(({ transcript }) => transcript.append(ROOM, { id: 1, at: T0 + 9000, turn: 5, entry }));
  state.write(content([...entries, cached(4, "late")]));
  expect(await state.step()).toMatchObject({ overheard: { new: 0 }, errors: [] });
});

test("what was a silent turn is not history too, and history does not count as use of the session", async () => {
  const { stateDir, openclaw, step } = withDatabase();
  openclaw.write(ROOM, [said("@mo_bot hush", "1", "P1")]);
  await step("import");
  const state = stateWith([], configWith(), stateDir);
  const date = state.agent(({ transcript }) => Math.floor(transcript.lastWithRole(ROOM, "user").at / 1000));
  const bot = cached(1, "answer", { from: BOT, date });
  state.write(content([bot, cached(2, "@mo_bot hush", { ...MENTION, date }), cached(3, "cake", { date: date + 1 })]));
  await state.step();
  expect(pending(state)).toEqual({ [ROOM]: ["cake"] });
  const later = { key: ROOM, current: { sessionId: "next", bytes: 1 }, updatedAt: T0 + 60_000 };
  expect(state.agent((store) => new Imports(store).standing(later))).toBe("changed");
});

test("forgetting a person takes their messages, and no import brings them back", async () => {
  const state = stateWith([cached(1, "mine"), cached(2, "secret", { from: person(2) })]);
  await state.step();
  const config = configOf(configWith(), registry);
  const gateway = new Gateway({ config, stateDir: state.stateDir, env: {}, channels: registry.all() });
  const who = { channel: "telegram", senderId: "2", yes: true };
  await OPERATIONS["people/forget"].run(gateway.operator, who).finally(() => gateway.close());
  state.write(content([cached(2, "secret", { from: person(2) }), cached(3, "secret too", { from: person(2) })]));
  await state.step();
  expect(pending(state)).toEqual({ [ROOM]: ["mine"] });
});
