import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelError } from "../../../channels/contract.ts";
import { OPEN } from "../../support/harness.ts";
import { calling, sending } from "../../support/tools.ts";
import { startWithPeople } from "./support.ts";

const POSTED = "user: [Posted in your name - an operator sent this to the chat test:1]\n> Shipped";
const WITHHELD = expect.stringContaining("withheld and not sent");
const send = (h, to = "1") => h.operate("send", { channel: "test", to, text: "Shipped" });

describe("what `send` posted", () => {
  it.each(["main", "per-peer"])("is known at a first answer under dmScope %s", async (dmScope) => {
    const h = await startWithPeople({ session: { dmScope } });
    await send(h);
    await h.dm("when?");
    expect(h.shown()).toEqual([POSTED, "user: when?"]);
  });

  it("is known in a room, to the agent that has it and no other", async () => {
    const h = await startWithPeople({
      agents: { entries: { main: {}, team: {} } },
      bindings: [{ agentId: "team", match: { channel: "test", guildId: "g" } }],
    });
    await h.inRoom("hi", { mention: true, guildId: "g" });
    await send(h, "room");
    await h.inRoom("when?", { mention: true, guildId: "g" });
    expect([h.shown().at(-2), h.transcript()]).toEqual([expect.stringContaining("> Shipped"), []]);
  });

  it("is known to each agent of a broadcast", async () => {
    const h = await startWithPeople({
      agents: { entries: { main: {}, b: {} } },
      broadcast: { "test:1": ["main", "b"] },
    });
    await send(h);
    expect(["main", "b"].map((id) => h.transcript(`agent:${id}:main`).map(({ line }) => line.text))).toEqual([
      ["Shipped"],
      ["Shipped"],
    ]);
    expect(h.channel.texts()).toEqual(["Shipped"]);
  });

  it("outlasts a reset that was due", async () => {
    const h = await startWithPeople({ session: { reset: { mode: "idle", idleMinutes: 10 } } });
    await h.dm("old");
    await h.advance(3_600_000);
    await send(h);
    await h.dm("when?");
    expect(h.shown()).toEqual([POSTED, "user: when?"]);
  });

  it("does not come between a call and its result", async () => {
    const h = await startWithPeople();
    const hold = h.write.hold();
    h.model.queue(calling("write"));
    await h.dm("go");
    await send(h);
    hold.release();
    await h.settle();
    expect(h.shown().slice(2)).toEqual(["toolResult: write is done", POSTED]);
  });

  it("is followed by a note if it never arrived, and is not withdrawn by /stop", async () => {
    const h = await startWithPeople();
    h.channel.intercept = (call) => call === "send" && Promise.reject(new Error("down"));
    const sent = send(h);
    await h.settle();
    await h.dm("/stop");
    h.channel.intercept = (call) => call === "send" && Promise.reject(new ChannelError("permanent", "blocked"));
    await h.advance(5000);
    expect(await sent).toMatchObject({ status: "failed", error: "blocked" });
    await h.dm("well?");
    expect(h.shown().slice(0, 2)).toEqual([POSTED, expect.stringContaining("delivered")]);
  });

  it("is known for the message tool's send to another chat, once", async () => {
    const h = await startWithPeople({ session: { dmScope: "per-peer" } });
    h.model.queue(sending("From Ann", { target: "2" }));
    await h.dm("tell 2");
    await h.dm("who?", { from: "2" });
    expect(h.shown()).toEqual([expect.stringMatching(/agent main sent this.*\n> From Ann$/), "user: who?"]);
  });

  it.each([
    ["telegram", "55", "direct", "55"],
    ["telegram", "-1007:topic:3", "group", "-1007"],
    ["discord", "<@12>", "direct", "12"],
    ["discord", "34", "channel", "34"],
    ["slack", "user:u12", "direct", "U12"],
    ["slack", "C034", "channel", "C034"],
    ["whatsapp", "15550001111", "direct", "+15550001111"],
    ["whatsapp", "12-34@g.us", "group", "12-34@g.us"],
    ["signal", "+15550001111", "direct", "+15550001111"],
    ["signal", "group:YWJj", "group", "YWJj"],
    ["imessage", "sms:+15550001111", "direct", "+15550001111"],
    ["imessage", "chat_id:4", "group", "4"],
    ["qqbot", "AB12", "direct", "AB12"],
    ["qqbot", "group:CD34", "group", "CD34"],
    ["line", `C${"a".repeat(32)}`, "group", `C${"a".repeat(32)}`],
    ["irc", "#ops", "group", "#ops"],
    ["googlechat", "users/12", "direct", "users/12"],
  ])("on %s to %s belongs to the %s chat %s", (channel, target, kind, id) => {
    const definition = BUILT_IN_CHANNELS.find((one) => one.id === channel);
    expect(definition.peerOf(definition.parseTarget(target).to)).toEqual({ kind, id });
    const again = kind === "direct" ? (definition.directTarget?.(id) ?? id) : target;
    expect(definition.peerOf(definition.parseTarget(again).to)).toEqual({ kind, id });
  });
});

describe("an answer that was withheld", () => {
  it("by the send policy is marked", async () => {
    const h = await startWithPeople();
    for (const text of ["/send off", "one", "/send on", "two"]) await h.dm(text, { from: "boss" });
    expect(h.shown()).toEqual(["user: one", "assistant: re: one", WITHHELD, "user: two"]);
  });

  it("for want of the message tool is marked, and a private word after a send is not", async () => {
    const h = await startWithPeople({ messages: { visibleReplies: "message_tool" }, channels: { test: OPEN } });
    h.model.queue("Yes", sending("No"), "Done", "NO_REPLY");
    for (const text of ["one", "two", "three"]) await h.dm(text);
    expect(h.shown().filter((line) => /Yes|Done|withheld/.test(line))).toEqual([
      "assistant: Yes",
      WITHHELD,
      "assistant: Done",
    ]);
  });
});
