import { describe, expect, it } from "vitest";
import { startTurn } from "../../../src/inbound/start-turn.ts";
import { inNoChat } from "../../../src/schedules/place.ts";
import { failing } from "../../support/scripted-model.ts";
import { ADA, BOB, HERS, OWN, ROOM, WORD } from "../deletion/support.ts";
import { DAY, HOUR, startWithReminders } from "./support.ts";

/** Only the model's wording of her reminder has it. */
const WORDING = "axolotl";
const to = (id) => ({ delivery: { channel: "test", accountId: "default", to: id } });
const names = (h) =>
  h
    .jobs()
    .map(({ name }) => name)
    .sort();

describe("forgetting somebody", () => {
  it.each([
    ["their own session", {}, "say", false],
    ["a shared main session", { session: {} }, "say", false],
    ["a shared main session whose messages are pruned", { session: {} }, "say", true],
    ["a room", {}, "ask", false],
    ["a room whose messages are pruned", {}, "ask", true],
  ])("leaves no byte of their reminders, runs and notices in %s", async (_, config, write, isPruned) => {
    const h = await startWithReminders(config);
    await h.add({ every: "1h", name: `${WORDING} food`, message: `Feed the ${WORDING}.` }, () => h[write](ADA, WORD));
    await h.add({ at: "9h", name: "bob's", message: "A reminder to water it." }, () => h[write](BOB, "go"));
    h.model.queue(`Feed your ${WORDING}!`, failing("auth"));
    await h.advance(2 * HOUR);
    expect(h.channel.texts().slice(2)).toEqual([`Feed your ${WORDING}!`, expect.stringContaining("could not")]);
    if (isPruned) h.prune();

    const { items } = await h.run("people/export", { channel: "test", senderId: ADA.id });
    expect(items.flatMap(({ job }) => job ?? [])).toMatchObject([{ kind: "reminder", text: `Feed the ${WORDING}.` }]);
    expect(await h.forget({ yes: false })).toMatchObject({ sessions: [{ reminders: 1, jobs: [] }] });
    expect(h.jobs()).toHaveLength(2);
    await h.forget();
    expect(h.residue([...HERS, WORDING])).toEqual([]);
    expect(h.jobs()).toMatchObject([{ name: "bob's", message: "A reminder to water it." }]);
    await h.advance(7 * HOUR);
    expect([h.channel.texts().slice(4), h.errors()]).toEqual([["done"], []]);
  });

  it("stops their reminder's run, and blanks their words in another's reminder", async () => {
    const h = await startWithReminders();
    await h.add({ at: "1h", message: WORDING }, () => h.ask(ADA, WORD));
    await h.add({ at: "9h", message: `Ask Adalind about ${WORD}` }, () => h.ask(BOB, "remind me to ask her"));
    const held = h.model.hold();
    await h.advance(HOUR);
    await h.forget();
    held.release(WORDING);
    await h.advance(HOUR);
    expect([h.residue([...HERS, WORDING]), h.channel.texts()]).toEqual([[], ["done", "done"]]);
    expect(h.jobs()).toMatchObject([{ message: "Ask _______ about _________" }]);
  });

  it("finds a reminder that is all that is left of them", async () => {
    const h = await startWithReminders({ retention: { transcriptDays: 1 } });
    await h.add({ at: "9d", message: WORD }, () => h.ask(ADA, "go"));
    await h.advance(2 * DAY);
    expect(h.transcript(ROOM)).toEqual([]);
    await h.forget();
    expect([h.residue(), h.jobs()]).toEqual([[], []]);
  });

  it("removes the jobs that deliver to their direct chat, and no other job or heartbeat", async () => {
    const h = await startWithReminders({ agents: { defaults: { heartbeat: { every: "9h", session: OWN } } } });
    await h.say(ADA, WORD);
    await h.addJob("ran", { every: "1h" }, { ...to(ADA.id), message: `Greet ${ADA.name}` });
    await h.addJob("waits", { every: "9h" }, to(ADA.id));
    await h.addJob("bob's", { every: "9h" }, to(BOB.id));
    await h.addJob("quiet", { every: "9h" }, { sessionKey: OWN });
    await h.advance(HOUR);
    const { sessions } = await h.forget();
    expect(sessions.flatMap(({ jobs }) => jobs.map(({ id }) => id))).toEqual(["ran", "waits"]);
    expect(sessions.every(({ isWhole }) => isWhole)).toBe(true);
    expect([names(h), h.residue([WORD, "Adalind"])]).toEqual([["bob's", "heartbeat", "quiet"], []]);
    await h.advance(9 * HOUR);
    expect(h.jobs().map(({ last }) => last?.fate)).toEqual(["answered", "answered", "answered"]);
  });
});

it("deleting a session removes its reminders, and keeps an operator's job", async () => {
  const h = await startWithReminders();
  await h.add({ at: "1h", message: WORD }, () => h.ask(ADA, "go"));
  await h.add({ at: "1h", message: WORD }, () => h.ask(BOB, "go"));
  await h.add({ at: "1h", name: "elsewhere" }, () => h.say(BOB, "go"));
  await h.addJob("report", { at: "1h" }, { sessionKey: ROOM });
  expect(await h.run("sessions/delete", { key: ROOM })).toMatchObject({ sessions: [{ reminders: 2, jobs: [] }] });
  expect([names(h), h.residue([WORD])]).toEqual([["elsewhere", "report"], []]);
});

describe("cron.sessionRetention", () => {
  const KEYS = ["cron:once", "hook:fresh", "hook:persistent", "cron:old-program", "named"].map(
    (key) => `agent:main:${key}`,
  );
  const left = (h) => KEYS.map((key) => (h.state(key) ? h.transcript(key).length : "gone"));

  async function startWithSessions(config) {
    const h = await startWithReminders({ retention: { fateDays: 2 }, ...config });
    await h.addJob("once", { at: "1m" });
    const fresh = { kind: "webhook", isFresh: true };
    for (const [index, trigger] of [fresh, { kind: "webhook" }, undefined, fresh].entries()) {
      const key = KEYS[index + 1];
      const message = { ...inNoChat(key).conversation, Body: "go" };
      await h.gateway.host.writer.request(key, startTurn, { origin: "webhook", message, trigger });
    }
    await h.advance(23 * HOUR);
    expect(left(h)).toEqual([2, 2, 2, 2, 2]);
    return h;
  }

  it("takes the transcripts of fresh sessions after a day, and the sessions with their last fate", async () => {
    const h = await startWithSessions();
    await h.advance(3 * HOUR);
    expect([left(h), h.fates().length]).toEqual([[0, 0, 2, 2, 2], 5]);
    await h.advance(DAY);
    expect([left(h), h.fates()]).toEqual([["gone", "gone", 2, 2, 2], []]);
    expect(h.store().db.all("SELECT 1 FROM journal WHERE session_key IN (?, ?)", KEYS[0], KEYS[1])).toEqual([]);
  });

  it("may be longer than fates are kept", async () => {
    const h = await startWithSessions({ cron: { sessionRetention: "3d" } });
    await h.advance(2 * DAY);
    expect(left(h)).toEqual([2, 2, 2, 2, 2]);
    await h.advance(3 * HOUR);
    expect([left(h), h.fates()]).toEqual([["gone", "gone", 2, 2, 2], []]);
  });

  it.each([false, "0"])("keeps them for ever with %j", async (sessionRetention) => {
    const h = await startWithSessions({ cron: { sessionRetention } });
    await h.advance(2 * DAY);
    expect([left(h), h.fates()]).toEqual([[2, 2, 2, 2, 2], []]);
  });

  it("keeps the last day of a job that repeats, and lets one whose session has gone run again", async () => {
    const h = await startWithReminders({ retention: { fateDays: 2 } });
    await h.addJob("often", { every: "6h" });
    await h.addJob("seldom", { every: "3d" });
    await h.advance(5 * DAY + 3 * HOUR);
    expect(h.transcript("agent:main:cron:often").filter(({ role }) => role === "user")).toHaveLength(4);
    expect(h.state("agent:main:cron:seldom")).toBeUndefined();
    await h.advance(DAY);
    expect([h.transcript("agent:main:cron:seldom").length, h.errors()]).toEqual([2, []]);
  });
});
