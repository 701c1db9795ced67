import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { heard } from "../../support/scripted-model.ts";

const debounced = (inbound = { debounceMs: 1000 }) =>
  startGateway({
    channels: { test: { ...OPEN, replyToMode: "first" } },
    messages: { inbound, queue: { mode: "followup" } },
  });

describe("debounce", () => {
  it("makes one turn of rapid texts, answering the newest", async () => {
    const h = await debounced();
    await h.dm("a");
    await h.advance(600);
    const b = await h.dm("b");
    await h.advance(999);
    expect([heard(h.model), h.state()]).toEqual([[], "debouncing"]);
    await h.advance(1);
    expect(h.channel.sent).toMatchObject([{ text: "re: a\nb", replyTo: b.id }]);
    expect(h.fates()).toEqual(["merged", "answered"]);
  });

  it("holds a sender who never pauses for five windows at most", async () => {
    const h = await debounced();
    for (const text of "abcdef") {
      await h.dm(text);
      await h.advance(text === "f" ? 499 : 900);
    }
    expect(heard(h.model)).toEqual([]);
    await h.advance(1);
    expect(heard(h.model)).toEqual(["a\nb\nc\nd\ne\nf"]);
  });

  it("keeps one sender's conversations apart, though they share a session", async () => {
    const h = await startGateway({
      channels: { test: OPEN, other: OPEN },
      messages: { inbound: { debounceMs: 1000 } },
    });
    await h.dm("here");
    await h.dm("there", { channel: "other" });
    await h.advance(1500);
    expect([h.channel.texts(), h.channels.other.texts()]).toEqual([["re: here"], ["re: there"]]);
  });

  it("is off for a channel whose own window is 0", async () => {
    const h = await debounced({ debounceMs: 1000, byChannel: { test: 0 } });
    await h.dm("a");
    expect(heard(h.model)).toEqual(["a"]);
  });

  it("lets media through at once, behind the sender's earlier text", async () => {
    const h = await debounced();
    await h.dm("look");
    await h.dm("at this", { attachments: [{ kind: "video", ref: "v", bytes: 1000 }] });
    expect(heard(h.model)).toEqual(["look"]);
    await h.advance(500);
    expect(heard(h.model)[1]).toMatch(/^at this\n.*video/);
  });

  it("lets commands through, and a stop discards only its sender's text", async () => {
    const h = await debounced();
    await h.inRoom("never mind", { from: "ana", mention: true });
    await h.inRoom("keep mine", { from: "raj", mention: true });
    await h.inRoom("/status", { from: "ana" });
    await h.inRoom("/stop", { from: "ana" });
    expect(h.channel.texts()).toEqual([expect.stringContaining("Status"), "Stopped."]);
    await h.advance(1000);
    expect(heard(h.model)).toEqual(["raj: keep mine"]);
  });

  it("takes one mention for the whole batch, and keeps a batch without one as history", async () => {
    const h = await debounced();
    await h.inRoom("overheard", { from: "raj" });
    await h.inRoom("hey", { from: "ana", mention: true });
    await h.inRoom("what time is it", { from: "ana" });
    await h.advance(1000);
    expect(heard(h.model)).toEqual([expect.stringMatching(/raj: overheard\n\n.*\nana: hey\nwhat time is it$/)]);
    expect(h.fates()).toEqual(["history", "merged", "answered"]);
  });
});

describe("dedupe", () => {
  const message = (fields) => dm("1", "once", { channel: "test", ...fields });

  it("gives one turn for the same message twice in a batch, again, and after a restart", async () => {
    const h = await startGateway();
    const once = message();
    await h.channel.link().receive([once, once]);
    await h.receive(once);
    await h.restart();
    await h.receive(once);
    expect([h.channel.texts(), h.fates()]).toEqual([["re: once"], ["answered", "duplicate", "duplicate", "duplicate"]]);
  });

  it("remembers a message for twenty minutes from its first arrival, however many follow", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, groupPolicy: "disabled" } } });
    const once = await h.receive(message());
    await h.channel
      .link()
      .receive(Array.from({ length: 5001 }, () => message({ peer: { kind: "group", id: "noise" } })));
    await h.advance(20 * 60_000 - 1);
    await h.receive(once);
    expect(h.model.requests).toHaveLength(1);
    await h.advance(1);
    await h.receive(once);
    expect(h.model.requests).toHaveLength(2);
  });

  it("tells apart equal IDs in other chats, threads and accounts, and never matches a message without one", async () => {
    const h = await startGateway({ channels: { test: { ...OPEN, accounts: { default: {}, alt: {} } } } });
    const others = [
      {},
      { peer: { kind: "direct", id: "2" } },
      { threadId: "t" },
      { accountId: "alt" },
      { id: undefined },
      { id: undefined },
    ];
    for (const fields of others) await h.receive(message({ id: "same", ...fields }));
    expect(h.channel.sent).toHaveLength(6);
  });
});
