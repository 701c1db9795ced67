import { expect, it } from "vitest";
import { OPEN } from "../../support/harness.ts";
import { about } from "../inbound/support.ts";
import { ADA, BOB, BYTES, OWN, ROOM, start, WORD } from "./support.ts";

const exported = (h) => h.run("people/export", { channel: "test", senderId: ADA.id });
const pick = (items, kind) => items.flatMap((item) => item[kind] ?? []);

it.each([false, true])("exports a person's words and files, and nobody else's (pruned: %s)", async (isPruned) => {
  const h = await start();
  h.model.script = () => "noted";
  await h.answered(await h.say(ADA, `own ${WORD}`, h.file()));
  await h.answered(await h.say(ADA, "notes", h.file(Buffer.from("one\n> two"), "notes.txt")));
  await h.chat(ADA, "her chatter");
  const bobs = await h.ask(BOB, "aardvark", h.file(Buffer.from("\0bobs-bytes"), "b.bin"));
  await h.answered(bobs);
  await h.chat(BOB, "badger");
  await h.answered(await h.ask(ADA, "her question", { ReplyToId: bobs.id }));
  if (isPruned) h.prune();

  const { person, items } = await exported(h);
  expect(person).toMatchObject({ channel: "test", ids: [ADA.id], names: expect.arrayContaining([ADA.name]) });
  const texts = isPruned ? pick(items, "said") : pick(items, "message").map(({ text }) => text);
  expect(texts.toSorted()).toEqual(["her chatter", "her question", "notes", `own ${WORD}`]);
  expect(pick(items, isPruned ? "message" : "said")).toEqual([]);
  expect(
    items
      .filter((item) => item.reply)
      .map(({ session }) => session)
      .toSorted(),
  ).toEqual([OWN, OWN, ROOM]);
  expect(pick(items, "file").map(({ name, data }) => [name, Buffer.from(data, "base64").toString()])).toEqual([
    ["notes.txt", "one\n> two"],
    [`${WORD}.bin`, BYTES.toString()],
  ]);
  expect(JSON.stringify(items)).not.toMatch(/aardvark|badger|Bob/);
});

it("takes a quoted file to be its sender's, whoever quoted it", async () => {
  const h = await start();
  h.model.script = () => "noted";
  const quoting = (sender, name) => ({
    ReplyToId: name,
    ReplyToSender: sender,
    ReplyToAttachments: h.file(Buffer.from(name), name).attachments,
  });
  await h.answered(await h.ask(ADA, "and mine?", { ...quoting(BOB, "his.txt"), ...h.file(Buffer.from("1"), "1.txt") }));
  await h.answered(
    await h.ask(BOB, "and mine?", { ...quoting(ADA, "hers.txt"), ...h.file(Buffer.from("2"), "2.txt") }),
  );
  expect(pick((await exported(h)).items, "file").map(({ name }) => name)).toEqual(["1.txt", "hers.txt"]);
});

it.each([false, true])("leaves out the message that they reacted to (pruned: %s)", async (isPruned) => {
  const h = await start({ channels: { test: { ...OPEN, reactionNotifications: "all" } } });
  h.model.script = () => "noted";
  const asked = await h.ask(BOB, "aardvark");
  await h.receive(about({ ...asked, sender: ADA }, "reaction", { emoji: "👍" }));
  await h.ask(BOB, "badger");
  if (isPruned) h.prune();
  const { items } = await exported(h);
  expect(items.map(({ said, message }) => said ?? message.text)).toEqual(["<reacted with 👍 to a message>"]);
});
