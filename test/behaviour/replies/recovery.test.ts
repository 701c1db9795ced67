import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { startGateway } from "../../support/harness.ts";
import { createHold, failing, heard, textOf } from "../../support/scripted-model.ts";
import { createTool, sending } from "../../support/tools.ts";
import { AMBIENT, BY_TOOL, ESSAY, mention, MUTED } from "./support.ts";

const DIAGNOSTIC = "I wrote a reply but could not post it here. Please ask again.";

describe("a final that message_tool kept private", () => {
  it("is asked for once more, with only the message tool and a prompt that is not stored", async () => {
    const h = await startGateway(BY_TOOL, { tools: [createTool("look")] });
    h.model.queue(ESSAY, sending(ESSAY), ESSAY);
    const message = await h.dm("explain");
    expect([h.channel.texts(), h.fate(message)]).toEqual([[ESSAY], "answered"]);
    expect(h.model.requests.map(({ tools }) => tools.map(({ name }) => name).join())).toEqual([
      "message,look",
      "message",
      "message",
    ]);
    expect(heard(h.model)[1]).toMatch(/was not posted[^]*The private answer is long/);

    await h.dm("thanks");
    expect(JSON.stringify([h.transcript(), h.model.requests.at(-1).messages])).not.toContain("was not posted");
  });

  it.each([
    ["a short note", "Done. Thanks!", 1],
    ["silence", "NO_REPLY", 1],
    ["a short note after long reasoning", `<think>${ESSAY}</think>Done.`, 1],
    ["one sentence of 150 characters", `${"a".repeat(149)}.`, 1],
    ["two sentences of 150 characters", `${"a".repeat(74)}. ${"b".repeat(73)}.`, 2],
    ["70 Han characters", "文".repeat(70), 2],
  ])("and is %s costs the right number of requests", async (_, final, requests) => {
    const h = await startGateway(BY_TOOL);
    h.model.script = () => final;
    await h.dm("explain");
    expect(h.model.requests).toHaveLength(requests);
  });

  it("is still the one that is quoted after the provider has refused the recovery's own call", async () => {
    const h = await startGateway(BY_TOOL);
    h.model.queue(ESSAY, sending("a first part"), failing("invalid"), "done");
    await h.dm("explain");
    const quoted = h.model.requests[3].messages.map(textOf).find((text) => text.includes("was not posted"));
    expect(quoted).toMatch(/The reply was:\]\nThe private answer is long/);
  });

  it("is not asked for where the send policy denies the chat", async () => {
    const h = await startGateway({ ...BY_TOOL, ...MUTED });
    h.model.queue(ESSAY);
    await h.dm("explain");
    expect([h.model.requests.length, h.channel.calls]).toEqual([1, []]);
  });

  it.each([
    ["went to another chat", { target: "2" }],
    ["failed", { replyTo: "gone" }],
  ])("is asked for if the run's only send %s", async (_, args) => {
    const h = await startGateway(BY_TOOL);
    h.channel.intercept = (_call, { replyTo }) => replyTo && Promise.reject(new ChannelError("permanent", "gone"));
    h.model.queue(sending("aside", args), ESSAY, sending(ESSAY), "");
    const message = await h.dm("explain");
    expect([h.channel.texts("1"), h.fate(message)]).toEqual([[ESSAY], "answered"]);
  });

  it("is asked for on its own, ahead of the messages that were collected meanwhile", async () => {
    const h = await startGateway({ messages: { ...BY_TOOL.messages, queue: { mode: "collect" } } });
    const hold = createHold();
    h.model.queue(hold.promise, sending(ESSAY), "", "ok");
    await h.dm("explain");
    await h.dm("second");
    await h.dm("third");
    await h.advance(500);
    hold.release(ESSAY);
    await h.settle();
    expect(heard(h.model).map((text) => /second[^]*third/.test(text))).toEqual([false, false, false, true]);
  });

  it("is not asked for after a room event", async () => {
    const h = await startGateway(AMBIENT);
    h.model.queue(ESSAY);
    await h.inRoom("chatter");
    expect([h.model.requests.length, h.channel.texts()]).toEqual([1, []]);
  });

  it("is asked for though the queue is full and turns arrivals away", async () => {
    const queue = { mode: "followup", cap: 1, drop: "new" };
    const h = await startGateway({ messages: { ...BY_TOOL.messages, queue } });
    const hold = createHold();
    h.model.queue(hold.promise, sending(ESSAY), "");
    for (const text of ["explain", "second", "third"]) await h.dm(text);
    hold.release(ESSAY);
    await h.settle();
    expect([h.channel.texts(), h.fates()]).toEqual([[ESSAY], ["answered", "queued", "dropped"]]);
  });

  it("is still asked for after a restart", async () => {
    const h = await startGateway(BY_TOOL);
    h.model.queue(ESSAY, createHold().promise, sending(ESSAY), "");
    const message = await h.dm("explain");
    await h.restart();
    await h.settle();
    expect([h.channel.texts(), h.fate(message)]).toEqual([[ESSAY], "answered"]);
  });
});

describe("a recovery", () => {
  it.each([
    ["writes another private final", ESSAY, "withheld"],
    ["stays silent", "NO_REPLY", "withheld"],
    ["fails", failing("auth"), "failed"],
  ])("that %s leaves one diagnostic, even in a room, and no second try", async (_, second, fate) => {
    const h = await startGateway(BY_TOOL);
    h.model.queue(ESSAY, second);
    const message = await mention(h);
    expect([h.channel.texts(), h.model.requests.length, h.fate(message)]).toEqual([[DIAGNOSTIC], 2, fate]);
  });

  it("that has sent the reply has answered, though its closing request fails", async () => {
    const h = await startGateway(BY_TOOL);
    h.model.queue(ESSAY, sending(ESSAY), failing("invalid"));
    const message = await h.dm("explain");
    expect([h.channel.texts(), h.fate(message)]).toEqual([[ESSAY], "answered"]);
  });
});
