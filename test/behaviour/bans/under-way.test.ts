import { describe, expect, it, vi } from "vitest";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { OPEN } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createHold, failing } from "../../support/scripted-model.ts";
import { startTranscription } from "../../support/transcription.ts";
import { DEBOUNCED } from "../inbound/support.ts";
import { MAIN, OWNED, writing } from "../people/support.ts";
import { BLOCKED, denying, LISTED, startWithBans, WAYS } from "./support.ts";

const queueing = (queue) => ({ messages: { queue: { debounceMs: 0, ...queue } } });
const FOLLOWUP = queueing({ mode: "followup" });
const ASKS = { tools: { ask: ["write"] } };
const STOPPED = { fate: "stopped", ...BLOCKED };

describe.each(WAYS)("a ban by %s", (ban, why) => {
  const stopped = { fate: "stopped", ...why };

  it("stops their run and what they have queued, and a shared session goes on for others", async () => {
    const h = await startWithBans(FOLLOWUP);
    const hold = h.model.hold();
    const theirs = [await h.dm("SECRET one"), await h.dm("SECRET two")];
    await h.dm("mine", { from: "2" });
    await h[ban]("1");
    expect(h.model.requests[0].signal.aborted).toBe(true);
    hold.release("too late");
    await h.advance(5000);
    expect(theirs.map((message) => h.verdict(message))).toMatchObject([stopped, stopped]);
    expect([h.channel.texts(), h.model.requests.length]).toEqual([["re: mine"], 2]);
    expect(h.seenSince(1)).not.toContain("SECRET");
    expect(h.stored(theirs[0]).message.Body).toBe("SECRET one");
    expect(replay(recordingOf(h.store(), MAIN)).mismatch).toBeUndefined();
  });

  it("withdraws their call that waits for approval", async () => {
    const h = await startWithBans(ASKS);
    h.model.queue(writing());
    const message = await h.dm("please write");
    const id = h.waiting("approvals");
    await h[ban]("1");
    await expect(h.operate("approvals/approve", { id })).rejects.toThrow(/withdrawn/);
    expect([h.verdict(message), h.write.calls, h.model.requests.length, h.state()]).toMatchObject([
      stopped,
      [],
      1,
      "idle",
    ]);
  });
});

describe("a block", () => {
  it("leaves another's run alone, and takes out what debounces or overflowed", async () => {
    const h = await startWithBans(queueing({ mode: "followup", cap: 2, drop: "summarize" }));
    const hold = h.model.hold();
    const say = (text, from) => h.inRoom(text, { from, mention: true });
    await say("first", "2");
    for (const text of ["SECRET a", "SECRET b", "SECRET c"]) await say(text, "1");
    await say("second", "2");
    await h.block("1");
    hold.release("done");
    await h.advance(5000);
    expect(h.fates()).toEqual(["answered", "dropped", "dropped", "stopped", "answered"]);
    expect(h.seenSince(0)).not.toContain("SECRET");

    const slow = await startWithBans(DEBOUNCED);
    const [theirs, mine] = [await slow.dm("SECRET"), await slow.dm("mine", { from: "2" })];
    await slow.block("1");
    await slow.advance(5000);
    expect([slow.verdict(theirs), slow.fate(mine), slow.model.requests.length]).toMatchObject([STOPPED, "answered", 1]);
  });

  it("stops what waits for a slot, a retry or in the backlog", async () => {
    const h = await startWithBans({ ...FOLLOWUP, agents: { defaults: { maxConcurrent: 1 } } });
    h.model.queue(failing("rate_limit", 10_000));
    const retried = await h.inRoom("SECRET", { room: "a", mention: true });
    const hold = h.model.hold();
    await h.channel
      .link()
      .receive(Array.from({ length: 34 }, (_, index) => dm(`u${index}`, "hi", { channel: "test" })));
    const theirs = [retried, await h.inRoom("SECRET", { room: "b", mention: true }), await h.dm("SECRET")];
    expect(h.verdict(theirs[2]).inBacklog).toBe(true);
    await h.block("1");
    hold.release("done");
    await h.advance(60_000);
    expect(theirs.map((message) => h.verdict(message))).toMatchObject([STOPPED, STOPPED, STOPPED]);
    expect([h.model.requests.length, h.channel.sent.length, h.state()]).toEqual([35, 34, "idle"]);
  });

  it("takes their words, files and waiting call out of a run that goes on for someone else", async () => {
    const h = await startWithBans({ ...ASKS, ...queueing({ mode: "collect" }) });
    const hold = h.model.hold();
    h.channel.files.set("f", Buffer.from("SECRET file"));
    const attachments = [{ kind: "document", ref: "f", mimeType: "text/plain" }];
    await h.inRoom("first", { from: "2", mention: true });
    for (const text of ["SECRET a", "SECRET b"]) await h.inRoom(text, { mention: true, attachments });
    const mine = await h.inRoom("mine", { from: "2", mention: true });
    h.model.queue({ calls: [...writing().calls, { name: "read" }] });
    hold.release("done");
    await h.advance(1000);
    await vi.waitUntil(() => h.advance(0).then(() => h.list("approvals").length === 1), {
      interval: 2,
      timeout: 15_000,
    });
    expect(h.seenSince(1)).toMatch(/SECRET a.*SECRET b.*SECRET file/);
    await h.block("1");
    await vi.waitUntil(() => h.advance(0).then(() => h.fate(mine) === "answered"), { interval: 2, timeout: 15_000 });
    expect([h.list("approvals"), h.write.calls, h.read.calls, h.model.requests.length]).toEqual([[], [], [], 3]);
    expect(h.seenSince(2)).toContain("mine");
    expect(h.seenSince(2)).not.toContain("SECRET");
  });

  it("withdraws a draft and an unsent reply to them", async () => {
    const h = await startWithBans({
      channels: { test: { ...OPEN, accounts: { default: { reviewReplies: true }, work: {} } } },
    });
    const drafted = await h.dm("one");
    h.channel.reachable = false;
    h.channel.disconnect(undefined, "work");
    const unsent = dm("1", "two", { channel: "test", accountId: "work" });
    await h.gateway.intake.receive([unsent], unsent);
    await h.advance(1000);
    expect([h.fate(drafted), h.fate(unsent)]).toEqual(["replying", "replying"]);
    await h.block("1");
    h.channel.reachable = true;
    await h.advance(60_000);
    expect([h.verdict(drafted), h.verdict(unsent), h.list("drafts"), h.channel.texts("1")]).toMatchObject([
      STOPPED,
      STOPPED,
      [],
      [],
    ]);
  });

  it("has no more of their recordings transcribed, even in a quote", async () => {
    const service = await startTranscription();
    const h = await startWithBans({ tools: { media: { audio: { baseUrl: service.baseUrl }, models: [{}] } } });
    const until = (check) => vi.waitUntil(() => h.advance(0).then(check), { interval: 2, timeout: 15_000 });
    const voice = (ref) => (h.channel.files.set(ref, Buffer.from(ref)), { kind: "audio", ref, mimeType: "audio/ogg" });
    const hold = createHold();
    service.answer = () => hold.promise;
    const first = await h.inRoom("", { mention: true, attachments: [voice("a"), voice("b")] });
    await h.inRoom("", { mention: true, attachments: [voice("c")] });
    await until(() => service.requests.length === 1);
    await h.block("1");
    hold.release();
    await h.inRoom("", { mention: true, attachments: [voice("d")] });
    const mine = await h.inRoom("", { from: "2", mention: true, ReplyToId: first.id, attachments: [voice("mine")] });
    await until(() => h.fate(mine) === "answered");
    expect(service.requests.map(({ text }) => text)).toEqual(["a", "mine"]);
  });
});

it("refuses a message that was screened just before its sender's ban", async () => {
  const h = await startWithBans();
  const message = dm("1", "hi", { channel: "test" });
  const received = h.gateway.intake.receive([message], message);
  await h.deny("1");
  await received;
  expect([h.verdict(message), h.model.requests]).toMatchObject([{ fate: "refused", ...LISTED }, []]);
});

it("gives no slot to a turn whose sender's block has arrived ahead of its sweep", async () => {
  const h = await startWithBans({ agents: { defaults: { maxConcurrent: 1 } } });
  const hold = h.model.hold();
  await h.inRoom("mine", { from: "2", mention: true });
  const theirs = await h.dm("hi");
  // As a cluster's copy gets it.
  h.gateway.stores.shared.blocks.add({
    channel: "test",
    accountId: null,
    senderId: "1",
    aliases: [],
    senderName: null,
    reason: null,
    blockedAt: 0,
  });
  hold.release("done");
  await h.settle();
  expect([h.verdict(theirs), h.model.requests.length, h.fate(await h.dm("next", { from: "2" }))]).toMatchObject([
    STOPPED,
    1,
    "answered",
  ]);
});

it("resumes nothing of someone who was banned while no gateway ran, and gives others their time", async () => {
  const config = { ...OWNED, ...ASKS, session: { dmScope: "per-peer" }, agents: { defaults: { timeoutSeconds: 60 } } };
  const h = await startWithBans(config);
  h.model.queue(writing());
  const waiting = await h.inRoom("please write", { mention: true });
  h.model.queue(createHold().promise, createHold().promise);
  const [running, mine] = [await h.dm("SECRET"), await h.dm("mine", { from: "2" })];
  await h.restart({ config: { ...config, ...denying(["1"]) }, meanwhile: () => h.advance(600_000) });
  expect([h.verdict(waiting), h.verdict(running), h.fate(mine)]).toMatchObject([LISTED, LISTED, "answered"]);
  expect([h.model.requests.length, h.list("approvals")]).toEqual([4, []]);
});
