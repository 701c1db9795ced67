import assert from "node:assert/strict";
import type { Attachment } from "../../machines/message.ts";
import { ask, type Check, type NamedCheck, needs } from "./check.ts";
import type { Rig } from "./rig.ts";
import { createHold } from "./scripted-model.ts";

// The contract's checks of what an adapter can do beyond text.

/** One red pixel. */
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const PICTURE = Buffer.from(PNG, "base64");

const callMessageTool = (args: Record<string, string | string[]>): Rig["answers"][number] => ({
  calls: [{ name: "message", args }],
});

async function answered(rig: Rig, what: string, act: () => unknown): Promise<void> {
  const before = rig.count("answered");
  await act();
  await rig.until(`${what} to be answered`, () => rig.count("answered") > before);
}

/** The one file that the adapter has handed over, once it is known to download as `bytes`. */
async function receivedFile(rig: Rig, bytes: Buffer): Promise<Attachment> {
  const [file, ...others] = rig.wiretap.events.flatMap((event) => ("attachments" in event && event.attachments) || []);
  assert.ok(file && others.length === 0, "the message has exactly one attachment");
  const downloaded = await rig.wiretap.adapter?.download?.(file, AbortSignal.timeout(10_000));
  assert.deepEqual(downloaded && Buffer.from(downloaded), bytes);
  return file;
}

const photo: Check = async (rig, peer) => {
  needs(peer, "sendPhoto");
  await rig.connect();
  await answered(rig, "the photo", () => peer.sendPhoto(PICTURE));
  assert.ok(rig.prompts[0]?.includes(PNG), "the model is given the photo");
};

const voice: Check = async (rig, peer) => {
  needs(peer, "sendVoice");
  const audio = Buffer.from("OggS, and then a recording");
  await rig.connect();
  await answered(rig, "the voice message", () => peer.sendVoice(audio));
  assert.equal((await receivedFile(rig, audio)).kind, "audio");
};

const document: Check = async (rig, peer) => {
  needs(peer, "sendDocument");
  const pdf = Buffer.from("%PDF-1.7, and then a lease");
  await rig.connect();
  await answered(rig, "the document", () => peer.sendDocument(pdf, "lease.pdf"));
  const { kind, fileName } = await receivedFile(rig, pdf);
  assert.deepEqual({ kind, fileName }, { kind: "document", fileName: "lease.pdf" });
};

const quote: Check = async (rig, peer) => {
  needs(peer, "sendPhoto");
  needs(peer, "quote");
  await rig.connect();
  await answered(rig, "the photo", () => peer.sendPhoto(PICTURE));
  await answered(rig, "the question", () => peer.quote("what is this?"));
  assert.ok(rig.prompts[1]?.includes("what is this?"), "the model is given the question");
  assert.ok(rig.prompts[1]?.includes(PNG), "the photo comes with the question");
};

const picture: Check = async (rig, peer) => {
  needs(peer, "pictures");
  rig.answers.push(callMessageTool({ action: "send", message: "", media: "chart.png" }));
  await rig.connect();
  await rig.putInWorkspace("chart.png", PICTURE);
  await ask(rig, peer, "draw it");
  await rig.until("the picture to reach the person", async () => (await peer.pictures()).length > 0);
  assert.deepEqual(
    (await peer.pictures()).map((bytes) => Buffer.from(bytes)),
    [PICTURE],
  );
};

const edit: Check = async (rig, peer) => {
  needs(peer, "edit");
  await rig.connect();
  await ask(rig, peer, "we meet on Monday");
  for (const [index, day] of ["Tuesday", "Friday"].entries()) {
    await peer.edit(`we meet on ${day}`);
    await rig.until("the edit to be applied", () => rig.count("applied") > index);
  }
  await ask(rig, peer, "when?");
  assert.equal(rig.prompts.length, 2, "an edit after the answer starts no turn");
  assert.deepEqual(rig.conversation.match(/we meet on \w+/g), ["we meet on Friday"]);
};

const deletion: Check = async (rig, peer) => {
  needs(peer, "delete");
  await rig.connect();
  await ask(rig, peer, "my PIN is 4711");
  await peer.delete();
  await rig.until("the deletion to be applied", () => rig.count("applied") > 0);
  await ask(rig, peer, "forget that");
  assert.ok(!rig.conversation.includes("my PIN"), "the model is no longer shown the message");
};

const reaction: Check = async (rig, peer) => {
  needs(peer, "react");
  await rig.connect();
  await ask(rig, peer, "a joke, please");
  await peer.react();
  await rig.until("the reaction to be kept", () => rig.count("history") > 0);
  await ask(rig, peer, "another");
  assert.match(rig.prompts[1] ?? "", /👍.*answer 1/u);
};

const react: Check = async (rig, peer) => {
  needs(peer, "reactions");
  const has = (emoji: string) => async () => (await peer.reactions()).join("") === emoji;
  const held = createHold();
  rig.answers.push(held.promise, callMessageTool({ action: "react", emoji: "👍" }));
  // iMessage has only six reactions.
  await rig.connect({ messages: { ackReaction: "👎", ackReactionScope: "all", removeAckAfterReply: true } });
  await peer.write("take your time");
  await rig.until("the acknowledgement", has("👎"));
  held.release("done");
  await rig.until("the acknowledgement to be taken off", has(""));

  await rig.crash();
  await rig.connect();
  await ask(rig, peer, "do you agree?");
  await rig.until("the model's reaction", has("👍"));
};

const buttons: Check = async (rig, peer) => {
  needs(peer, "buttons");
  needs(peer, "press");
  const labels = ["Tea & <cake>", "Café ☕"];
  rig.answers.push(callMessageTool({ action: "send", message: "Which?", buttons: labels }), "NO_REPLY");
  await rig.connect();
  await ask(rig, peer, "offer me something");
  assert.deepEqual(await peer.buttons(), labels);

  await rig.crash();
  await rig.connect();
  await answered(rig, "the press", () => peer.press("Café ☕"));
  assert.ok(rig.prompts[2]?.includes("Café ☕"), "the model is told which button it was");
  await peer.press("Tea & <cake>");
  await rig.until("the second press to be turned away", () => rig.count("duplicate") > 0);
  assert.equal(rig.prompts.length, 3, "a second press starts no turn");
};

const readReceipt: Check = async (rig, peer) => {
  needs(peer, "isRead");
  await rig.connect({}, { sendReadReceipts: false });
  await ask(rig, peer, "quietly");
  assert.equal(await peer.isRead(), false, "no receipt is sent where they are off");
  await rig.crash();
  await rig.connect({}, { sendReadReceipts: true });
  await ask(rig, peer, "openly");
  await rig.until("the read receipt", () => peer.isRead());
};

const commandMenu: Check = async (rig, peer) => {
  needs(peer, "command");
  await rig.connect();
  await answered(rig, "the command", () => peer.command("help"));
  await rig.until("the list of commands", async () => (await peer.replies()).join("").includes("/status"));
  assert.equal(rig.prompts.length, 0, "a command is not shown to the model");
};

const receivesFiles: NamedCheck["isClaimed"] = (traits) => traits.receivesFiles;
const reports =
  (event: "edit" | "deletion" | "reaction"): NamedCheck["isClaimed"] =>
  (traits) =>
    traits.reports?.includes(event);

export const CAPABILITY_CHECKS: readonly NamedCheck[] = [
  { id: "photo", name: "gives the model a photo", check: photo, isClaimed: receivesFiles },
  { id: "voice", name: "hands a voice message over as audio", check: voice, isClaimed: receivesFiles },
  { id: "document", name: "hands a document over with its name", check: document, isClaimed: receivesFiles },
  { id: "quote", name: "gives the model the photo that a question replies to", check: quote, isClaimed: receivesFiles },
  { id: "picture", name: "sends a picture", check: picture, isClaimed: (traits) => traits.sendsPictures },
  { id: "edit", name: "corrects the context with each edit", check: edit, isClaimed: reports("edit") },
  {
    id: "deletion",
    name: "takes a deleted message out of the context",
    check: deletion,
    isClaimed: reports("deletion"),
  },
  { id: "reaction", name: "tells the model of a reaction", check: reaction, isClaimed: reports("reaction") },
  {
    id: "react",
    name: "puts an emoji on a message and takes it off",
    check: react,
    isClaimed: (traits) => traits.reacts,
  },
  { id: "buttons", name: "shows buttons and takes one press", check: buttons, isClaimed: (traits) => traits.buttons },
  {
    id: "readReceipt",
    name: "marks a message as read",
    check: readReceipt,
    isClaimed: (traits) => traits.readReceipts,
  },
  {
    id: "commandMenu",
    name: "answers a command from the menu",
    check: commandMenu,
    isClaimed: (traits) => traits.commandMenu,
  },
];
