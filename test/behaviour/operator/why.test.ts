import { describe, expect, it } from "vitest";
import { Admission } from "../../../src/inbound/admission.ts";
import { breakOn } from "../../support/bugs.ts";
import { ChannelError } from "../../../channels/contract.ts";
import { explain } from "../../../src/operator/why.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";

const why = (h, about, more) => explain([h.store()], { about, limit: 3, ...more });
const queue = (settings) => ({ messages: { queue: settings } });
const whileBusy =
  (...texts) =>
  async (h) => {
    const hold = h.model.hold();
    for (const text of ["first", ...texts]) await h.dm(text);
    await h.advance(500);
    hold.release("done");
  };
const scripted = (reply) => (h) => (h.model.queue(reply), h.dm("it"));

describe("every fate has a reason, and where a setting decided, its key and what to change", () => {
  it.each([
    ["answered", {}, (h) => h.dm("it"), undefined, undefined],
    ["merged", queue({ mode: "collect" }), whileBusy("it", "more"), undefined, undefined],
    ["steered", {}, whileBusy("it"), "messages.queue.mode", undefined],
    ["duplicate", {}, async (h) => h.receive(await h.dm("it")), undefined, undefined],
    ["refused", { channels: { test: {} } }, (h) => h.dm("it"), "channels.test.dmPolicy", "pairing list test"],
    [
      "refused",
      { channels: { test: { dmPolicy: "allowlist", allowFrom: ["2"] } } },
      (h) => h.dm("it"),
      "channels.test.allowFrom",
      'Add "1" to channels.test.allowFrom.',
    ],
    [
      "refused",
      { channels: { test: { ...OPEN, groups: { other: {} } } } },
      (h) => h.inRoom("it"),
      "channels.test.groups",
      'entry for "room"',
    ],
    ["history", {}, (h) => h.inRoom("it"), "channels.test.groups.room.requireMention", "Mention the bot"],
    ["dropped", queue({ cap: 1, drop: "old" }), whileBusy("it", "more"), "messages.queue.cap", "Raise"],
    ["stopped", queue({ mode: "interrupt" }), whileBusy("it", "more"), "messages.queue.mode", '"followup"'],
    ["silent", {}, scripted("NO_REPLY"), undefined, undefined],
    [
      "withheld",
      { messages: { visibleReplies: "message_tool" } },
      scripted("ok"),
      "messages.visibleReplies",
      "automatic",
    ],
    ["withheld", { session: { sendPolicy: { default: "deny" } } }, scripted("ok"), "session.sendPolicy", "Allow"],
    ["failed", {}, scripted(failing("auth")), "models.providers", "failed retry main/1"],
    ["refused", {}, (h) => h.dm("it", { sender: undefined }), undefined, undefined],
    ["set_aside", {}, (h) => (breakOn(Admission.prototype, "run"), h.dm("it")), undefined, "failed retry main/1"],
  ])("%# %s", async (fate, config, happen, key, advice) => {
    const h = await startGateway(config);
    await happen(h);
    await h.advance(5000);
    const found = why(h, "it").at(-1);
    expect(found).toMatchObject({ fate, key, reason: expect.stringMatching(/\w \w/) });
    expect(found.advice ?? "no advice").toContain(advice ?? "no advice");
  });
});

it("tells the whole way of a message, and that of the turn it joined", async () => {
  const h = await startGateway();
  await whileBusy("it")(h);
  await h.settle();
  const [{ timeline, joined }] = why(h, "it");
  expect(timeline.map(({ fate, at }) => [fate, at - timeline[0].at])).toEqual([
    ["received", 0],
    ["queued", 0],
    ["steered", 500],
  ]);
  expect(joined).toMatchObject({ text: "first", fate: "answered", sends: [{ status: "sent" }, { status: "sent" }] });
});

it("says what the platform said of a reply that it rejected", async () => {
  const h = await startGateway();
  h.channel.intercept = () => Promise.reject(new ChannelError("permanent", "the bot was blocked"));
  await h.dm("it");
  expect(why(h)).toMatchObject([{ fate: "failed", reason: expect.stringContaining("the bot was blocked") }]);
});

it("finds messages by either ID, by text in any case, and by session", async () => {
  const h = await startGateway({ session: { dmScope: "per-peer" } });
  await h.dm("Привет, 100% of 77", { id: "50" });
  await h.dm("other", { id: "77", from: "2" });
  const ids = (...query) => why(h, ...query).map(({ id }) => id);
  expect([ids("77"), ids("main/1"), ids("2"), ids("привет"), ids("0%"), ids("_"), ids()]).toEqual([
    ["main/2"],
    ["main/1"],
    ["main/2"],
    ["main/1"],
    ["main/1"],
    [],
    ["main/1", "main/2"],
  ]);
  expect([ids(undefined, { limit: 1 }), ids("77", { sessionKey: "agent:main:direct:1" })]).toEqual([
    ["main/2"],
    ["main/1"],
  ]);
});
