import { expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { about, context } from "../inbound/support.ts";

const BUTTONS = { buttons: { most: 3, labelLength: 10 } };
const start = (config, traits = BUTTONS) => startGateway(config, { channels: [createTestChannel("test", { traits })] });
const offer = (buttons, message = "Which?") => ({
  calls: [{ name: "message", args: { action: "send", message, buttons } }],
});

function press(h, asked, label, fields) {
  const { messageId, buttons, text } = h.channel.sent.findLast((sent) => sent.buttons);
  const button = buttons.find((one) => one.label === label);
  return h.receive(about({ ...asked, id: messageId }, "button", { ...button, ReplyToBody: text, ...fields }));
}

it("buttons go under the last chunk, through the outbox and a restart", async () => {
  const h = await start({ channels: { test: { ...OPEN, textChunkLimit: 20 } } });
  h.channel.intercept = (call) => call === "send" && Promise.reject(new Error("down"));
  h.model.queue(offer(["Tea", "Coffee"], "First paragraph.\n\nSecond paragraph."), "NO_REPLY");
  await h.dm("offer");
  h.channel.intercept = () => {};
  await h.restart();
  await h.advance(5000);
  expect(h.channel.sent.map(({ buttons }) => buttons?.map(({ label }) => label))).toEqual([
    undefined,
    ["Tea", "Coffee"],
  ]);
  for (const { value } of h.channel.sent[1].buttons) expect(value).toMatch(/^[!-~]{1,64}$/);
});

it.each([
  ["the channel has none", {}, ["*Tea*", "1. [a](b)"]],
  ["they are too many", BUTTONS, ["a", "b", "c", "d"]],
  ["a label is too long", BUTTONS, ["a", "rather a long label"]],
])("they are a numbered list where %s, and the model is told", async (_, traits, labels) => {
  const h = await start({}, traits);
  h.model.queue(offer(labels), "NO_REPLY");
  await h.dm("offer");
  const list = labels.map((label, index) => `${index + 1}. ${label}`).join("\n");
  expect(h.channel.sent.map(({ text, buttons }) => [text, buttons])).toEqual([[`Which?\n\n${list}`, undefined]]);
  expect(context(h).at(-1)).toContain("numbered list");
});

it("a press is a request in a room that needs a mention, and any later press does nothing", async () => {
  const h = await start({ messages: { inbound: { debounceMs: 1000 } } });
  h.model.queue(offer(["Tea", "Coffee"]), "NO_REPLY");
  const asked = await h.inRoom("offer", { mention: true });
  await h.advance(1000);
  const first = await press(h, asked, "Tea");
  expect(context(h).at(-1)).toMatch(/\n1: <pressed the button> Tea\n.*Which\?/s);

  await h.receive(first);
  await h.advance(86_400_000);
  await h.restart();
  await press(h, asked, "Coffee", { sender: { id: "2" } });
  expect([h.fates(), h.model.requests.length]).toEqual([["answered", "answered", "duplicate", "duplicate"], 3]);
  expect(h.channel.calls.filter(({ call }) => call === "removeButtons")).toHaveLength(1);
});

it("a press that is refused leaves the buttons to others", async () => {
  const h = await start({
    commands: { allowFrom: { test: ["1"] } },
    channels: { test: { ...OPEN, groupPolicy: "allowlist", groupAllowFrom: ["1", "2"] } },
  });
  h.model.queue(offer(["/new"]), "NO_REPLY");
  const asked = await h.inRoom("offer", { mention: true });
  for (const id of ["3", "2", "1"]) await press(h, asked, "/new", { sender: { id } });
  expect([h.fates(), h.channel.texts().at(-1)]).toEqual([
    ["answered", "refused", "refused", "answered"],
    "New session started.",
  ]);
});

it("a press that the platform has no label for starts nothing", async () => {
  const h = await start();
  h.model.queue(offer(["Tea"]), "NO_REPLY");
  await press(h, await h.dm("offer"), "Tea", { label: undefined });
  expect(h.fates()).toEqual(["answered", "refused"]);
});

it("in a broadcast, a press goes to the agent whose button it is", async () => {
  const h = await start({ agents: { entries: { a: {}, b: {} } }, broadcast: { "test:room": ["a", "b"] } });
  h.model.queue(offer(["Tea"]), "NO_REPLY");
  const asked = await h.inRoom("@b offer");
  await press(h, asked, "Tea");
  expect(h.channel.texts().map((text) => text.split("\n")[0])).toEqual(["b", "b"]);
});

it("a second press does nothing although a role binds its sender to another agent", async () => {
  const bindings = [{ agentId: "b", match: { channel: "test", guildId: "g", roles: ["r"] } }];
  const h = await start({ agents: { entries: { a: { default: true }, b: {} } }, bindings });
  h.model.queue(offer(["Pay"]), "NO_REPLY");
  const asked = await h.inRoom("offer", { mention: true, guildId: "g" });
  for (const sender of [{ id: "1" }, { id: "2", roles: ["r"] }]) await press(h, asked, "Pay", { guildId: "g", sender });
  expect(h.fates()).toEqual(["answered", "answered", "duplicate"]);
});
