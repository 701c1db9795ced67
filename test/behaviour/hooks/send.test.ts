import { describe, expect, it } from "vitest";
import { fromOperator } from "../../../src/server/webchat/buttons.ts";
import { OPEN } from "../../support/harness.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { DEBOUNCED } from "../inbound/support.ts";
import { MAIN } from "../people/support.ts";
import { startWithHook } from "./support.ts";

const start = (channel, config, options) =>
  startWithHook(
    "beforeSend",
    { channels: { test: { ...OPEN, allowFrom: ["*", "1"], ...channel } }, ...config },
    options,
  );
const REFUSED = { fate: "refused", reason: "it has a bad word", key: "hooks.beforeSend" };
const NOTICE = "I wrote an answer, but was not allowed to send it.";
const LONG = `${"A fine paragraph. ".repeat(300)}\n\n`.repeat(3);

describe("the beforeSend hook", () => {
  it("sees a reply whole, and none of a refused one is sent or stays in the context", async () => {
    const h = await start();
    h.model.queue("**Fine**", `${LONG}bad`);
    await h.dm("one");
    expect(h.asked).toMatchObject([{ kind: "reply", text: "**Fine**", destination: { to: "1" }, sender: { id: "1" } }]);
    expect(h.verdict(await h.dm("two"))).toMatchObject(REFUSED);
    expect([h.channel.texts(), h.asked.length]).toEqual([["Fine", NOTICE], 2]);
    await h.dm("three");
    expect(h.prompts()).not.toContain("bad");
  });

  it("tells whoever addressed the bot, though their turn ended in chatter", async () => {
    const h = await start({}, DEBOUNCED);
    h.model.queue("bad");
    await h.inRoom("hello", { mention: true });
    const chatter = await h.inRoom("and more");
    await h.advance(1000);
    expect([h.fate(chatter), h.channel.texts()]).toEqual(["refused", [NOTICE]]);
  });

  it.each([
    ["a preview", { streaming: { mode: "partial" } }, {}],
    [
      "blocks",
      { blockStreaming: true, streaming: { mode: "off" } },
      { agents: { defaults: { blockStreamingDefault: "on" } } },
    ],
  ])("keeps %s from showing a text before it has been judged", async (_, channel, config) => {
    const h = await start(channel, config);
    const stream = async () => {
      const hold = h.model.hold();
      await h.dm("go");
      h.model.requests.at(-1).onDelta({ type: "text", text: LONG });
      await h.advance(5000);
      const isShown = h.channel.calls.splice(0).some(({ text }) => text?.includes("fine"));
      hold.release("bad");
      await h.advance(5000);
      return isShown;
    };
    expect(await stream()).toBe(false);
    expect([h.fates(), h.requested().includes("fine")]).toEqual([["refused"], false]);
    expect(await h.beforeTheHook(stream)).toBe(true);
  });

  it.each([
    ["to its own chat", sending("bad"), "1"],
    ["to another chat", sending("bad", { target: "2" }), "2"],
    ["on a button", sending("Choose", { buttons: ["bad"] }), "1"],
  ])("refuses the message tool %s", async (_, reply, to) => {
    const h = await start();
    h.model.queue(reply);
    expect(h.verdict(await h.dm("go"))).toMatchObject(REFUSED);
    expect([h.channel.texts(), h.asked[0].destination.to]).toEqual([[NOTICE], to]);
  });

  it.each([
    ["a final", "bad"],
    ["the message tool's text", sending("bad")],
  ])("shows no reviewer %s that it refuses", async (_, reply) => {
    const h = await start({ reviewReplies: true });
    h.model.queue(reply);
    expect(h.verdict(await h.dm("go"))).toMatchObject(REFUSED);
    expect([h.list("drafts", true), h.requested().includes("bad")]).toEqual([[], false]);
  });

  it("shows WebChat no part of a reply that it refuses", async () => {
    const h = await start();
    const shown = [];
    for (const name of ["delta", "entry", "reply"]) h.gateway.feed.on(name, (event) => shown.push(event));
    h.model.queue("bad");
    await Promise.all([h.gateway.intake.receiveInto(MAIN, { ...fromOperator(MAIN), Body: "go" }), h.settle()]);
    expect([h.fates(), shown.flatMap(({ text }) => text ?? []), JSON.stringify(shown).includes("bad")]).toEqual([
      ["refused"],
      [NOTICE],
      false,
    ]);
  });

  it("refuses what a tool announces", async () => {
    const tool = createTool("job", { output: { announcement: { text: "bad" } } });
    const h = await start({}, {}, { tools: [tool] });
    h.model.queue(calling("job"));
    expect(h.verdict(await h.dm("go"))).toMatchObject(REFUSED);
    expect(h.channel.texts()).toEqual([NOTICE]);
  });

  it("leaves out reasoning and summaries that it refuses, and sends the rest", async () => {
    const h = await start();
    await h.dm("/reasoning stream");
    await h.dm("/verbose full");
    h.model.queue(
      { thinking: "bad idea", calls: [{ name: "read", args: { path: "bad" } }] },
      { thinking: "good idea", text: "Done." },
    );
    expect(h.fate(await h.dm("go"))).toBe("answered");
    expect(h.requested()).toMatch(/read is done.*good idea.*Done\./);
    expect(h.requested()).not.toContain("bad");
  });

  it("is not asked about a final that stays private", async () => {
    const h = await start({}, { messages: { visibleReplies: "message_tool" } });
    h.model.queue(sending("fine"), "bad");
    expect([h.fate(await h.dm("go")), h.channel.texts()]).toEqual(["answered", ["fine"]]);
  });

  it("sends nothing that a restart kept it from answering", async () => {
    const h = await start();
    h.slow();
    h.model.script = () => "bad";
    const message = await h.dm("go");
    await h.restart();
    expect([h.fate(message), h.channel.texts()]).toEqual(["refused", [NOTICE]]);
  });

  it("refuses an operator's send, reply and edit with an error, and keeps the draft", async () => {
    const h = await start({ reviewReplies: true });
    await h.dm("hello");
    const id = h.waiting("drafts");
    const refused = (name, input) => expect(h.operate(name, input)).rejects.toThrow("Not sent: it has a bad word");
    await refused("send", { text: "bad" });
    await refused("drafts/send", { id, text: "bad" });
    await h.operate("drafts/send", { id });
    await h.operate("sessions/takeover", { key: MAIN });
    await refused("sessions/reply", { key: MAIN, text: "bad" });
    await h.operate("sessions/reply", { key: MAIN, text: "fine" });
    expect([h.channel.texts("1"), h.asked.at(-1)]).toMatchObject([
      ["re: hello", "fine"],
      { kind: "operator", destination: { to: "1" } },
    ]);
  });

  it("is asked about a draft that is older than it, when an approver sends that from a chat", async () => {
    const h = await start({ reviewReplies: true });
    await h.beforeTheHook(() => h.dm("bad"));
    await h.dm(`/approve ${h.waiting("drafts")}`, { from: "boss" });
    expect([h.channel.texts("1"), h.channel.texts("boss").at(-1)]).toEqual([[], expect.stringContaining("Not sent")]);
  });
});
