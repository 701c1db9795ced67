import { describe, expect, it } from "vitest";
import { explain } from "../../../src/operator/why.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm, inRoom } from "../../support/messages.ts";

const HOUR_MS = 3_600_000;
const LONG = "x".repeat(10_000);
const PAIRING = { channels: { test: {} } };
const CLOSED = { channels: { test: { dmPolicy: "disabled" } } };

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const from = (sender, fields) => dm(sender, "hello", { channel: "test", ...fields });
const bytes = (h) => h.store().db.get("SELECT sum(length(message) + length(timeline)) AS n FROM messages").n;
const why = (h, about) => explain([h.store()], { about, limit: 1 })[0];
async function deliver(h, messages) {
  await h.channel.link().receive(messages);
  await h.settle();
  return messages;
}

describe("a refused message", () => {
  const sender = { id: "1", name: LONG, aliases: [LONG], roles: [LONG] };
  const bulk = {
    id: LONG,
    sender,
    ...Object.fromEntries(["Body", "RawBody", "ReplyToBody", "roomName", "forwardedFrom"].map((key) => [key, LONG])),
    ReplyToSender: sender,
    recent: [{ sender, text: LONG }],
    attachments: [{ kind: "image", ref: LONG, fileName: LONG }],
    raw: { LONG },
  };

  it.each([
    ["a stranger's", {}, 1],
    ["a stranger's that is too long", { Body: "x".repeat(200_001) }, 1],
    ["a malformed one", { attachments: many(1000, () => "no attachment") }, 0],
    ["a stranger's press", { type: "button", messageId: LONG, value: LONG }, 1],
    ["a stranger's edit", { type: "edit", messageId: LONG }, 0],
    ["a stranger's deletion", { type: "deletion", messageId: LONG }, 0],
    ["a stranger's reaction", { type: "reaction", messageId: LONG, emoji: LONG }, 0],
  ])("is small whatever it holds, and so is its duplicate: %s", async (_, fields, replies) => {
    const h = await startGateway(PAIRING);
    await h.receive(await h.receive(from("1", { ...bulk, ...fields })));
    expect([h.fates(), h.channel.sent.length]).toEqual([["refused", "duplicate"], replies]);
    expect(bytes(h)).toBeLessThan(2500);
    expect(JSON.stringify(h.gateway.stores.shared.pairing.requests("test", h.clock.now())).length).toBeLessThan(500);
  });

  it("is not cut inside a character", async () => {
    const h = await startGateway(CLOSED);
    expect(why(h, (await h.dm("😀".repeat(400))).id).text).toBe(`${"😀".repeat(249)}…`);
  });
});

describe("the number of refusals that are kept", () => {
  it("is 50 for a sender over restarts, beside the one that drew the reply and other people's", async () => {
    const h = await startGateway(PAIRING);
    const [first, other] = [await h.dm("first"), await h.dm("other", { from: "2" })];
    let last;
    for (let round = 0; round < 3; round++) {
      last = (
        await deliver(
          h,
          many(40, () => from("1")),
        )
      ).at(-1);
      await h.restart();
    }
    expect([h.fates().length, h.fate(other)]).toEqual([52, "refused"]);
    expect(why(h, last.id)).toMatchObject({ text: "hello", key: "channels.test.dmPolicy", sender: { id: "1" } });
    await h.receive(first);
    expect([h.fates().at(-1), h.channel.sent.length]).toEqual(["duplicate", 2]);
  });

  it("does not let duplicates pile up, or push out what they repeat", async () => {
    const h = await startGateway(CLOSED);
    const once = await h.dm("once");
    await deliver(
      h,
      many(120, () => once),
    );
    expect(h.fates()).toEqual(["refused", ...many(50, () => "duplicate")]);
  });

  it("is 200 for the strangers of one session, and takes nothing that was admitted", async () => {
    const h = await startGateway({ channels: { test: { dmPolicy: "allowlist", allowFrom: ["owner"] } } });
    await h.dm("mine", { from: "owner" });
    await deliver(
      h,
      many(500, (index) => from(`s${index}`)),
    );
    expect(h.fates()).toEqual(["answered", ...many(200, () => "refused")]);
  });

  it("is 5,000 after a sweep, where each stranger has a session", { timeout: 30_000 }, async () => {
    const h = await startGateway({ ...CLOSED, session: { dmScope: "per-peer" } });
    const all = await deliver(
      h,
      many(5010, (index) => from(`s${index}`)),
    );
    await h.advance(HOUR_MS);
    expect([h.fates().length, h.fate(all[9]), h.fate(all[10])]).toEqual([5000, undefined, "refused"]);
  });

  it("is 1,000 for a room's member after a sweep, and leaves the others' chatter", async () => {
    const h = await startGateway(CLOSED);
    const chatter = await h.inRoom("lunch?", { from: "2" });
    await deliver(
      h,
      many(1010, () => inRoom("room", "1", "spam", { channel: "test" })),
    );
    await h.advance(HOUR_MS);
    expect([h.fates().length, h.fate(chatter)]).toEqual([1001, "refused"]);
  });

  it("spares what was refused for its pace until dedupe is done with it", async () => {
    const h = await startGateway({ channels: { test: OPEN }, messages: { inbound: { maxPerMinute: 1 } } });
    const all = await deliver(
      h,
      many(80, () => from("1")),
    );
    await h.advance(19 * 60_000);
    await h.receive(all[2]);
    expect([h.fates().at(-1), h.model.requests.length]).toEqual(["duplicate", 1]);
    await h.advance(HOUR_MS);
    expect(h.fates().filter((fate) => fate === "refused")).toHaveLength(51);
  });
});
