import { describe, expect, it } from "vitest";
import { MAIN, startConsole } from "./support.ts";

const summary = ({ event, state }) => `${event} → ${state}`;

describe("a watched session", () => {
  it("is idle before its first message", async () => {
    const { watch } = await startConsole();
    const view = await (await watch("session")).current();
    expect(view).toMatchObject({ sessionKey: MAIN, latest: { id: 0, value: "idle" }, messages: [], more: false });
  });

  it("gives the transition, the queue, the timers and each fate with its config key", async () => {
    const { h, watch } = await startConsole();
    const session = await watch("session");
    h.model.hold();
    await h.dm("first");
    await h.dm("second");
    const { latest, messages } = await session.current();
    expect(latest).toMatchObject({
      event: "message",
      previous: { active: { input: "running" } },
      value: { active: { input: "steering" } },
      taken: expect.arrayContaining(["active.input.running//0"]),
      context: { queue: [{ id: messages[0].id }], deadlines: { quiet: expect.any(Number) } },
    });
    expect(messages.map(({ text, timeline }) => [text, timeline.at(-1)])).toMatchObject([
      ["second", { fate: "queued", key: "messages.queue.mode" }],
      ["first", { fate: "running" }],
    ]);
    // A console that opens now has to replay what the first one saw happen.
    expect((await (await watch("session", { sessionKey: MAIN })).current()).latest).toEqual(latest);
  });

  it("says what to change about a refused message, and cuts a long one between characters", async () => {
    const { h, watch } = await startConsole({ channels: { test: { dmPolicy: "allowlist", allowFrom: ["2"] } } });
    await h.dm(`a${"😀".repeat(1000)}`);
    const [message] = (await (await watch("session")).current()).messages;
    expect(message).toMatchObject({ inTranscript: false, advice: expect.stringContaining("allowFrom") });
    expect(message.text).toBe(`a${"😀".repeat(249)}…`);
  });

  it("pages back through its messages", async () => {
    const { h, client, watch } = await startConsole();
    for (let n = 1; n <= 52; n++) await h.dm(`m${n}`);
    const { messages, more } = await (await watch("session")).current();
    expect([messages.length, messages[0].text, more]).toEqual([50, "m52", true]);
    const older = await client.call("console.messages", { sessionKey: MAIN, before: messages.at(-1).id });
    expect(older).toMatchObject({ messages: [{ text: "m2" }, { text: "m1" }], more: false });
  });
});

describe("the journal", () => {
  it("replays a steered run", async () => {
    const { h, client } = await startConsole();
    const hold = h.model.hold();
    await h.dm("first");
    await h.dm("second");
    await h.advance(1000);
    hold.release("done");
    await h.settle();
    const { steps, more } = await client.call("console.journal", { sessionKey: MAIN });
    expect(steps.map(summary)).toEqual([
      "message → awaitingSlot",
      "slot.granted → running",
      "message → steering",
      "timer.quiet → steering",
      "model.answered → running",
      "model.answered → idle",
    ]);
    expect([steps.map(({ context }) => context.queue.length), more]).toEqual([[0, 0, 1, 1, 0, 0], false]);
  });

  it("comes in pages that join up, although one starts in the middle of a run", async () => {
    const { h, client } = await startConsole();
    for (let n = 0; n < 70; n++) await h.dm("hi");
    const newer = await client.call("console.journal", { sessionKey: MAIN });
    const older = await client.call("console.journal", { sessionKey: MAIN, before: newer.steps[0].id });
    expect([newer.steps.length, newer.more, older.more]).toEqual([200, true, false]);
    const turn = ["message → awaitingSlot", "slot.granted → running", "model.answered → idle"];
    expect([...older.steps, ...newer.steps].map(summary)).toEqual(Array(70).fill(turn).flat());
    expect(newer.steps[0]).toMatchObject({ previous: "awaitingSlot", taken: older.steps[1].taken });
  });
});
