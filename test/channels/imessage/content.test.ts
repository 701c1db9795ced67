import { expect, onTestFinished, test, vi } from "vitest";
import { imessage } from "../../../channels/imessage/definition.ts";
import { startImsg } from "../../support/peers/imsg.ts";
import { started } from "../account.ts";
import { online } from "../online.ts";

const withFiles = (peer = startImsg()) => online(imessage, peer, { includeAttachments: true });
const VOICE = ["Audio Message.caf", "sound", { uti: "com.apple.coreaudio-format" }];

test("each file has its true type, also where Messages has stored none", async () => {
  const { peer, next, download } = await withFiles();
  const files = [
    ["IMG_1.HEIC", { uti: "public.heic", mime_type: "image/heic" }, "image", "image/heic"],
    ["IMG_2", { uti: "public.heic" }, "image", "image/heic"],
    ["IMG_3.HEIC", {}, "image", "image/heic"],
    ["dance.gif", { mime_type: "image/gif" }, "image", "image/gif"],
    ["notes.txt", { mime_type: "text/plain; charset=utf-8" }, "document", "text/plain"],
  ];
  for (const [fileName, about, kind, mimeType] of files) {
    peer.attach(fileName, fileName, about);
    const [file] = (await next()).attachments;
    expect(file).toMatchObject({ kind, mimeType, fileName });
    expect(await download(file)).toBe(fileName);
  }
});

test("a voice message comes as imsg's M4A copy", async () => {
  const { peer, next, download, gateway } = await withFiles();
  peer.attach(...VOICE);
  const [file] = (await next()).attachments;
  expect(file).toEqual({ kind: "audio", mimeType: "audio/mp4", ref: expect.stringMatching(/\.m4a$/) });
  expect([await download(file), gateway.warnings.size]).toEqual(["sound", 0]);
});

test("without ffmpeg it comes as CAF, and the operator is told", async () => {
  const { peer, next, gateway } = await withFiles(startImsg({ ffmpeg: false }));
  peer.attach(...VOICE);
  expect((await next()).attachments).toMatchObject([{ kind: "audio", mimeType: "audio/x-caf" }]);
  expect([...gateway.warnings.values()]).toEqual([expect.stringContaining("install ffmpeg")]);
});

test.each([
  [undefined, [expect.stringContaining("set includeAttachments")]],
  [false, []],
])("with includeAttachments %s, a file that is left out is warned of: %j", async (includeAttachments, warnings) => {
  const { peer, next, gateway } = await online(imessage, startImsg(), { includeAttachments });
  peer.attach("cat.png", "pixels");
  await next();
  expect([...gateway.warnings.values()]).toEqual(warnings);
});

test("a reply brings the photo that it quotes, also one from before the gateway, and is not overtaken", async () => {
  const mac = await started(startImsg());
  const photo = mac.attach("IMG_1.HEIC", "pixels", {}, { is_from_me: true });
  const { next, download } = await withFiles({ ...mac, close() {} });
  mac.reply("what is this?", photo);
  mac.write("hello?");
  const [question, later] = [await next(), await next()];
  expect(question).toMatchObject({ Body: "what is this?", ReplyToId: photo.guid, ReplyToBody: "[attachment]" });
  expect([await download(question.ReplyToAttachments[0]), later.Body]).toEqual(["pixels", "hello?"]);
});

test("a reply to a voice message, or one whose look-up fails, is left to what the gateway has stored", async () => {
  const { peer, next, warnings } = await withFiles();
  for (const file of [VOICE, ["cat.png", "pixels"]]) {
    const quoted = peer.attach(...file);
    peer.isHistoryBroken = file !== VOICE;
    peer.reply("and this?", quoted);
    await next();
    const { ReplyToId, ReplyToAttachments } = await next();
    expect([ReplyToId, ReplyToAttachments]).toEqual([quoted.guid, undefined]);
  }
  expect(warnings).toEqual([expect.stringContaining("could not be looked up")]);
});

test("polls, apps, stickers, contacts and locations are described, and a link's preview is no file", async () => {
  const { peer, next } = await withFiles();
  const app = (id) => ({ balloon_bundle_id: `com.apple.messages.MSMessageExtensionBalloonPlugin:0000000000:${id}` });
  const options = [{ text: "Pizza" }, { text: "Sushi" }];
  peer.write("\uFFFD", { ...app("com.apple.messages.Polls"), poll: { kind: "created", question: "Dinner?", options } });
  peer.write("", { poll: { kind: "vote", vote: { option_text: "Sushi" } } });
  peer.write("\uFFFC", app("com.apple.findmy.FindMyMessagesApp"));
  peer.attach("sticker.heic", "pixels", { is_sticker: true });
  peer.attach("Raj Patel.vcf", "BEGIN:VCARD", { uti: "public.vcard" });
  peer.attach("Dropped Pin.loc.vcf", "BEGIN:VCARD", { mime_type: "text/x-vlocation" });
  const link = { text: "https://e.example", balloon_bundle_id: "com.apple.messages.URLBalloonProvider" };
  peer.attach("1.pluginPayloadAttachment", "icon", {}, link);
  const expected = [
    ["[Poll: Dinner?; Pizza / Sushi]", undefined],
    ["[Vote in a poll: Sushi]", undefined],
    ["[Sent with an app: com.apple.findmy.FindMyMessagesApp]", undefined],
    ["[Sticker]", "image/heic"],
    ["[Contact: Raj Patel]", "text/vcard"],
    ["[Location: Dropped Pin]", "text/x-vlocation"],
    ["https://e.example", undefined],
  ];
  for (const one of expected) {
    const { Body, attachments } = await next();
    expect([Body, attachments?.[0].mimeType]).toEqual(one);
  }
});

test("a look-up of quoted files that hangs holds up only its own chat, and not for long", async () => {
  const { peer, next, gateway } = await withFiles();
  const photo = peer.attach("IMG_1.png", "pixels");
  await next();
  const timeUp = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(timeUp.signal);
  onTestFinished(() => timeout.mockRestore());
  peer.isHistorySilent = true;
  peer.reply("what is this?", photo);
  peer.write("well?");
  peer.write("elsewhere", { chat_id: 2, sender: "+15550002222" });
  expect([(await next()).Body, JSON.parse(gateway.cursor).row]).toEqual(["elsewhere", photo.id]);
  timeUp.abort();
  expect([(await next()).Body, (await next()).Body]).toEqual(["what is this?", "well?"]);
});
