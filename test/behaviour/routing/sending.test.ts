import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { sendText } from "../../../src/operator/send.ts";
import { destinations, lastPrompt } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { failing } from "../../support/scripted-model.ts";
import { sending } from "../../support/tools.ts";

const channels = { telegram: { ...OPEN, accounts: { default: {}, alt: {} } }, slack: OPEN };
const send = async (h, request = {}) => (await sendText(h.gateway.operator, { text: "news", ...request })).address;
const mainSession = (h) => h.store().sessions.get("agent:main:main");

describe("the last route", () => {
  it("is the newest admitted chat with its account and thread, and outlasts a restart", async () => {
    const h = await startGateway({ channels: { ...channels, signal: { dmPolicy: "disabled" } } });
    await h.dm("a", { channel: "slack" });
    await h.dm("b", { from: "55", accountId: "alt", threadId: "4" });
    await h.dm("refused", { channel: "signal" });
    await h.gateway.intake.receiveInto("agent:main:main", dm("agent:main:main", "c", { channel: "webchat" }));
    await h.restart();
    await send(h, { channel: "last" });
    expect(h.channel.sent.at(-1)).toMatchObject({ text: "news", accountId: "alt", to: "55", threadId: "4" });
  });

  it("is not moved by a send, whether it fails or not, nor by chatter that the bot overhears", async () => {
    const h = await startGateway({ channels, session: { groupScope: "main" } });
    await h.dm("a", { from: "55" });
    await send(h, { channel: "slack", to: "U1" });
    h.channel.intercept = () => Promise.reject(new ChannelError("rejected", "chat not found"));
    await send(h, { to: "66" });
    await h.inRoom("overheard");
    expect(mainSession(h).lastRoute).toEqual({ channel: "telegram", accountId: "default", to: "55" });
  });

  it.each([
    [["*", "tg:55"], "55"],
    [["55", "66"], "66"],
    [["*"], "66"],
  ])("under allowFrom %j is %s's after 55 and then 66 have written", async (allowFrom, to) => {
    const h = await startGateway({ channels: { telegram: { allowFrom } } });
    await h.dm("a", { from: "55" });
    await h.dm("b", { from: "66" });
    await send(h);
    expect(destinations(h.channel)).toEqual(["default>55", "default>66", `default>${to}`]);
    expect(mainSession(h).origin.peer.id).toBe("66");
  });

  it("is updated by a message that may not create a session, which creates none", async () => {
    const h = await startGateway();
    const early = await h.dm("a", { createIfMissing: false });
    expect([h.fate(early), mainSession(h), h.model.requests]).toEqual(["refused", undefined, []]);
    await h.dm("b");
    await h.dm("c", { from: "2", createIfMissing: false });
    expect(mainSession(h).lastRoute.to).toBe("2");
  });
});

describe("a target", () => {
  it.each([
    [{ channel: "last", to: "tg:55" }, "telegram", "55"],
    [{ to: "telegram:55" }, "telegram", "55"],
    [{ channel: "last", to: "user:U1" }, "slack", "user:U1"],
  ])("%j after a Slack message is on %s", async (request, channel, to) => {
    const h = await startGateway({ channels });
    await h.dm("a", { channel: "slack" });
    await send(h, request);
    expect(h.channels[channel].sent.at(-1)).toMatchObject({ text: "news", to });
  });

  it.each([
    [{ channel: "slack", to: "tg:55" }, "is on telegram, not slack"],
    [{ to: "sms:+15550001" }, "no channel"],
    [{ to: "discord:7" }, "no adapter"],
    [{ channel: "webchat", to: "x" }, "internal"],
  ])("%j is an error, and nothing is sent", async (request, error) => {
    const h = await startGateway({ channels });
    await expect(send(h, request)).rejects.toThrow(error);
    expect([h.channel.calls, h.channels.slack.calls]).toEqual([[], []]);
  });

  it.each([
    [{ accounts: { zeta: {}, Alpha: {} } }, "alpha"],
    [{ accounts: { alpha: {}, default: {} } }, "default"],
    [{ accounts: { default: {}, zeta: {} }, defaultAccount: "zeta" }, "zeta"],
  ])("without an account, under %j, is sent by %s", async (block, accountId) => {
    const h = await startGateway({ channels: { test: block } });
    await send(h, { channel: "test", to: "1" });
    expect(destinations(h.channel)).toEqual([`${accountId}>1`]);
  });

  it("of the message tool can pick a channel by its prefix, and the final still goes to the source", async () => {
    const h = await startGateway({ channels });
    h.model.queue(sending("psst", { target: "tg:55" }), sending("no", { channel: "slack", target: "tg:55" }), "done");
    await h.dm("tell Kim", { channel: "slack" });
    expect([h.channel.texts("55"), h.channels.slack.texts()]).toEqual([["psst"], ["done"]]);
    expect(lastPrompt(h).at(-1)).toContain("is on telegram, not slack");
  });
});

describe("a send policy", () => {
  const denying = (match, telegram = OPEN) =>
    startGateway({
      channels: { telegram, slack: OPEN },
      session: { sendPolicy: { rules: [{ action: "deny", match }] } },
      commands: { ownerAllowFrom: ["telegram:1"] },
    });

  it("lets a denied turn run and be recorded, with no reply, preview, typing, tool send or notice", async () => {
    const h = await denying({ channel: "telegram" }, { ...OPEN, streaming: { mode: "partial" } });
    h.model.queue(sending("psst"), { thinking: "hm", text: "A long answer. ".repeat(20) }, failing("auth"));
    const message = await h.dm("a /verbose on /reasoning on");
    expect(lastPrompt(h).at(-1)).toContain("send policy denies");
    await h.dm("b");
    await h.dm("/status");
    await h.advance(10_000);
    expect([h.channel.calls, h.fates()]).toEqual([[], ["withheld", "failed", "withheld"]]);
    expect(h.verdict(message).key).toBe("session.sendPolicy");

    await h.dm("c", { channel: "slack" });
    expect([h.channels.slack.sent.length, lastPrompt(h)]).toEqual([
      1,
      expect.arrayContaining([expect.stringContaining("A long answer.")]),
    ]);
  });

  it.each([{ chatType: "group" }, { keyPrefix: "telegram:group:" }, { rawKeyPrefix: "agent:main:Telegram:" }])(
    "that denies %j silences the room and not the direct chat",
    async (match) => {
      const h = await denying(match);
      await h.inRoom("a", { mention: true });
      await h.dm("b");
      expect(destinations(h.channel)).toEqual(["default>1"]);
    },
  );

  it("refuses a tool send to another chat if it denies any kind of chat there", async () => {
    const h = await denying({ channel: "slack", chatType: "channel" });
    h.model.queue(sending("psst", { channel: "slack", target: "U1" }), sending("hi", { target: "2" }), "done");
    await h.dm("tell them");
    expect([h.channels.slack.calls, h.channel.texts("2")]).toEqual([[], ["hi"]]);
  });

  it("gives way to an owner's /send, which outlasts a restart", async () => {
    const h = await denying({ chatType: "direct" });
    await h.dm("/send on");
    await h.restart();
    for (const text of ["a", "/send inherit", "b"]) await h.dm(text);
    for (const text of ["/send off", "c", "/send on"]) await h.inRoom(text, { mention: true });
    expect(h.channel.texts()).toEqual([
      "Sending is now on.",
      "re: a",
      "Sending now follows the config.",
      "Sending is now off.",
      "Sending is now on.",
    ]);
  });
});
