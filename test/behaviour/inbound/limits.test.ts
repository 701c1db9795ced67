import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";

const FEW = { messages: { inbound: { maxPerMinute: 2 } } };
const video = (bytes) => ({ attachments: [{ kind: "video", ref: "v", bytes }] });

describe("a sender's rate", () => {
  it("is 600 a minute by default", async () => {
    const h = await startGateway();
    await h.channel.link().receive(Array.from({ length: 601 }, () => dm("1", "a", { channel: "test" })));
    expect(h.fates().flatMap((fate, index) => (fate === "refused" ? index : []))).toEqual([600]);
  });

  it("is refused past its limit with one notice, for that sender and that minute alone", async () => {
    const h = await startGateway(FEW);
    for (const text of ["a", "b", "c"]) await h.dm(text);
    const refused = await h.dm("d");
    await h.dm("other", { from: "2" });
    await h.advance(60_000);
    await h.dm("e");
    expect(h.verdict(refused)).toMatchObject({ fate: "refused", key: "messages.inbound.maxPerMinute" });
    expect(h.channel.texts()).toEqual([
      "re: a",
      "re: b",
      expect.stringContaining("more than 2 messages"),
      "re: other",
      "re: e",
    ]);
  });

  it("counts neither a redelivery nor a backlog that was written slowly", async () => {
    const h = await startGateway(FEW);
    for (const minutesAgo of [9, 8, 7, 6]) {
      const message = await h.dm("a", { sentAt: h.clock.now() - minutesAgo * 60_000 });
      await h.receive(await h.receive(message));
    }
    expect(h.fates().filter((fate) => fate !== "duplicate")).toEqual(Array(4).fill("answered"));
  });

  it("brings no complaint into a room until the bot is addressed", async () => {
    const h = await startGateway(FEW);
    for (const text of ["a", "b", "c"]) await h.inRoom(text);
    expect(h.channel.texts()).toEqual([]);
    await h.inRoom("d", { mention: true });
    expect([h.fates(), h.channel.sent.length]).toEqual([["history", "history", "refused", "refused"], 1]);
  });

  it("is unlimited at 0", async () => {
    const h = await startGateway({ messages: { inbound: { maxPerMinute: 0 } } });
    expect(h.fate(await h.dm("a"))).toBe("answered");
  });
});

describe("a message's size", () => {
  it("may be 200,000 characters, and past that only its start is stored", async () => {
    const h = await startGateway();
    h.model.script = () => "ok";
    await h.dm("x".repeat(200_000));
    const refused = await h.dm("x".repeat(200_001));
    expect([h.fates(), h.stored(refused).message.Body.length]).toEqual([["answered", "refused"], 2000]);
    expect(h.channel.texts()).toEqual(["ok", "That message is too long: the limit is 200,000 characters."]);
  });

  it("loses only a file over 20 MiB, and the model is told", async () => {
    const h = await startGateway();
    await h.dm("watch this", video(20 * 2 ** 20 + 1));
    expect([h.fates(), h.channel.texts()]).toEqual([["answered"], [expect.stringMatching(/watch this.*large/s)]]);
  });

  it("gets no complaint in a room where it was not meant for the bot", async () => {
    const h = await startGateway();
    await h.inRoom("holiday", video(1e9));
    await h.inRoom("x".repeat(200_001));
    expect([h.fates(), h.channel.texts()]).toEqual([["history", "refused"], []]);
  });
});
