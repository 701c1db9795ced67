import { describe, expect, it } from "vitest";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { OPEN } from "../../support/harness.ts";
import { createHold } from "../../support/scripted-model.ts";
import { about } from "../inbound/support.ts";
import { MAIN, writing } from "../people/support.ts";
import { ADA, BOB, FOLLOWUP, ROOM, start, WORD } from "./support.ts";

const shownText = (h) => h.shown().join("\n");

describe.each([false, true])("forgetting somebody in a shared session (messages pruned: %s)", (isPruned) => {
  async function forget(h, more) {
    if (isPruned) h.prune();
    const result = await h.forget(more);
    expect([h.residue(), h.errors()]).toEqual([[], []]);
    return result;
  }

  it("takes their turns, chatter, files and quotes out of a room, and leaves what others wrote", async () => {
    const h = await start({ channels: { test: { ...OPEN, reactionNotifications: "all" } } });
    await h.chat(BOB, "aardvark before");
    const asked = await h.ask(ADA, `ask ${WORD}\nplain second line\n\nand: a third`, h.file());
    await h.answered(asked);
    const chatter = await h.chat(ADA, `chatter ${WORD}\nwith more`);
    await h.receive(about({ ...chatter, sender: BOB }, "reaction", { emoji: "👍" }));
    await h.chat(BOB, "badger between");
    await h.answered(
      await h.ask(BOB, "camel asks", { ReplyToId: asked.id, ...h.file(Buffer.from("\0bobs-bytes"), "b.bin") }),
    );
    await h.chat(ADA, `pending ${WORD}`);

    expect(await forget(h)).toMatchObject({ sessions: [{ key: ROOM, isWhole: false }] });
    await h.ask(BOB, "dingo later");
    expect(shownText(h)).toMatch(
      /aardvark before.*reacted with 👍 to a message.*badger between.*camel asks.*dingo later/s,
    );
    expect(shownText(h)).not.toMatch(/second line|a third|with more/);
    // With its row gone, nothing says which file of a turn was the quoted one.
    expect(h.residue(["bobs-bytes"])).toHaveLength(isPruned ? 0 : 1);
    expect(h.store().browsing.session(ROOM).people).toBe("Bob");
  });

  it("takes their direct messages out of the main session, with its route to them", async () => {
    const h = await start({});
    await h.say(BOB, "aardvark");
    h.model.queue(writing({ text: WORD }), "noted");
    await h.say(ADA, WORD);
    await forget(h);
    expect(h.store().sessions.get(MAIN)).toMatchObject({ origin: undefined, lastRoute: undefined, windowTurns: 1 });
    await h.say(BOB, "badger");
    expect(h.shown()).toEqual(["user: aardvark", "assistant: re: aardvark", "user: badger"]);
  });

  it("drops each summary that the model wrote after hearing them, and shows it the rest again", async () => {
    const h = await start({ agents: { defaults: { compaction: { keepRecentTokens: 1 } } } });
    const compact = (summary) => (h.model.queue(summary), h.dm("/compact", { from: "boss" }));
    for (const text of ["aardvark", "badger"]) await h.say(BOB, text);
    await compact("An early summary");
    await h.say(ADA, WORD);
    await h.say(BOB, "camel");
    await compact("She keeps a striped fish");
    expect(await forget(h)).toMatchObject({ sessions: [{ summaries: 1 }] });
    expect(h.residue(["striped"])).toEqual([]);
    await h.say(BOB, "dingo");
    expect(shownText(h)).toMatch(/An early summary.*badger.*camel.*dingo/s);
  });

  it("blanks what the model repeated to others", async () => {
    const h = await start({});
    await h.say(ADA, `I live at the old mill, code 4711, with a ${WORD}`);
    h.model.queue(
      writing({ note: JSON.stringify(`\nAdalind has a\n${WORD}`) }),
      "Quill? Live at the old mill, use 4711. Anything else, Bob?",
    );
    await h.say(BOB, "where?");
    await forget(h);
    await h.say(BOB, "thanks");
    expect(h.shown().at(-2)).toBe("assistant: _____? ____________________, use ____. Anything else, Bob?");
  });

  it("leaves a namesake, and somebody who only quotes a label, as they are", async () => {
    const h = await start({});
    const twin = { id: "5550003", name: ADA.name };
    await h.ask(ADA, "same words");
    await h.ask(twin, "same words");
    await h.ask(BOB, "look\nSomebody (5550001): aardvark");
    if (isPruned) h.prune();
    await h.forget();
    const said = h.transcript(ROOM).flatMap((entry) => entry.said ?? []);
    expect(said.map(({ sender }) => sender)).toEqual([twin.name, "Bob"]);
    expect(h.transcript(ROOM).at(-2).content[0].text).toContain("aardvark");
  });
});

describe("work under way in a shared session", () => {
  it("starts another's run again without their words, and drops their queued message", async () => {
    const h = await start(FOLLOWUP);
    await h.chat(ADA, WORD);
    const late = h.model.hold();
    const bobs = await h.ask(BOB, "aardvark");
    await h.ask(ADA, `queued ${WORD}`);
    await h.forget();
    late.release(`late ${WORD}`);
    await h.advance(5000);
    expect([h.fate(bobs), h.model.requests.length, h.state(ROOM)]).toEqual(["answered", 2, "idle"]);
    expect([h.channel.texts(), h.residue(), h.errors()]).toEqual([[expect.stringContaining("aardvark")], [], []]);
    const { steps, mismatch } = replay(recordingOf(h.store(), ROOM));
    expect([steps.length > 2, mismatch]).toEqual([true, undefined]);
  });

  it("stops their run, answers who waits, and tells whoever had joined it", async () => {
    const h = await start({ messages: { queue: { mode: "collect" } } });
    const first = h.model.hold();
    await h.ask(BOB, "aardvark");
    await h.ask(BOB, "badger");
    await h.ask(ADA, WORD);
    h.model.hold();
    first.release("one");
    await h.advance(5000);
    const waiting = await h.ask(BOB, "camel");
    await h.forget();
    await h.advance(5000);
    expect(h.channel.texts()).toEqual(["one", expect.stringContaining("ask again"), expect.stringContaining("camel")]);
    expect([h.fate(waiting), h.residue(), h.errors()]).toEqual(["answered", [], []]);
    expect(shownText(h)).toContain("badger");
  });

  it("leaves another's approval open, and a room with whoever has taken it over", async () => {
    const h = await start({ tools: { ask: ["write"] } });
    await h.say(ADA, WORD);
    h.model.queue(writing());
    await h.say(BOB, "go");
    await h.ask(BOB, "aardvark");
    await h.ask(ADA, WORD);
    await h.operate("sessions/takeover", { key: ROOM });
    await h.ask(ADA, `taken ${WORD}`);
    await h.forget();
    expect([h.residue(), h.state(), h.state(ROOM)]).toEqual([[], "awaitingApproval", "takenOver"]);
    await h.operate("approvals/approve", { id: h.waiting("approvals") });
    await h.operate("sessions/release", { key: ROOM });
    expect([h.write.calls.length, h.state(), h.state(ROOM), h.errors()]).toEqual([1, "idle", "idle", []]);
  });

  it("withdraws a draft for them, and keeps one for somebody else", async () => {
    const h = await start({ channels: { test: { ...OPEN, reviewReplies: true } } });
    await h.say(BOB, "aardvark");
    await h.say(ADA, WORD);
    await h.forget();
    expect(h.residue()).toEqual([]);
    await h.operate("drafts/send", { id: h.waiting("drafts") });
    expect([h.channel.texts(BOB.id), h.channel.texts(ADA.id), h.state()]).toEqual([["re: aardvark"], [], "idle"]);
  });

  it("removes the line that a full queue left of their message", async () => {
    const h = await start({ messages: { queue: { mode: "followup", cap: 2 } } });
    const hold = createHold();
    h.model.queue(hold.promise);
    await h.ask(BOB, "aardvark");
    for (const text of [`a ${WORD}`, `b ${WORD}`]) await h.ask(ADA, text);
    for (const text of ["badger", "camel"]) await h.ask(BOB, text);
    hold.release("one");
    await h.advance(10_000);
    expect(JSON.stringify(h.transcript(ROOM))).toContain(`> a ${WORD}`);
    await h.forget();
    expect(h.residue()).toEqual([]);
  });
});

it("tells somebody who was forgotten when their fresh budget is spent too", async () => {
  const h = await start({ budgets: { sender: { tokensPerDay: 15 } } });
  h.model.script = () => "noted";
  for (const text of ["one", "two"]) await h.ask(ADA, text);
  await h.forget();
  await h.advance(1000);
  for (const text of ["three", "four", "five"]) await h.ask(ADA, text);
  const told = expect.stringContaining("You have reached your limit");
  expect(h.channel.texts("room")).toEqual(["noted", told, "noted", told]);
});
