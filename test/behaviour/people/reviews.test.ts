import { describe, expect, it } from "vitest";
import { Driver } from "../../../src/actors/driver.ts";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { breakOn } from "../../support/bugs.ts";
import { OPEN } from "../../support/harness.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { about } from "../inbound/support.ts";
import { MAIN, startWithPeople } from "./support.ts";

const REVIEWED = { agents: { defaults: { reviewReplies: true } } };
const onChannel = (settings) => ({ channels: { test: { ...OPEN, ...settings } } });
const PICTURE = { kind: "image", mimeType: "image/png", fileName: "a.png", data: "AAAA" };

async function drafted(config, options) {
  const h = await startWithPeople({ ...REVIEWED, ...config }, options);
  h.model.queue("A full refund");
  const message = await h.dm("my order?");
  return Object.assign(h, { message, id: h.waiting("drafts") });
}

describe("a reply under review", () => {
  it("is held through a restart, and goes out once when it is sent", async () => {
    const h = await drafted();
    expect([h.channel.texts("1"), h.state(), h.verdict(h.message).reason]).toEqual([
      [],
      "awaitingReview",
      "its reply is held for review",
    ]);
    expect(h.channel.texts("boss")).toEqual([expect.stringContaining("A full refund")]);
    await h.restart({ meanwhile: () => h.advance(40 * 86_400_000) });
    await h.advance(600_000);
    await h.press("Send");
    await expect(h.operate("drafts/send", { id: h.id })).rejects.toThrow("already answered: sent by test:boss");
    expect([h.channel.texts("1"), h.fate(h.message), h.state()]).toEqual([["A full refund"], "answered", "idle"]);
    await h.dm("thanks");
    expect(h.shown()).toEqual(["user: my order?", "assistant: A full refund", "user: thanks"]);
  });

  it("is not said to have expired if its answer keeps crashing the session", async () => {
    const h = await drafted();
    breakOn(Driver.prototype, "send", (event) => event.type === "review.answered");
    await expect(h.operate("drafts/send", { id: h.id })).rejects.toThrow("is still held");
    expect(h.waiting("drafts")).toBe(h.id);
  });

  it("is in the transcript as it was edited", async () => {
    const h = await drafted();
    await h.operate("drafts/send", { id: h.id, text: "A **voucher**", by: "Mo" });
    expect([h.channel.texts("1"), h.fate(h.message)]).toEqual([["A voucher"], "answered"]);
    await h.dm("thanks");
    expect(h.shown()).toEqual(["user: my order?", "assistant: A **voucher**", "user: thanks"]);
    expect(JSON.stringify(h.transcript())).not.toContain("refund");
    expect(h.list("drafts", true)[0]).toMatchObject({ status: "edited", answeredBy: "Mo", text: "A full refund" });
    expect(replay(recordingOf(h.store(), MAIN)).mismatch).toBeUndefined();
  });

  it("is marked for the model when it is discarded, with the reason", async () => {
    const h = await drafted();
    await h.dm(`/deny ${h.id} too generous`, { from: "boss" });
    expect([h.channel.texts("1"), h.verdict(h.message)]).toMatchObject([
      [],
      { fate: "withheld", reason: "a reviewer discarded the reply" },
    ]);
    await h.dm("hello?");
    expect(h.shown().slice(2, 4)).toEqual([
      expect.stringContaining("not sent"),
      expect.stringContaining("too generous"),
    ]);
  });

  it("keeps no other turn waiting, and the model knows that it is unread", async () => {
    const h = await drafted({ agents: {}, channels: { test: { ...OPEN, reviewReplies: true }, other: OPEN } });
    expect(h.fate(await h.dm("hi", { channel: "other" }))).toBe("answered");
    expect(h.shown()[2]).toContain("held for review");
    expect([h.state(), h.waiting("drafts")]).toEqual(["awaitingReview", h.id]);
  });

  it.each(["/stop", "/new"])("is withdrawn by %s in its chat, and not in another", async (command) => {
    const h = await drafted();
    await h.dm(command, { from: "2" });
    expect(h.waiting("drafts")).toBe(h.id);
    await h.dm(command);
    await expect(h.operate("drafts/send", { id: h.id })).rejects.toThrow("was withdrawn");
    expect([h.fate(h.message), h.state()]).toEqual(["stopped", "idle"]);
  });

  it("is withdrawn with its message, and by a person's own reply", async () => {
    const h = await drafted();
    await h.receive(about(h.message, "deletion"));
    await h.dm("another");
    await h.operate("sessions/takeover", { key: MAIN });
    expect(h.list("drafts", true).map(({ status }) => status)).toEqual(["withdrawn", "waiting"]);
    await h.operate("sessions/reply", { key: MAIN, text: "Mine" });
    expect(h.list("drafts")).toEqual([]);
  });

  it.each([{ mode: "daily" }, { mode: "idle", idleMinutes: 10 }])(
    "is known at its answer, though a reset %j fell due",
    async (reset) => {
      const h = await drafted({ session: { reset } });
      await h.advance(86_400_000);
      await h.press("Send");
      await h.dm("yes");
      expect(h.shown()).toEqual([expect.stringMatching(/Posted in your name.*\n> A full refund$/), "user: yes"]);
    },
  );

  it("is not taken for an approval, nor sent empty", async () => {
    const h = await drafted();
    await expect(h.operate("approvals/approve", { id: h.id })).rejects.toThrow("is the ID of a draft");
    await expect(h.operate("drafts/send", { id: h.id, text: " " })).rejects.toThrow("expected some text");
    expect(h.waiting("drafts")).toBe(h.id);
  });

  it("outlasts a damaged snapshot", async () => {
    const h = await drafted();
    h.store().db.run("UPDATE sessions SET snapshot_checksum = 0");
    await h.restart();
    await h.operate("drafts/send", { id: h.id });
    expect([h.channel.texts("1"), h.model.requests.length]).toEqual([["A full refund"], 1]);
  });

  it("keeps its files when its text is edited", async () => {
    const h = await startWithPeople(REVIEWED, { tools: [createTool("draw", { output: { media: [PICTURE] } })] });
    h.model.queue(calling("draw"), "Here");
    await h.dm("draw");
    expect(h.list("drafts")[0].files).toEqual(["a.png"]);
    await h.operate("drafts/send", { id: h.waiting("drafts"), text: "Look" });
    expect(h.channel.sent.filter(({ to }) => to === "1").map(({ text, media }) => media?.fileName ?? text)).toEqual([
      "Look",
      "a.png",
    ]);
  });

  it("is whole if it reached the output limit, and an edit replaces both parts", async () => {
    const h = await startWithPeople(REVIEWED);
    const call = h.model.call;
    h.model.call = async (request) => ({
      ...(await call(request)),
      ...(h.model.requests.length === 1 && { stopReason: "length" }),
    });
    h.model.queue("A full", "full refund");
    await h.dm("my order?");
    expect(h.list("drafts")).toMatchObject([{ text: "A full refund" }]);
    await h.operate("drafts/send", { id: h.waiting("drafts"), text: "A voucher" });
    await h.dm("thanks");
    expect(h.shown().filter((line) => line.startsWith("assistant"))).toEqual(["assistant: A voucher"]);
  });
});

describe("what is reviewed", () => {
  it.each([
    [{ agents: { entries: { main: { reviewReplies: true } } } }, [true, true]],
    [onChannel({ reviewReplies: true }), [true, true]],
    [onChannel({ groups: { room: { reviewReplies: true } } }), [false, true]],
    [{ ...REVIEWED, ...onChannel({ groups: { room: { reviewReplies: false } } }) }, [true, false]],
  ])("is said by %j", async (config, held) => {
    const h = await startWithPeople(config);
    const messages = [await h.dm("hi"), await h.inRoom("hi", { mention: true })];
    expect(messages.map((message) => h.fate(message) === "replying")).toEqual(held);
  });

  it.each([{ mode: "partial" }, { mode: "block" }, { mode: "progress" }, { block: { enabled: true } }])(
    "leaks nothing with streaming %j, reasoning, tool summaries or an announcement",
    async (streaming) => {
      const job = createTool("job", { output: { announcement: { text: "secret job" } } });
      const h = await startWithPeople(
        { ...REVIEWED, ...onChannel({ streaming }) },
        { tools: [job], traits: { reacts: true } },
      );
      const secret = { thinking: "secret thought", deltas: Array(9).fill(`${"secret ".repeat(99)}\n\n`) };
      const last = h.model.hold();
      h.model.queue(
        { ...secret, calls: [{ name: "job", args: { secret: 1 } }, ...sending("secret send").calls] },
        { calls: [{ name: "message", args: { action: "react", emoji: "🔥" } }] },
      );
      await h.dm("/reasoning stream /verbose full go");
      await h.advance(9000);
      last.release(secret);
      await h.advance(9000);
      expect(h.channel.calls.filter(({ to, call }) => to === "1" && call !== "typing")).toEqual([]);
      expect(h.list("drafts").map(({ text }) => text.slice(0, 11))).toEqual([
        "secret job",
        "secret send",
        "secret secr",
      ]);
    },
  );

  it("is not shown to a reviewer in the chat that it is for", async () => {
    const h = await startWithPeople(REVIEWED);
    await h.dm("hi", { from: "boss" });
    expect([h.channel.texts(), h.list("drafts").length]).toEqual([[], 1]);
  });

  it("includes the message tool's answer, which needs no recovery and whose edit the model is told", async () => {
    const h = await startWithPeople({ ...REVIEWED, messages: { visibleReplies: "message_tool" } });
    h.model.queue(sending("Yes", { buttons: ["Ok"] }), "A long private text. ".repeat(20));
    const message = await h.dm("well?");
    await h.operate("drafts/send", { id: h.waiting("drafts"), text: "No" });
    expect(h.channel.sent.filter(({ to }) => to === "1")).toMatchObject([{ text: "No", buttons: [{ label: "Ok" }] }]);
    expect([h.fate(message), h.model.requests.length]).toEqual(["answered", 2]);
    h.model.queue("NO_REPLY");
    await h.dm("thanks");
    expect(h.shown().at(-2)).toMatch(/changed by the reviewer.*\n> No$/);
  });

  it.each([
    [
      "a room that has not written",
      onChannel({ groups: { room: { reviewReplies: true } } }),
      { target: "room", threadId: "9" },
    ],
    [
      "a reviewed agent's chat",
      {
        agents: { entries: { main: {}, b: { reviewReplies: true } } },
        bindings: [{ agentId: "b", match: { channel: "test", peer: { kind: "direct", id: "2" } } }],
      },
      { target: "2" },
    ],
  ])("includes a send to %s", async (_, config, where) => {
    const h = await startWithPeople(config);
    h.model.queue(sending("News", where));
    await h.dm("tell them");
    expect([h.channel.texts(where.target), h.list("drafts").length]).toEqual([[], 1]);
  });

  it("includes a turn that nobody typed, wherever it is addressed", async () => {
    const h = await startWithPeople(onChannel({ groups: { room: { reviewReplies: true } } }));
    const chat = { channel: "test", accountId: "default" };
    const message = { ...chat, peer: { kind: "direct", id: "1" }, Body: "report" };
    await Promise.all([
      h.gateway.intake.startTurn(MAIN, { origin: "schedule", message, address: { ...chat, to: "room" } }),
      h.settle(),
    ]);
    await h.settle();
    expect([h.channel.texts("room"), h.list("drafts").length]).toEqual([[], 1]);
  });

  it("is not shown to a reviewer whose direct chat has an address of its own", async () => {
    const h = await startWithPeople(REVIEWED);
    h.channel.definition.peerOf = (id) => ({ kind: "direct", id });
    await h.dm("hi", { from: "boss", to: "space" });
    expect([h.channel.texts(), h.list("drafts").length]).toEqual([[], 1]);
  });

  it("includes what another chat's run sends to a reviewed room", async () => {
    const h = await startWithPeople(onChannel({ groups: { room: { reviewReplies: true } } }));
    await h.inRoom("chatter");
    h.model.queue(sending("News", { target: "room" }), "Passed on");
    expect([h.fate(await h.dm("tell them")), h.channel.texts("room")]).toEqual(["answered", []]);
    await h.operate("drafts/send", { id: h.waiting("drafts") });
    await h.inRoom("what?", { mention: true });
    expect([h.channel.texts("room"), h.shown()[0]]).toEqual([["News"], expect.stringContaining("> News")]);
  });
});
