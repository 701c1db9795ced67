import { expect, it } from "vitest";
import { PLATFORM } from "../../../channels/contract.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { about, context, DEBOUNCED, edit, remove, story } from "./support.ts";

it("a deletion that names no sender finds the agent that the sender's role was bound to", async () => {
  const h = await startGateway({
    ...DEBOUNCED,
    agents: { entries: { main: { default: true }, vip: {} } },
    bindings: [{ agentId: "vip", match: { channel: "discord", guildId: "g", roles: ["r"] } }],
    channels: { discord: OPEN },
  });
  const message = await h.inRoom("hi", { mention: true, guildId: "g", sender: { id: "1", roles: ["r"] } });
  await remove(h, message, { sender: PLATFORM, guildId: "g" });
  expect(story(h, message, "vip")[0]).toBe("stopped: it was deleted");
});

it("an edit follows its message into the thread that the answer opened, and a reply refers to the message", async () => {
  const h = await startGateway({ channels: { slack: { ...OPEN, replyToMode: "all" } } });
  const held = h.model.hold();
  const message = await h.inRoom("Bern", { mention: true, peer: { kind: "channel", id: "room" } });
  await edit(h, message, "Bonn");
  await h.advance(500);
  held.release("hm");
  await h.settle();
  expect(story(h, message)[1]).toMatch(/^steered/);
  expect(h.channel.sent.at(-1)).toMatchObject({ threadId: message.id, replyTo: message.id });
});

it("each agent of a broadcast gets an edit", async () => {
  const config = {
    ...DEBOUNCED,
    agents: { entries: { a: {}, b: {} } },
    broadcast: { strategy: "sequential", "test:1": ["a", "b"] },
  };
  const h = await startGateway(config);
  await edit(h, await h.dm("teh"), "the");
  await h.advance(5000);
  expect(h.channel.texts()).toEqual(["a\nre: the", "b\nre: the"]);
});

it("a deletion that comes while a sequential broadcast is being stored reaches every agent", async () => {
  const broadcast = { strategy: "sequential", "test:1": ["a", "b", "c"] };
  const h = await startGateway({ ...DEBOUNCED, agents: { entries: { a: {}, b: {}, c: {} } }, broadcast });
  const message = dm("1", "oops", { channel: "test" });
  const storing = h.channel.link().receive([message]);
  while (!h.stored(message, "a")) await new Promise(setImmediate);
  await Promise.all([storing, h.channel.link().receive([about(message, "deletion")])]);
  await h.advance(5000);
  expect(h.channel.texts()).toEqual([]);
});

it("an edit that adds a mention opens a thread's session, as any mention does", async () => {
  const h = await startGateway({ channels: { slack: { ...OPEN, replyToMode: "all" } } });
  const peer = { kind: "channel", id: "room" };
  const message = await h.inRoom("capital of Peru?", { peer });
  for (const end of ["?", "??"]) await edit(h, message, `@bot capital of Peru${end}`, { mentions: { bot: true } });
  await h.inRoom("and its size?", { peer, mention: true, threadId: message.id });
  expect([h.model.requests.length, context(h)[0]]).toEqual([2, expect.stringContaining("@bot capital of Peru??")]);
});

it("a channel's chatter is corrected in the thread that was shown it", async () => {
  const h = await startGateway({ channels: { slack: { ...OPEN, replyToMode: "all" } } });
  h.model.script = () => "ok";
  const inChannel = (text, fields) => h.inRoom(text, { peer: { kind: "channel", id: "room" }, ...fields });
  const [one, two] = [await inChannel("secret", { from: "2" }), await inChannel("Monday", { from: "2" })];
  const asked = await inChannel("well?", { mention: true });
  await remove(h, one);
  await edit(h, two, "Friday");
  await inChannel("again", { mention: true, threadId: asked.id });
  expect(context(h)[0]).toContain("\n2: <deleted>\n2: Friday\n");
});
