import { describe, expect, it } from "vitest";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { about, context, DEBOUNCED, edit, remove } from "../inbound/support.ts";
import { MAIN } from "../people/support.ts";
import { startWithHook } from "./support.ts";

const start = (config) => startWithHook("beforeTurn", config);
const REFUSED = { fate: "refused", reason: "it has a bad word", key: "hooks.beforeTurn" };
const NOTICE = "I cannot take that message.";

describe("the beforeTurn hook", () => {
  it("is told who wrote what, and its reason becomes the fate", async () => {
    const h = await start();
    const message = await h.dm("bad words", { attachments: [{ kind: "image", ref: "secret", fileName: "a.png" }] });
    await h.dm("hello");
    expect(h.asked[0]).toMatchObject({
      id: "main/1",
      kind: "request",
      text: "bad words",
      sender: { id: "1" },
      isGuest: true,
      sessionKey: MAIN,
      files: [{ kind: "image", fileName: "a.png" }],
    });
    expect(h.verdict(message)).toMatchObject(REFUSED);
    expect([h.channel.texts(), context(h), h.state()]).toEqual([[NOTICE, "re: hello"], ["hello"], "idle"]);
    expect(replay(recordingOf(h.store(), MAIN)).mismatch).toBeUndefined();
  });

  it("keeps a chat's order, and holds up no other chat", async () => {
    const h = await start({ messages: { queue: { mode: "followup" } } });
    const answer = h.slow();
    await h.dm("one");
    await h.dm("two");
    await h.dm("other", { from: "2" });
    expect([h.channel.texts(), h.asked.length, h.state()]).toEqual([["re: other"], 3, "checking"]);
    await answer();
    await h.advance(1000);
    expect(h.channel.texts("1")).toEqual(["re: one", "re: two"]);
  });

  it.each(["steer", "collect", "followup", "interrupt"])("sees what comes during a run in %s mode", async (mode) => {
    const h = await start({ messages: { queue: { mode, cap: 1 } } });
    const hold = h.model.hold();
    const first = await h.dm("first");
    const bad = await h.dm("bad");
    expect(h.fate(first)).toBe("running");
    await h.dm("good");
    hold.release("done");
    await h.advance(5000);
    expect([h.fate(bad), h.prompts().includes("bad"), h.prompts().includes("good")]).toEqual(["refused", false, true]);
  });

  it("keeps a part out of a debounced batch, and chatter out of a room's history without a word", async () => {
    const h = await start(DEBOUNCED);
    for (const text of ["bad chatter", "fine chatter"]) await h.inRoom(text, { from: "2" });
    await h.advance(1000);
    expect([h.channel.texts(), h.asked[0].kind]).toEqual([[], "chatter"]);
    for (const text of ["one", "bad", "two"]) await h.inRoom(text, { mention: true });
    await h.advance(1000);
    expect(context(h)).toEqual([expect.stringMatching(/fine chatter.*one\ntwo/s)]);
    expect(h.prompts()).not.toContain("bad");
  });

  it("keeps a refused message from coming back as a quote, as recent history or by a reaction", async () => {
    const h = await start();
    const bad = await h.inRoom("bad", { from: "2" });
    const answer = h.slow();
    const unchecked = await h.inRoom("bad too", { from: "2" });
    await h.receive(about(unchecked, "reaction", { emoji: "👍", ReplyToSender: undefined }));
    await answer();
    const recent = ["bad news", "old news"].map((text) => ({
      id: text,
      text,
      sender: { id: "3" },
      sentAt: h.clock.now(),
    }));
    await h.inRoom("look", {
      mention: true,
      ReplyToId: bad.id,
      recent,
    });
    await h.inRoom("and this", { mention: true, ReplyToId: "x", ReplyToBody: "a bad quote" });
    expect(h.prompts()).toMatch(/old news.*look.*and this/s);
    expect(h.prompts()).not.toContain("bad");
  });

  it("sees a message that a person has taken over, since the model reads it later", async () => {
    const h = await start();
    await h.dm("hello");
    await h.operate("sessions/takeover", { key: MAIN });
    const fates = [h.fate(await h.dm("bad")), h.fate(await h.dm("fine"))];
    await h.operate("sessions/release", { key: MAIN });
    await h.dm("again");
    expect([fates, h.prompts().includes("bad"), h.prompts().includes("fine")]).toEqual([
      ["refused", "taken_over"],
      false,
      true,
    ]);
  });

  it("does not let a spent budget refuse an edit, or a message for a person", async () => {
    const h = await start({ budgets: { sender: { tokensPerDay: 1 } } });
    await edit(h, await h.dm("hello"), "better");
    await h.dm("too much");
    await h.operate("sessions/takeover", { key: MAIN });
    await h.dm("for a person");
    expect([h.fates(), h.model.requests.length]).toEqual([["answered", "applied", "refused", "taken_over"], 1]);
  });

  it("is asked again about a message that is retried", async () => {
    const h = await start();
    await h.dm("bad");
    await h.operate("failed/retry", { id: "main/1" });
    expect(h.fates()).toEqual(["refused", "refused"]);
    h.hooks.beforeTurn = () => {};
    await h.operate("failed/retry", { id: "main/2" });
    expect(h.channel.texts().at(-1)).toBe("re: bad");
  });

  it("no longer matters to a message that is stopped or deleted meanwhile", async () => {
    const h = await start();
    const answers = [h.slow(), h.slow()];
    await remove(h, await h.dm("one"));
    await h.dm("two");
    await h.dm("/stop");
    expect(h.asked.map(({ signal }) => signal.aborted)).toEqual([true, true]);
    for (const answer of answers) await answer();
    expect([h.fates(), h.model.requests, h.state()]).toEqual([
      ["stopped", "applied", "stopped", "answered"],
      [],
      "idle",
    ]);
  });
});

describe("an edit under the beforeTurn hook", () => {
  it.each([
    ["waits", async (h) => [await h.dm("first"), () => h.advance(1000)]],
    [
      "runs",
      async (h, hold = h.model.hold()) => [await h.dm("first"), () => hold.release("ok"), await h.advance(1000)],
    ],
    ["has been answered", async (h) => [await h.dm("first"), () => {}, await h.advance(1000)]],
  ])("reaches the model only if it passes, while its message %s", async (_, begin) => {
    const h = await start(DEBOUNCED);
    const [message, goOn] = await begin(h);
    await edit(h, message, "bad");
    expect([h.asked.at(-1).isEdit, h.fates()[1]]).toEqual([true, "refused"]);
    await edit(h, message, "better");
    await goOn();
    await h.dm("next");
    await h.advance(5000);
    expect([h.prompts().includes("bad"), h.prompts().includes("better")]).toEqual([false, true]);
  });

  it("applies after earlier edits that were still being checked", async () => {
    const h = await start();
    const message = await h.dm("first");
    const answer = h.slow();
    for (const text of ["second", "bad", "third"]) await edit(h, message, text);
    await answer();
    await h.dm("next");
    expect(context(h)).toEqual(["<edited after it was answered> third", "re: first", "next"]);
  });

  it("takes the place of a message that is refused meanwhile", async () => {
    const h = await start();
    const answer = h.slow();
    await edit(h, await h.dm("bad"), "sorry");
    await answer();
    expect([h.fates(), h.prompts().includes("bad")]).toEqual([["refused", "answered"], false]);
  });
});

describe("a restart", () => {
  it("asks again about what had no answer", async () => {
    const h = await start();
    h.slow();
    const message = await h.dm("bad");
    await h.restart();
    expect([h.asked.length, h.asked[0].signal.aborted, h.fate(message), h.model.requests]).toEqual([
      2,
      true,
      "refused",
      [],
    ]);
  });

  it.each([
    ["a slot", { session: { dmScope: "per-peer" }, agents: { defaults: { maxConcurrent: 1 } } }],
    ["a run", {}],
    ["a debounce", DEBOUNCED],
  ])("with a new hook asks it about what waits for %s", async (_, config) => {
    const h = await start(config);
    const hold = h.model.hold();
    const waiting = await h.beforeTheHook(async () => {
      await h.dm("first");
      await h.advance(1000);
      const from = config.session ? "2" : "1";
      return [await h.dm("bad", { from }), await h.dm("good", { from })];
    });
    hold.release("late");
    await h.advance(5000);
    expect(waiting.map((message) => h.fate(message))).toEqual(["refused", expect.stringMatching(/answered|steered/)]);
    expect(h.prompts()).not.toContain("bad");
  });
});
