import { describe, expect, it, vi } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelError, UnansweredError } from "../../../channels/contract.ts";
import { failuresIn } from "../../../src/operator/failures.ts";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { OPEN } from "../../support/harness.ts";
import { zeroPage } from "../../support/pages.ts";
import { failing } from "../../support/scripted-model.ts";
import { calling, sending } from "../../support/tools.ts";
import { startWithPeople } from "./support.ts";

const POSTED = "user: [Posted in your name - an operator sent this to the chat test:1]\n> Shipped";
const WITHHELD = expect.stringContaining("withheld and not sent");
const warnings = ({ logs }) => logs.filter(({ level }) => level >= 40).map(({ msg }) => msg);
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
    expect(h.shown()).toEqual([POSTED, expect.stringContaining("could not be delivered"), "user: well?"]);
  });

  it("is followed by a note if it may not have arrived, and known anew after a retry", async () => {
    const h = await startWithPeople({ delivery: { onUncertain: "skip" } });
    h.channel.intercept = (call) => call === "send" && Promise.reject(new UnansweredError("reset"));
    await send(h);
    h.channel.intercept = () => {};
    await h.advance(1000);
    await h.operate("failed/retry", { id: failuresIn([h.store()], 1)[0].id });
    await h.dm("well?");
    expect(h.shown()).toEqual([POSTED, expect.stringContaining("may not have been delivered"), POSTED, "user: well?"]);
  });

  it("goes to a room although another agent's database is damaged", async () => {
    const h = await startWithPeople({ agents: { entries: { main: { default: true }, b: {} } } });
    await h.restart({ meanwhile: () => zeroPage(agentDatabaseFile(h.stateDir, "b"), { number: 1 }) });
    expect(await send(h, "room")).toMatchObject({ status: "sent" });
  });

  it("is known whole if it was too long, and went as a file", async () => {
    const h = await startWithPeople({}, { traits: { sendsFiles: true } });
    await h.operate("send", { channel: "test", to: "1", text: `${"word ".repeat(9000)}the end` });
    await h.dm("what?");
    expect([h.channel.texts().join(), h.shown().at(-2)]).toEqual([
      expect.not.stringContaining("the end"),
      expect.stringMatching(/word the end$/),
    ]);
  });

  it("has its links and buttons, as the chat shows them", async () => {
    const h = await startWithPeople({ session: { dmScope: "per-peer" } });
    h.model.queue(sending("See [this](https://e.example)", { target: "2", buttons: ["Yes"] }));
    await h.dm("tell 2");
    await h.dm("what?", { from: "2" });
    expect(h.shown()[0]).toMatch(/> See this \(https:\/\/e.example\)\n> \[Yes\]$/);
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

describe("a post to a chat's handle", () => {
  const room = { peer: { kind: "group", id: "room" } };
  const ROOM = "agent:main:test:group:room";
  const locate = async ({ to }) => (to === "@hikers" ? room : undefined);
  const toHandle = () => sending("News", { target: "@hikers" });

  it("reaches the session of the chat that the platform names, though it never wrote", async () => {
    const h = await startWithPeople({}, { locate });
    await send(h, "@hikers");
    await h.inRoom("when?", { mention: true });
    expect([h.shown()[0], h.transcript()]).toEqual([POSTED.replace("test:1", "test:room"), []]);
  });

  it("does so if the platform knows the chat only after the send", async () => {
    const h = await startWithPeople(
      {},
      { locate: async () => (h.channel.sent.length > 0 ? room : Promise.reject(new Error("unknown"))) },
    );
    await send(h, "@hikers");
    expect([h.transcript(ROOM).length, warnings(h)]).toEqual([1, []]);
  });

  it("goes out if the platform never answers, with a warning and no note in a stranger's session", async () => {
    const h = await startWithPeople({}, { locate: () => new Promise(() => {}) });
    const sent = send(h, "@hikers");
    await h.settle();
    await h.advance(10_000);
    expect(await sent).toMatchObject({ status: "sent" });
    expect(warnings(h)).toEqual([expect.stringMatching(/session may not know .* within 5 s/)]);
    expect(h.transcript()).toEqual([]);
  });

  it("is in no doubt if the gateway stops while the platform is asked", async () => {
    const answers = [new Promise(() => {}), room];
    const h = await startWithPeople({ delivery: { onUncertain: "skip" } }, { locate: async () => answers.shift() });
    send(h, "@hikers").catch(() => {});
    await h.settle();
    await h.restart();
    expect([h.channel.texts("@hikers"), h.transcript(ROOM).length]).toEqual([["Shipped"], 1]);
  });

  it("has the platform asked once for all its parts", async () => {
    const asked = vi.fn(locate);
    const h = await startWithPeople({}, { locate: asked });
    await h.operate("send", { channel: "test", to: "@hikers", text: "word ".repeat(2000) });
    expect([h.channel.texts("@hikers").length, h.transcript(ROOM).length, asked.mock.calls.length]).toEqual([3, 3, 1]);
  });

  it("waits for a platform that is down, and is then held to the chat's takeover", async () => {
    let isDown = true;
    const h = await startWithPeople(
      {},
      { locate: async () => (isDown ? Promise.reject(new ChannelError("transient", "down")) : room) },
    );
    await h.inRoom("hi", { mention: true });
    await h.operate("sessions/takeover", { key: ROOM });
    h.model.queue(toHandle());
    await h.dm("tell them");
    isDown = false;
    await h.advance(60_000);
    expect([h.channel.texts("@hikers"), JSON.stringify(h.transcript())]).toEqual([
      [],
      expect.stringContaining("taken that chat"),
    ]);
  });

  it("is not shown as a draft to that chat, though approvals go there", async () => {
    const h = await startWithPeople(
      {
        approvals: { targets: [{ channel: "test", to: "room" }] },
        channels: { test: { ...OPEN, groups: { room: { reviewReplies: true } } } },
      },
      { locate },
    );
    h.model.queue(toHandle());
    await h.dm("tell them");
    expect([h.channel.texts("room"), h.channel.texts("boss")]).toEqual([[], [expect.stringContaining("News")]]);
  });

  it("does not get round a takeover", async () => {
    const h = await startWithPeople({}, { locate });
    await h.inRoom("hi", { mention: true });
    await h.operate("sessions/takeover", { key: ROOM });
    h.model.queue(toHandle());
    await h.dm("tell them");
    expect([h.channel.texts("@hikers"), h.shown().at(-1)]).toEqual([[], expect.stringContaining("taken that chat")]);
  });

  it("does not get round the send policy", async () => {
    const sendPolicy = { rules: [{ action: "deny", match: { keyPrefix: "test:group:room" } }] };
    const h = await startWithPeople({ session: { sendPolicy } }, { locate });
    h.model.queue(toHandle());
    await h.dm("tell them");
    expect([h.channel.texts("@hikers"), h.shown().at(-1)]).toEqual([[], expect.stringContaining("send policy")]);
  });
});

describe.each([
  ["is addressed to another chat", "1", { to: "2" }],
  ["runs in another session than its chat's", "2", undefined],
])("a turn that %s", (_, id, to) => {
  const OTHER = "agent:main:direct:2";
  const chat = { channel: "test", accountId: "default" };
  const message = { ...chat, peer: { kind: "direct", id }, Body: "report" };

  async function report(prepare) {
    const h = await startWithPeople({
      session: { dmScope: "per-peer" },
      tools: { ask: ["write"] },
      channels: { test: { ...OPEN, streaming: { mode: "partial" } } },
    });
    await prepare?.(h);
    const request = { origin: "schedule", message, address: to && { ...chat, ...to } };
    await Promise.all([h.gateway.intake.startTurn("agent:main:direct:1", request), h.settle()]);
    await h.settle();
    return h;
  }

  async function takeOver(h) {
    await h.dm("hi", { from: "2" });
    await h.operate("sessions/takeover", { key: OTHER });
  }

  it("leaves the gateway's own words out of that chat's context", async () => {
    const h = await report(({ model }) => model.queue(calling("write")));
    expect([h.channel.texts("2"), h.transcript(OTHER)]).toEqual([[expect.stringContaining("approval")], []]);
  });

  it("tells a chat that a person has of no failure", async () => {
    const h = await report(async (started) => {
      await takeOver(started);
      started.model.queue(failing("auth"));
    });
    expect([h.fates().at(-1), h.channel.texts("2")]).toEqual(["failed", ["re: hi"]]);
  });

  it("joins that chat's context", async () => {
    const h = await report();
    await h.dm("why?", { from: "2" });
    expect(h.shown()).toEqual([expect.stringMatching(/agent main sent this.*\n> re: report$/), "user: why?"]);
  });

  it("stays out while a person has that chat, and can be sent afterwards", async () => {
    const h = await report(takeOver);
    const [{ id: messageId, fate, timeline }] = h.store().messages.newest({}, 1);
    expect([fate, timeline.at(-1).reason]).toEqual(["failed", expect.stringContaining("taken that chat over")]);
    expect(h.channel.texts("2")).toEqual(["re: hi"]);
    await h.operate("sessions/release", { key: OTHER });
    await h.operate("failed/retry", { id: `main/${messageId}` });
    expect(h.channel.texts("2")).toEqual(["re: hi", "re: report"]);
  });
});

describe("text beside a tool call", () => {
  const withText = { ...calling("read"), text: "It is 4" };
  const MARKED = expect.stringMatching(/^toolResult: read is done\s+\[The text .* was not sent/);

  it("is marked as not sent, from the call's result on", async () => {
    const h = await startWithPeople();
    h.model.queue(withText, "Anything else?");
    await h.dm("2 + 2?");
    expect([h.channel.texts(), h.shown().slice(1)]).toEqual([["Anything else?"], ["assistant: It is 4", MARKED]]);
    await h.dm("well?");
    expect(h.shown()[2]).toEqual(MARKED);
  });

  it("is not marked if the call sends it", async () => {
    const h = await startWithPeople();
    h.model.queue({ ...sending("It is 4"), text: "It is 4" }, "NO_REPLY");
    await h.dm("2 + 2?");
    expect([h.channel.texts(), h.shown().at(-1)]).toEqual([["It is 4"], "toolResult: Sent."]);
  });

  it("is not marked where blocks carry it", async () => {
    const h = await startWithPeople({ channels: { test: { ...OPEN, blockStreaming: true } } });
    h.model.queue(withText, "Anything else?");
    await h.dm("2 + 2?");
    expect([h.channel.texts()[0], h.shown().at(-1)]).toEqual(["It is 4", "toolResult: read is done"]);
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
