import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { AgentStore } from "../../../storage/agent/store.ts";
import { keepUnstored, unstoredFile } from "../../../storage/unstored.ts";
import { OPEN } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createHold } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { writing } from "../people/support.ts";
import { ADA, BOB, BYTES, FOLLOWUP, HERS, OWN, PER_PERSON, start, WORD } from "./support.ts";

const BOBS = `agent:main:test:direct:${BOB.id}`;
const keys = (h) =>
  h
    .store()
    .sessions.list(9)
    .map(({ key }) => key);

describe("forgetting somebody who has a session of their own", () => {
  it("shows what it would remove, and then leaves no byte of it, while others keep theirs", async () => {
    const h = await start();
    await h.answered(await h.say(ADA, `my ${WORD}`, h.file()));
    await h.answered(await h.say(BOB, "my aardvark", h.file(Buffer.from("\0bobs-bytes"), "b.bin")));
    const sessions = [{ key: OWN, isWhole: true, messages: 1, entries: 2, files: 1, sends: 1 }];
    expect(await h.forget({ yes: false })).toMatchObject({ isDone: false, sessions });
    expect(h.residue([BYTES.subarray(2).toString()])).toHaveLength(1);
    expect(keys(h)).toContain(OWN);

    expect(await h.forget()).toMatchObject({ isDone: true, sessions, unreached: [], unfinished: [] });
    expect(h.residue()).toEqual([]);
    expect([keys(h), h.transcript(BOBS).length, h.residue(["bobs-bytes"]).length]).toEqual([[BOBS], 2, 1]);

    await h.say(ADA, "hello again");
    expect(h.shown()).toEqual(["user: hello again"]);
    expect(h.errors()).toEqual([]);
  });

  it("wipes rows that were deleted long before, in every agent's database", async () => {
    const agents = { entries: { main: { default: true }, other: {} } };
    const h = await start({ ...PER_PERSON, agents, broadcast: { [`test:${ADA.id}`]: ["main", "other"] } });
    await h.say(ADA, `${WORD} `.repeat(2000));
    for (const table of ["messages", "outbox", "transcript", "sessions"])
      h.store("other").db.run(`DELETE FROM ${table}`);
    h.prune();
    expect(h.residue([WORD]).join()).toContain("agents/other");
    await h.forget();
    expect(h.residue([WORD, "Adalind"])).toEqual([]);
  });

  it("ends a run, a queue and a preview, and lets nothing late write back", async () => {
    const h = await start({
      ...PER_PERSON,
      ...FOLLOWUP,
      channels: { test: { ...OPEN, streaming: { mode: "partial" } } },
    });
    const late = createHold();
    h.model.queue(({ onDelta }) => (onDelta({ type: "text", text: `${WORD} `.repeat(20) }), late.promise));
    await h.say(ADA, `first ${WORD}`);
    await h.say(ADA, `second ${WORD}`);
    await h.advance(2000);
    expect(h.channel.sent).toMatchObject([{ deleted: false }]);
    await h.forget();
    expect(h.model.requests[0].signal.aborted).toBe(true);
    late.release(`late ${WORD}`);
    await h.advance(60_000);
    expect([h.model.requests.length, h.channel.sent.map(({ deleted }) => deleted)]).toEqual([1, [true]]);
    expect([h.residue([WORD, "Adalind"]), keys(h), h.gateway.host.router.context.running, h.errors()]).toEqual([
      [],
      [],
      [],
      [],
    ]);
    expect(h.store().db.all("SELECT id FROM journal UNION ALL SELECT id FROM outbox")).toEqual([]);
  });

  it("keeps what they spent in the totals, and bills a call that it cut short to nobody", async () => {
    const h = await start();
    await h.say(ADA, WORD);
    const late = h.model.hold();
    await h.say(ADA, WORD);
    await h.forget();
    late.release("late");
    await h.settle();
    const sums = (key) => h.store().usage.sums(key, { from: "2026", to: "2027" });
    expect([sums("day"), sums("sender")]).toMatchObject([[{ calls: 2 }], [{ name: "forgotten", calls: 1 }]]);
    expect((await h.run("usage", { sender: "forgotten" })).total.calls).toBe(1);
    expect(h.residue()).toEqual([]);
  });

  it("sends no reply that was waiting, and records none that was in flight", async () => {
    const h = await start({ ...PER_PERSON, ...FOLLOWUP });
    const inFlight = createHold();
    h.channel.intercept = (call) => call === "send" && inFlight.promise;
    await h.say(ADA, `first ${WORD}`);
    await h.say(ADA, `second ${WORD}`);
    await h.advance(2000);
    await h.forget();
    inFlight.release();
    await h.advance(60_000);
    expect([h.channel.texts(), h.residue(), h.errors()]).toEqual([[`re: first ${WORD}`], [], []]);
  });

  it("keeps no file whose download ends afterwards", async () => {
    const h = await start();
    const download = createHold();
    const fields = h.file(download.promise);
    await h.say(ADA, "here", fields);
    await h.forget();
    download.release(BYTES);
    await new Promise((resolve) => setTimeout(resolve, 50));
    await h.settle();
    expect([h.residue(), h.errors()]).toEqual([[], []]);
  });

  it("removes their tasks, and what approvers were told of them and answered", async () => {
    const h = await start({
      ...PER_PERSON,
      tools: { ask: ["write"] },
      channels: { test: { ...OPEN, textChunkLimit: 300 } },
    });
    h.model.queue(writing({ text: `${WORD} `.repeat(60) }), "done", writing({ text: WORD }));
    await h.say(ADA, "go");
    await h.dm(`/approve ${h.waiting("approvals")}`, { from: "boss", ReplyToBody: h.channel.texts("boss")[0] });
    await h.say(ADA, "again");
    const open = h.waiting("approvals");
    await h.forget();
    expect([h.residue(), h.list("approvals", true), h.errors()]).toEqual([[], [], []]);
    await h.dm(`/approve ${open}`, { from: "boss" });
    expect([h.channel.texts("boss").at(-1), h.write.calls.length]).toEqual([expect.stringContaining("no approval"), 1]);
  });

  it.each([false, true])(
    "removes what their turn posted elsewhere, and what was sent to them (pruned: %s)",
    async (isPruned) => {
      const h = await start({
        ...PER_PERSON,
        channels: { test: { dmPolicy: "allowlist", allowFrom: [ADA.id, BOB.id] } },
      });
      await h.say(BOB, "hello");
      h.model.queue(sending(`She says **${WORD}**`, { target: BOB.id }), "told him");
      await h.say(ADA, "tell Bob");
      await h.operate("send", { channel: "test", to: ADA.id, text: `Dear Adalind, your ${WORD}` });
      expect(JSON.stringify(h.transcript(BOBS))).toContain(WORD);
      if (isPruned) h.prune();
      await h.forget();
      expect([h.residue(), h.transcript(BOBS).length]).toEqual([[], 2]);
    },
  );

  it("removes a stranger's refused messages and pairing, and an owner's", async () => {
    const h = await start({ commands: {}, channels: { test: { dmPolicy: "pairing" } } });
    await h.say(ADA, WORD);
    expect(await h.forget()).toMatchObject({ pairings: 1, wasOwner: false });
    expect(h.residue()).toEqual([]);
    await h.say(ADA, WORD);
    await h.operate("pairing/approve", {
      channel: "test",
      code: /approve test (\w+)/.exec(h.channel.texts().at(-1))[1],
    });
    expect(await h.forget()).toMatchObject({ pairings: 1, wasOwner: true });
    expect(h.residue()).toEqual([]);
  });

  it("leaves a block in force, without the name", async () => {
    const h = await start();
    await h.say(ADA, WORD);
    await h.operate("block", { channel: "test", senderId: ADA.id });
    await h.forget();
    expect(h.residue([WORD, "Adalind"])).toEqual([]);
    expect(h.fate(await h.say(ADA, "back"))).toBe("refused");
  });

  it("finds them by another ID of theirs, with the channel before it", async () => {
    const h = await start();
    await h.say({ ...ADA, aliases: ["+15550001"] }, WORD);
    await h.forget({ senderId: "test:+15550001" });
    expect(h.residue()).toEqual([]);
    await expect(h.forget({ senderId: "test:" })).rejects.toThrow("Give the ID of one sender");
  });

  it("takes no redelivery, and none of their old messages from a platform's history", async () => {
    const h = await start();
    const sentAt = h.clock.now();
    const message = await h.say(ADA, WORD, { sentAt });
    await h.forget();
    await h.advance(3_600_000);
    await h.receive(message);
    await h.ask(BOB, "well?", { recent: [{ id: "old", sender: ADA, text: WORD, sentAt }] });
    expect([h.model.requests.length, h.residue()]).toEqual([2, []]);
  });

  it("blanks their lines among the messages that a damaged database could not take", async () => {
    const h = await start();
    const quote = { ReplyToBody: WORD, ReplyToSender: ADA };
    for (const [sender, text, more] of [
      [ADA, WORD],
      [BOB, "aardvark", quote],
    ]) {
      const message = dm(sender.id, text, { channel: "test", sender, ...more });
      await keepUnstored(h.stateDir, { receivedAt: h.clock.now(), sessionKey: "agent:main:main", message });
    }
    await h.forget();
    expect(h.residue()).toEqual([]);
    expect(JSON.parse(readFileSync(unstoredFile(h.stateDir), "utf8")).message.Body).toBe("aardvark");
  });

  it("reaches the copies that commands have kept, and names the files that it may not change", async () => {
    const h = await start();
    await h.say(ADA, WORD);
    await h.say(BOB, "aardvark");
    const copy = join(h.stateDir, "before-cluster-1");
    h.store().db.copyTo(join(copy, "agents/main/agent/chartroom-agent.sqlite"));
    const rescued = `${h.store().db.file}.rescued-1`;
    const ofOpenClaw = join(h.stateDir, "agents/main/sessions");
    mkdirSync(ofOpenClaw);
    for (const file of [rescued, join(ofOpenClaw, "s1.jsonl")]) writeFileSync(file, WORD);

    const { copies, unreached } = await h.forget();
    expect([copies, unreached.map(({ path }) => path)]).toEqual([[copy], [ofOpenClaw, rescued]]);
    expect(h.residue().sort()).toEqual([
      `agents/main/agent/chartroom-agent.sqlite.rescued-1:${WORD}`,
      `agents/main/sessions/s1.jsonl:${WORD}`,
    ]);
    expect(h.residue(["aardvark"]).join()).toContain("before-cluster-1");
  });

  it("has an adapter discard the files that it has kept of the sends to them", async () => {
    const media = [{ kind: "document", mimeType: "application/pdf", data: BYTES.toString("base64") }];
    const h = await start(PER_PERSON, { tools: [createTool("report", { output: { media } })] });
    const discarded = [];
    h.channel.definition.discardFiles = async ({ accountId }, keys) => void discarded.push([accountId, keys]);
    h.model.queue(calling("report"), "here it is");
    await h.say(ADA, "my report?");
    await h.forget();
    expect(discarded).toEqual([["default", [h.channel.sent.find((sent) => sent.media).idempotencyKey]]]);
    expect(h.residue()).toEqual([]);
  });

  it("names a database that is damaged, and deletes from the others", async () => {
    const h = await start({ ...PER_PERSON, agents: { entries: { main: { default: true }, other: {} } } });
    await h.say(ADA, WORD);
    const { file } = h.store("other").db;
    await h.restart({ meanwhile: () => writeFileSync(file, "not a database. ".repeat(100)) });
    expect((await h.forget()).failed).toEqual([{ path: file, why: expect.stringContaining("damaged") }]);
    expect(h.residue()).toEqual([]);
  });

  it("says so while a reader keeps the log, and finishes once it has gone", async () => {
    const h = await start();
    await h.say(ADA, WORD);
    const reader = new AgentStore(h.stateDir, "main", "read");
    reader.db.run("BEGIN");
    reader.sessions.get(OWN);
    expect((await h.forget()).unfinished).toEqual([
      { path: reader.db.file, why: expect.stringContaining("is reading it") },
    ]);
    expect(h.fate(await h.say(BOB, "hi"))).toBe("answered");
    reader.db.close();
    await h.advance(30_000);
    await expect.poll(() => h.residue()).toEqual([]);
  });
});

describe("deleting a session", () => {
  it("removes it with its files, those that release 0.1.0 saved too", async () => {
    const h = await start();
    await h.answered(await h.say(ADA, WORD, h.file()));
    const [ours, others] = ["1", "2"].map(
      (digit) => `inbox/${"00000000-0000-0000-0000-000000000000".replaceAll("0", digit)}-a.bin`,
    );
    mkdirSync(join(h.stateDir, "workspace/inbox"), { recursive: true });
    for (const path of [ours, others]) writeFileSync(join(h.stateDir, "workspace", path), path === ours ? BYTES : "");
    const text = `[Attachment not shown - document, a.bin: it is damaged. It is in your workspace as ${ours}]`;
    const entry = { role: "user", content: [{ type: "text", text }], said: [] };
    h.store().transcript.append(OWN, { id: 99, at: 0, turn: null, entry });

    expect(await h.run("sessions/delete", { key: OWN })).toMatchObject({ sessions: [{ key: OWN, files: 2 }] });
    expect(h.residue(HERS.filter((one) => one !== ADA.id))).toEqual([]);
    expect(existsSync(join(h.stateDir, "workspace", others))).toBe(true);
    for (const key of [OWN, "agent:nobody:main", "shared"])
      await expect(h.run("sessions/delete", { key })).rejects.toThrow("There is no session");
  });

  it("removes one with a row that cannot be read", async () => {
    const h = await start();
    await h.say(ADA, WORD);
    h.store().db.run("UPDATE transcript SET entry = '{' || entry");
    await h.run("sessions/delete", { key: OWN });
    expect(h.residue([WORD])).toEqual([]);
  });
});
