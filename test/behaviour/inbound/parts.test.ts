import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { context, edit, remove } from "./support.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const PHOTO = [{ kind: "image", ref: "photo", mimeType: "image/png" }];
const photosShown = (h) =>
  h.model.requests
    .at(-1)
    .messages.at(-1)
    .content.filter(({ type }) => type === "image").length;

async function withPhoto(config) {
  const h = await startGateway(config);
  h.channel.files.set("photo", Buffer.from(PNG, "base64"));
  return h;
}

describe("a message that may continue", () => {
  it("makes one turn with its other parts, which starts at the last", async () => {
    const h = await startGateway();
    await h.inRoom("one", { mention: true, mayContinue: true });
    await h.inRoom("two", { mayContinue: true });
    await h.inRoom("aside", { from: "2" });
    await h.inRoom("three");
    expect(h.channel.texts()).toEqual([expect.stringMatching(/\n1: one\ntwo\nthree$/)]);
  });

  it("is answered after a second if nothing follows", async () => {
    const h = await startGateway();
    await h.dm("one", { mayContinue: true });
    await h.advance(999);
    expect(h.channel.texts()).toEqual([]);
    await h.advance(1);
    expect(h.channel.texts()).toEqual(["re: one"]);
  });

  it("takes a whole album along, and no command", async () => {
    const h = await withPhoto({ channels: { test: { ...OPEN, allowFrom: ["1"] } } });
    await h.dm("look", { mayContinue: true });
    for (const text of ["a", "b"]) await h.dm(text, { albumId: "album", attachments: PHOTO });
    await h.advance(500);
    expect(h.channel.texts()).toEqual(["re: look\na\nb"]);
    await h.dm("then", { mayContinue: true });
    await h.dm("/compact");
    expect(
      h
        .transcript()
        .filter(({ role }) => role === "user")
        .at(-1).content,
    ).toEqual([{ type: "text", text: "then" }]);
  });
});

describe("a reply to a photo", () => {
  it("brings the photo that the platform quotes, or that a thread hangs from", async () => {
    const h = await withPhoto();
    await h.inRoom("this?", { mention: true, ReplyToId: "9", ReplyToAttachments: PHOTO });
    expect(photosShown(h)).toBe(1);
    const recent = [{ id: "8", sender: { id: "2" }, text: "", attachments: PHOTO }];
    await h.inRoom("this?", { mention: true, threadId: "8", recent, ReplyToId: "8", ReplyToAttachments: PHOTO });
    expect(photosShown(h)).toBe(1);
  });

  it("in a thread brings the first message's photo once, although that is stored or older than the session's last turn", async () => {
    const h = await withPhoto({ channels: { googlechat: OPEN } });
    const { id, sender } = await h.inRoom("my cat", { threadId: "t", from: "2", attachments: PHOTO });
    await h.inRoom("elsewhere", { mention: true });
    const asking = {
      mention: true,
      threadId: "t",
      recent: [{ id, sender, text: "my cat", sentAt: 1, attachments: PHOTO }],
    };
    await h.inRoom("this?", asking);
    expect([
      photosShown(h),
      context(h)
        .at(-1)
        .match(/my cat/g),
    ]).toEqual([1, ["my cat"]]);
    await h.inRoom("sure?", asking);
    expect(photosShown(h)).toBe(0);
  });

  it("brings the stored message where the platform gives only an ID, unless it was deleted", async () => {
    const h = await withPhoto();
    const photo = await h.inRoom("my cat", { from: "2", attachments: PHOTO });
    await h.inRoom("this?", { mention: true, ReplyToId: photo.id });
    expect([photosShown(h), context(h).at(-1)]).toEqual([1, expect.stringMatching(/Replying to .*\nmy cat/)]);
    await remove(h, photo);
    await h.inRoom("this?", { mention: true, ReplyToId: photo.id });
    expect([photosShown(h), context(h).at(-1)]).toEqual([0, expect.not.stringContaining("my cat")]);
  });

  it("does not bring a photo whose sender the model may not be shown", async () => {
    const access = { groupPolicy: "allowlist", groupAllowFrom: ["1"], contextVisibility: "allowlist" };
    const h = await withPhoto({ channels: { test: access } });
    const stranger = { id: "2" };
    const recent = [{ id: "8", sender: stranger, text: "", attachments: PHOTO }];
    await h.inRoom("this?", {
      mention: true,
      ReplyToId: "9",
      ReplyToSender: stranger,
      ReplyToAttachments: PHOTO,
      recent,
    });
    expect(photosShown(h)).toBe(0);
  });
});

it("a hidden sender's photo comes neither with chatter that joins a request, nor with an edit that steers", async () => {
  const access = { groupPolicy: "allowlist", groupAllowFrom: ["1"], contextVisibility: "allowlist" };
  const h = await withPhoto({ channels: { test: access }, messages: { inbound: { debounceMs: 1000 } } });
  const quote = { ReplyToId: "9", ReplyToSender: { id: "2" }, ReplyToAttachments: PHOTO };
  const held = h.model.hold();
  await h.inRoom("hm", quote);
  const asked = await h.inRoom("this", { mention: true, ...quote });
  await h.advance(1000);
  await edit(h, asked, "this?", quote);
  await h.advance(1000);
  held.release("ok");
  await h.settle();
  expect([h.model.requests.length, JSON.stringify(h.model.requests).includes(PNG)]).toEqual([2, false]);
});

it("a reply by ID quotes a message as its last edit left it", async () => {
  const h = await startGateway();
  const message = await h.inRoom("Monday");
  await edit(h, message, "Friday", { mentions: { bot: true } });
  await h.inRoom("sure?", { mention: true, from: "2", ReplyToId: message.id });
  expect(context(h).at(-1)).toMatch(/\nFriday\n\[\/Replying\]$/);
});
