import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { explain } from "../../../src/operator/why.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";

const message = (fields) => dm("1", "hello", { channel: "test", ...fields });
const why = (h, about) => explain([h.store()], { about, limit: 1000 });
const warnings = (h) => h.logs.filter(({ level }) => level === "warn" || level === 40).map(({ msg }) => msg);

async function handOver(h, ...events) {
  await h.channel.link().receive(events);
  await h.settle();
}

describe("a malformed event", () => {
  it.each([
    ["sender", { sender: undefined }],
    ["sender.id", { sender: { name: "Ana" } }],
    ["peer", { peer: "1" }],
    ["peer.kind", { peer: { kind: "dm", id: "1" } }],
    ["channel", { channel: undefined }],
    ["peer.id", { peer: { kind: "direct", id: 1 } }],
    ["attachments[0].mimeType", { attachments: [{ kind: "image", ref: "a", mimeType: 1 }] }],
    ["recent", { recent: "not a list" }],
    ["messageId", { type: "edit", messageId: {} }],
    ["emoji", { type: "reaction", messageId: "7" }],
  ])("is refused for its %s, and holds up nothing behind it", async (field, fields) => {
    const h = await startGateway();
    const bad = message(fields);
    await handOver(h, bad, message({ Body: "next" }));
    const naming = expect.stringContaining(`it is malformed (${field}: `);
    expect(why(h, bad.id)).toMatchObject([{ fate: "refused", reason: naming, channel: "test", text: "hello" }]);
    expect([warnings(h), h.channel.texts()]).toEqual([[naming], ["re: next"]]);
  });

  it("that cannot be routed is refused with the cause", async () => {
    const h = await startGateway();
    await handOver(h, message({ peer: { kind: "group", id: "room" }, threadId: 7 }));
    expect(why(h)).toMatchObject([{ fate: "refused", reason: expect.stringMatching(/cannot be routed: threadId/) }]);
  });

  it("of any shape gets a fate that `why` can explain", async () => {
    const h = await startGateway();
    const fields = [...Object.keys(message()), "threadId", "to", "type", "mentions", "sentAt", "albumId", "recent"];
    const damaged = fc.tuple(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 }));
    const shape = fc.oneof(
      { arbitrary: damaged.map(([field, value]) => message({ [field]: value })), weight: 5 },
      fc.jsonValue({ maxDepth: 1 }),
    );
    const events = [undefined, ...fc.sample(shape, { seed: 1, numRuns: 300 })];
    // Only the newest refusals are kept, so each is asked about as it comes.
    const explained = new Set();
    for (const event of events) {
      await handOver(h, event);
      explained.add(explain([h.store()], { limit: 1 })[0].id);
    }
    await h.advance(60_000);
    expect(explained.size).toBe(events.length);
    expect(why(h).filter(({ fate }) => fate === "set_aside")).toEqual([]);
  });
});

it.each([
  ["a number for its ID", { id: 7 }],
  ["a quote whose sender has no ID", { ReplyToId: false, ReplyToSender: { name: "Ana" } }],
  ["a type of its own that is also an event's", { type: "button" }],
  ["null for what is missing", { threadId: null, attachments: null, sender: { id: "1", name: null } }],
  ["the type `message`", { type: "message" }],
  ["its platform's own fields", { type: "text", raw: { any: "thing" } }],
])("a message with %s is answered", async (_, fields) => {
  const h = await startGateway();
  await handOver(h, message(fields));
  expect([h.channel.sent.map(({ to, text }) => [to, text]), warnings(h)]).toEqual([
    [["1", expect.stringMatching(/^re: .*hello$/s)]],
    [],
  ]);
});

it.each([
  [{ type: "edit", Body: "/new" }, /never admitted/],
  [{ type: "deletion" }, /never admitted/],
  [{ type: "reaction", emoji: "👍" }, /not the agent's/],
])("%o about an unknown message has a fate, and starts nothing", async (fields, reason) => {
  const h = await startGateway();
  const event = message({ Body: undefined, messageId: "7", ...fields });
  await handOver(h, event, event);
  expect(why(h, "7")).toMatchObject([
    { fate: "refused", reason: expect.stringMatching(reason) },
    { fate: "duplicate" },
  ]);
  expect([h.model.requests, h.channel.calls]).toEqual([[], []]);
});

it("a room's history is shown once, also to two threads that open in one commit", async () => {
  const h = await startGateway({ channels: { slack: { ...OPEN, replyToMode: "all" } } });
  await h.inRoom("overheard");
  const peer = { kind: "channel", id: "room" };
  await handOver(h, ...["a", "b"].map((Body) => message({ channel: "slack", peer, Body, mentions: { bot: true } })));
  expect(h.model.requests.map((request) => JSON.stringify(request.messages).includes("overheard"))).toEqual([
    true,
    false,
  ]);
});
