import { describe, expect, it } from "vitest";
import { explain } from "../../../src/operator/why.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { heard } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const KEY = "agent:main:main";
const CHAT = { channel: "test", accountId: "default", peer: { kind: "direct", id: "1" } };

async function start(h, origin, Body, { id, address } = {}) {
  const receipt = await h.gateway.intake.startTurn(KEY, { origin, message: { ...CHAT, id, Body }, address });
  await h.settle();
  return receipt;
}

describe("a turn that nobody typed", () => {
  it("needs no sender, waits for no debounce, and is never a command", async () => {
    const h = await startGateway({
      channels: { test: { dmPolicy: "pairing" } },
      messages: { inbound: { debounceMs: 900 } },
    });
    await start(h, "webhook", "/new");
    expect([heard(h.model), h.channel.texts("1")]).toEqual([["/new"], ["re: /new"]]);
    expect(explain([h.store()], { limit: 1 })).toMatchObject([{ fate: "answered", sender: { id: "webhook" } }]);
  });

  it("is answered at its own address, also after a restart, and only once", async () => {
    const h = await startGateway({ channels: { test: OPEN, other: OPEN } });
    const request = { id: "tick", address: { channel: "other", accountId: "default", to: "9" } };
    h.model.hold();
    const { id } = await start(h, "schedule", "report", request);
    await h.restart();
    expect(await start(h, "schedule", "report", request)).toEqual({ id, duplicate: true });
    expect([h.channels.test.calls, h.channels.other.texts("9")]).toEqual([[], ["re: report"]]);
  });

  it("sends nothing to an address that the send policy denies", async () => {
    const sendPolicy = { rules: [{ action: "deny", match: { channel: "other" } }] };
    const h = await startGateway({ channels: { test: OPEN, other: OPEN }, session: { sendPolicy } });
    await start(h, "webhook", "report", { address: { channel: "other", accountId: "default", to: "9" } });
    expect([h.fates(), h.channels.other.calls]).toEqual([["withheld"], []]);
  });

  it("in a room is named by its origin, quotes nothing, and leaves the room's history", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, replyToMode: "all" } } });
    const { source, message } = h.stored(await h.inRoom("overheard"));
    const request = { origin: "schedule", message: { ...CHAT, peer: message.peer, id: "tick", Body: "report" } };
    await h.gateway.intake.startTurn(KEY, request);
    await h.settle();
    expect(h.channel.sent.map(({ text, replyTo }) => [text.endsWith("schedule: report"), replyTo])).toEqual([
      [true, undefined],
    ]);
    expect(h.store().history.lines(source)).toHaveLength(1);
  });

  it("is turned away if it is too long", async () => {
    const h = await startGateway();
    await expect(start(h, "webhook", "x".repeat(200_001))).rejects.toThrow("longer than 200,000 characters");
  });

  it.each(["steer", "interrupt"])("waits for a person's run in %s mode", async (mode) => {
    const h = await startGateway({ messages: { queue: { mode } } });
    const hold = h.model.hold();
    await h.dm("question");
    await start(h, "schedule", "report");
    await h.advance(1000);
    hold.release("answer");
    await h.advance(1000);
    expect([h.fates(), h.channel.texts()]).toEqual([
      ["answered", "answered"],
      ["answer", "re: report"],
    ]);
  });
});

describe("a tool", () => {
  it("is told the turn's origin, and who spoke last", async () => {
    const tool = createTool("a");
    const h = await startGateway({}, { tools: [tool] });
    h.model.script = ({ messages }) => (messages.at(-1).role === "user" ? calling("a") : "done");
    const hold = tool.hold();
    await h.inRoom("go", { from: { id: "1", name: "Ana" }, mention: true });
    await h.inRoom("and for me", { from: "2", mention: true });
    await h.advance(1000);
    hold.release();
    await h.settle();
    await start(h, "schedule", "report");
    await h.gateway.intake.receiveInto(KEY, dm("operator", "go", { channel: "webchat" }));
    await h.settle();
    expect(tool.calls.map(({ origin, sender }) => [origin, sender])).toEqual([
      ["chat", { id: "1", name: "Ana", channel: "test", accountId: "default" }],
      ["chat", { id: "2", channel: "test", accountId: "default" }],
      ["schedule", undefined],
      ["operator", { id: "operator", channel: "webchat", accountId: "default" }],
    ]);
  });

  it("gets another idempotency key for each call, though the provider repeats its ID", async () => {
    const tool = createTool("a");
    const h = await startGateway({ session: { dmScope: "per-peer" } }, { tools: [tool] });
    const { call } = h.model;
    h.model.call = async (request) => {
      const reply = await call(request);
      return { ...reply, content: reply.content.map((part) => ({ ...part, id: "call_0" })) };
    };
    const twice = calling("a", "a");
    for (const from of ["1", "1", "2"]) {
      h.model.queue(twice, twice, "done");
      await h.dm("go", { from });
    }
    expect(tool.calls.filter(({ callId }) => callId === "call_0")).toHaveLength(6);
    expect(new Set(tool.calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(12);
  });

  it("gets the same key when a crash makes its call repeat", async () => {
    const tool = createTool("a", { effect: "idempotent" });
    const h = await startGateway({}, { tools: [tool] });
    tool.hold();
    h.model.queue(calling("a"));
    await h.dm("go");
    await h.restart({ meanwhile: () => h.advance(5000) });
    const [{ idempotencyKey }] = tool.calls;
    expect(idempotencyKey).toMatch(/^[\da-f]{32}$/);
    expect(tool.calls).toMatchObject([{ idempotencyKey }, { idempotencyKey }]);
  });
});

it("a turn that nobody typed is answered where `/send on` overrules the send policy", async () => {
  const h = await startGateway({
    commands: { ownerAllowFrom: ["test:1"] },
    session: { sendPolicy: { default: "deny" } },
  });
  await h.dm("/send on");
  await start(h, "schedule", "report");
  expect(h.channel.texts("1").at(-1)).toBe("re: report");
});
