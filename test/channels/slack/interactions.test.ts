import { describe, expect, it } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { readEvent } from "../../../src/inbound/read-event.ts";
import { ANA, buttonsOf, GENERAL, OUTSIDE, PRIVATE, RAJ, startSlack } from "../../support/peers/slack.ts";
import { createHold } from "../../support/scripted-model.ts";
import { started, startGatewayOn } from "../account.ts";
import { connected, plain, setUp, signal, start } from "./harness.ts";

const to = `channel:${GENERAL}`;
const buttons = [
  { label: "Tea & <cake>", value: "a" },
  { label: "Coffee", value: "b" },
];

describe("Slack's buttons", () => {
  it.each([
    ["a short text", "<Which>\n@here?"],
    ["a text too long for a section", "word ".repeat(700).trim()],
  ])("go under %s, are pressed and come off", async (_, text) => {
    const { api, adapter, link } = await start();
    const threadId = api.record(GENERAL, RAJ, "root").ts;
    const { messageId } = await adapter.send({ to, threadId, content: plain(text), buttons, signal });
    const [offer] = api.sent;
    await api.press(offer, ANA, { ...buttonsOf(offer)[0], text: { type: "plain_text", text: "Forged" } });
    expect(link.received).toMatchObject([
      { type: "button", messageId, to, threadId, teamId: "T1", sender: { id: ANA }, ...buttons[0], ReplyToBody: text },
    ]);

    await adapter.removeButtons({ to, threadId, messageId, signal });
    const shown = api.shown(offer);
    expect([buttonsOf(shown), shown.text, shown.blocks]).toEqual([[], offer.text, offer.blocks?.slice(0, 1) ?? []]);
  });

  it("do not let the text above them notify anyone", async () => {
    const { api, adapter } = await setUp();
    await adapter.send({ to, content: plain("<!here> @here"), buttons, signal });
    expect(api.sent[0].blocks[0].text).toEqual({ type: "mrkdwn", text: "&lt;!here&gt; @here", verbatim: true });
  });

  it("do not let the marks in the text above them become styles", async () => {
    const { api, adapter } = await setUp();
    await adapter.send({ to, content: plain("Delete __init__.py?"), buttons, signal });
    expect(api.sent[0].blocks[0].text.text).toBe("Delete `__init__.py`?");
  });

  it("that the message does not show give the gateway no words", async () => {
    const { api, adapter, link } = await start();
    await adapter.send({ to, content: plain("Done"), signal });
    await api.press(api.sent[0], ANA, { value: "Yes, pay them" });
    const [press] = link.received;
    expect(readEvent(press, press).message.Body).toBe("");
  });

  it("count only with a value that the bot's own message has", async () => {
    const { api, adapter, link, warnings } = await start();
    await adapter.send({ to, content: plain("Which?"), buttons, signal });
    const [offer] = api.sent;
    await api.press(offer, ANA, { ...buttonsOf(offer)[0], value: "other" });
    await api.press(api.record(GENERAL, RAJ, "Mine", { blocks: offer.blocks }), ANA, buttonsOf(offer)[0]);
    expect([link.received, warnings.length]).toEqual([[], 2]);
  });
});

describe("a slash command", () => {
  it.each([
    ["/chartroom", "", "/help"],
    ["/chartroom", "Status", "/status"],
    ["/chartroom", "/model fast", "/model fast"],
    ["/openclaw", `new ideas for <@${RAJ}|raj> &amp; me`, "new ideas for @Raj & me"],
    ["/think", "high", "/think high"],
    ["/agentstatus", "", "/status"],
  ])("%s %s is the message %s", async (command, text, Body) => {
    const { api, link } = await start();
    const answer = await api.command(GENERAL, ANA, command, text);
    expect(link.received).toEqual([
      {
        channel: "slack",
        accountId: "default",
        id: api.events.delivered[0].trigger_id,
        peer: { kind: "channel", id: GENERAL },
        to,
        roomName: "general",
        teamId: "T1",
        sender: { id: ANA, name: "Ana" },
        Body,
        isFromMenu: true,
        mentions: { bot: true },
      },
    ]);
    expect(answer).toEqual({ response_type: "ephemeral", text: expect.stringMatching(`^${command}[^\\n]*$`) });
  });

  it("carries the rest under the configured name, also without native commands", async () => {
    const { api, link } = await start({ slashCommand: { name: "/Mo" } }, []);
    await api.command(GENERAL, ANA, "/mo", "/new");
    expect(link.received.map(({ Body, refusal }) => [Body, refusal])).toEqual([["/new", undefined]]);
  });

  it.each([
    ["/chartroom", { slashCommand: { enabled: false } }, undefined, "slashCommand.enabled is false"],
    ["/new", {}, [], "commands.native is false"],
  ])("%s that is switched off is refused, and its sender told", async (command, settings, commands, refusal) => {
    const { api, link } = await start(settings, commands);
    const { text } = await api.command(GENERAL, ANA, command);
    expect([link.received, text]).toMatchObject([[{ refusal }], expect.stringContaining(refusal)]);
  });

  it("is refused if Slack will not say where it was given", async () => {
    const { api, link } = await start();
    api.fail("conversations.info", { status: 503 });
    const { text } = await api.command(GENERAL, ANA, "/new");
    expect([link.received[0].refusal, text]).toEqual([expect.any(String), expect.stringContaining("was not taken")]);
  });

  it("is acknowledged only once it is stored", async () => {
    const { api, adapter } = await setUp();
    const [storing, order] = [createHold(), []];
    await connected(adapter, { beforeStore: () => (order.push("storing"), storing.promise) });
    const answered = api.command(GENERAL, ANA, "/chartroom").then(() => order.push("acknowledged"));
    await expect.poll(() => order).toEqual(["storing"]);
    api.events.deliver({ type: "pin_added" });
    await expect.poll(api.events.unacknowledged).toBe(0);
    expect(order).toEqual(["storing"]);
    storing.release();
    await answered;
  });

  it.each([
    [GENERAL, GENERAL, false],
    ["D0ANA", "D0ANA", false],
    [OUTSIDE, "D0ANA", true],
    [PRIVATE, "D0ANA", true],
    ["D0WITHRAJ", "D0ANA", true],
  ])("given in %s is answered in %s", async (given, channel, isToldWhere) => {
    const peer = await started(startSlack());
    const block = { allowFrom: [ANA], channels: { [GENERAL]: { users: [ANA] } }, replyToMode: "all" };
    const h = await startGatewayOn(slack, { ...peer.settings, ...block });
    h.model.queue("Paris");
    const { text } = await peer.command(given, ANA, "/chartroom", "the capital?");
    await h.until(() => h.fates()[0] === "answered");
    expect(peer.sent.map((sent) => [sent.channel, sent.thread_ts, sent.text])).toEqual([[channel, undefined, "Paris"]]);
    expect(text.includes("your direct chat")).toBe(isToldWhere);
  });
});
