import { describe, expect, test, vi } from "vitest";
import { ChannelError } from "../../../../channels/contract.ts";
import { blockDraft, partialDraft, progressDraft, tailDraft } from "../../../../src/outbound/streaming/drafts.ts";
import { Preview } from "../../../../src/outbound/streaming/preview.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";

/** `outcomes` are what the next requests do in place of succeeding at once. */
function setUp(...outcomes) {
  const clock = createVirtualClock(0);
  const calls = [];
  const request = async (call) => {
    calls.push(`${clock.now()} ${call}`);
    const outcome = outcomes.shift();
    if (outcome instanceof Error) throw outcome;
    if (outcome?.takes) await new Promise((resolve) => clock.at(clock.now() + outcome.takes, resolve));
    return outcome === "no id" ? undefined : "m1";
  };
  const target = {
    send: ({ text }) => request(`send ${text}`),
    edit: (id, { text }) => request(`edit ${id} ${text}`),
    release: (id) => calls.push(`${clock.now()} delete ${id}`),
  };
  const render = vi.fn((markdown) => (markdown.trim() ? { text: markdown.trim(), spans: [] } : undefined));
  const log = { debug: vi.fn() };
  const preview = new Preview({ target, render, clock, log });
  const showFor = async (text, ms) => (preview.show(text), clock.advance(ms));
  return { preview, clock, calls, render, showFor };
}

const rateLimit = (ms) => new ChannelError("transient", "slow down", ms);

describe("editing", () => {
  test("renders and sends only the latest text, once a second", async () => {
    const { showFor, calls, render } = setUp();
    for (const text of "abcdef") await showFor(text, 400);
    expect(calls).toEqual(["0 send a", "1000 edit m1 c", "2000 edit m1 e"]);
    expect(render).toHaveBeenCalledTimes(3);
  });

  test("sends nothing blank or unchanged", async () => {
    const { showFor, calls } = setUp();
    for (const text of [" ", "a", "a ", ""]) await showFor(text, 2000);
    expect(calls).toEqual(["2000 send a"]);
  });

  test("has one request in flight", async () => {
    const { showFor, calls } = setUp({ takes: 3000 });
    await showFor("a", 10);
    await showFor("b", 5000);
    expect(calls).toEqual(["0 send a", "3000 edit m1 b"]);
  });

  test("waits as long as the platform asks", async () => {
    const { showFor, calls } = setUp(rateLimit(7000));
    await showFor("a", 9000);
    expect(calls).toEqual(["0 send a", "7000 send a"]);
  });

  test("stops at a failure, and still hands over the message", async () => {
    const { preview, showFor, calls } = setUp(undefined, new Error("gone"));
    for (const text of "abc") await showFor(text, 2000);
    expect(calls).toEqual(["0 send a", "2000 edit m1 b"]);
    expect(await preview.close()).toBe("m1");
  });

  test.each([new Error("refused"), "no id"])("does not send twice after %s", async (outcome) => {
    const { preview, showFor, calls } = setUp(outcome);
    for (const text of "ab") await showFor(text, 2000);
    expect([calls, await preview.close()]).toEqual([["0 send a"], undefined]);
  });
});

describe("closing", () => {
  test("drops the text that was waiting", async () => {
    const { preview, showFor, calls, clock } = setUp();
    preview.show("a");
    expect(await preview.close()).toBeUndefined();
    await showFor("b", 5000);
    expect([calls, clock.pending()]).toEqual([[], 0]);
  });

  test("waits for the request in flight", async () => {
    const { preview, showFor, clock } = setUp({ takes: 500 });
    await showFor("a", 0);
    const closed = preview.close();
    await clock.advance(500);
    expect([await closed, clock.pending()]).toEqual(["m1", 0]);
  });

  test("gives up on a slow send, and deletes it when it lands", async () => {
    const { preview, showFor, clock, calls } = setUp({ takes: 9000 });
    await showFor("a", 0);
    const closed = preview.close();
    await clock.advance(2000);
    expect(await closed).toBeUndefined();
    await clock.advance(7000);
    expect(calls).toEqual(["0 send a", "9000 delete m1"]);
  });

  test("deletes the message rather than let a slow edit overwrite the final", async () => {
    const { preview, showFor, clock, calls } = setUp(undefined, { takes: 9000 });
    for (const text of "ab") await showFor(text, 1000);
    const closed = preview.close();
    await clock.advance(20_000);
    expect([await closed, calls]).toEqual([undefined, ["0 send a", "1000 edit m1 b", "4000 delete m1"]]);
  });

  test("discarding deletes once", async () => {
    const { preview, showFor, clock, calls } = setUp();
    await showFor("a", 0);
    await Promise.all([preview.discard(), preview.discard()]);
    expect([calls, clock.pending()]).toEqual([["0 send a", "0 delete m1"], 0]);
  });
});

describe("drafts", () => {
  function screen() {
    const shown = [];
    return { shown, pause() {}, show: (text) => shown.push(text) };
  }

  test("partial shows the latest message's text so far", () => {
    const preview = screen();
    const draft = partialDraft(preview);
    for (const delta of ["a", "", "b"]) draft.text(delta);
    draft.restart();
    draft.text("c");
    expect(preview.shown).toEqual(["a", "ab", "c"]);
  });

  test("block grows in steps, with its fence closed", () => {
    const preview = screen();
    const draft = blockDraft(preview, { minChars: 5, maxChars: 20, breakPreference: "paragraph" });
    for (const char of "Hi\n\nthere\n\n```\nline one\nline two\nline three") draft.text(char);
    draft.restart();
    draft.text("Again\n\n");
    expect(preview.shown).toEqual(["Hi\n\nthere", "Hi\n\nthere\n\n```\nline one\n```", "Again"]);
  });

  test("progress never flashes before a quick answer", async () => {
    const { preview, clock, calls } = setUp();
    progressDraft(preview).status("search");
    await clock.advance(1499);
    await preview.discard();
    await clock.advance(5000);
    expect(calls).toEqual([]);
  });

  test.each([
    [0, 1500],
    [4000, 4000],
  ])("progress with its first line at %i ms appears at %i ms", async (lineAt, shownAt) => {
    const { preview, clock, calls } = setUp();
    const draft = progressDraft(preview);
    draft.status(" ");
    await clock.advance(lineAt);
    draft.status("search");
    await clock.advance(5000);
    expect(calls).toEqual([`${shownAt} send search`]);
  });

  test("progress keeps the last 8 lines of at most 120 characters", () => {
    const preview = screen();
    const draft = progressDraft(preview);
    for (const line of [..."1234567".split(""), "two\nlines", "🇩🇪".repeat(40)]) draft.status(line);
    expect(preview.shown.at(-1)).toBe(`2\n3\n4\n5\n6\n7\ntwo lines\n${"🇩🇪".repeat(29)}…`);
  });

  test.each(["word ", "👍🏽"])("a tail of %j stays within its size and starts whole", (unit) => {
    const preview = screen();
    const draft = tailDraft(preview, 50);
    for (let count = 0; count < 100; count++) draft.text(unit);
    draft.text("end");
    expect(Math.max(...preview.shown.map(({ length }) => length))).toBeLessThanOrEqual(50);
    expect(preview.shown.at(-1)).toMatch(new RegExp(`^…(${unit})+end$`));
  });
});
