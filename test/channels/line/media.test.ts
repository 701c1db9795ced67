import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { line } from "../../../channels/line/definition.ts";
import { Files } from "../../../channels/line/files.ts";
import { createSigner } from "../../../channels/line/signer.ts";
import { mediaKindOf } from "../../../channels/shared/content.ts";
import { OPEN } from "../../support/harness.ts";
import { ENDPOINT, startLine, USER, viaProxy } from "../../support/peers/line.ts";
import { typeErrors } from "../../support/published-types.ts";
import { scratchDir } from "../../support/scratch.ts";
import { servePort } from "../../support/server.ts";
import { failureOf, open, signal, started, startGatewayOn } from "../account.ts";

const DAY_MS = 86_400_000;
const file = (mimeType, bytes, fileName) => ({
  kind: mediaKindOf(mimeType),
  mimeType,
  fileName,
  data: Buffer.from(bytes).toString("base64"),
});
const noise = (side) => sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } });
const PNG = await noise(4).png().toBuffer();
/** 100 frames of 1152 samples at 44.1 kHz. */
const MP3 = Buffer.concat(Array.from({ length: 100 }, () => Buffer.from("fffb9000".padEnd(2 * 417, "0"), "hex")));

function box(type, ...contents) {
  const bytes = Buffer.concat([Buffer.from(`0000${type}`), ...contents]);
  bytes.writeUInt32BE(bytes.length);
  return bytes;
}

function mp4(width, height, { isTurned = false } = {}) {
  const track = (across, down) => {
    const header = Buffer.alloc(84);
    header.writeUInt16BE(1, isTurned ? 44 : 40);
    header.writeUInt16BE(across, 76);
    header.writeUInt16BE(down, 80);
    return box("trak", box("tkhd", header));
  };
  const movie = box("moov", track(0, 0), track(width, height));
  return Buffer.concat([box("ftyp", Buffer.from("isom")), box("mdat", Buffer.alloc(64)), movie]);
}

function later(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

/** One adapter sends, and a gateway that shares nothing but the folder with it serves, as after a restart or in a cluster. */
async function setUp(settings) {
  const peer = await started(startLine());
  const mediaDir = scratchDir();
  const keys = { ...peer.settings, mediaDir, ...settings };
  const account = await open(line, keys, {}, { stateDir: scratchDir() });
  const harness = await startGatewayOn(line, { ...OPEN, ...keys });
  const { url } = await servePort(harness.gateway);
  const get = (address, init) => fetch(viaProxy(address, url), init);
  const bytesAt = async (address) => Buffer.from(await (await get(address)).arrayBuffer());
  const post = (media, fields) => account.send(USER, "", { media, ...fields }).then(() => peer.sent.at(-1));
  return { ...account, peer, harness, folder: join(mediaDir, "default"), get, bytesAt, post };
}

describe("what LINE shows in place", () => {
  test("a small picture goes as it is, in one request with its caption", async () => {
    const { peer, send, get, bytesAt } = await setUp();
    await send(USER, "Sales", { media: file("image/jpeg", PNG) });
    const [{ originalContentUrl, previewImageUrl }, caption] = peer.sent;
    expect([await bytesAt(originalContentUrl), previewImageUrl]).toEqual([PNG, originalContentUrl]);
    expect((await get(originalContentUrl)).headers.get("content-type")).toBe("image/png");
    expect([caption.text, peer.requests(/push/).length]).toEqual(["Sales", 1]);
  });

  test.each([
    ["over 1 MB", "image/png", () => noise(700).png({ compressionLevel: 0 }), "png"],
    ["over 10 MB", "image/png", () => noise(1850).png({ compressionLevel: 0 }), "jpeg"],
    ["in WebP", "image/webp", () => noise(8).webp(), "jpeg"],
  ])("a picture %s is brought within LINE's limits", async (_, type, make, format) => {
    const { post, bytesAt } = await setUp();
    const sent = await post(file(type, await make().toBuffer()));
    const [original, preview] = await Promise.all([sent.originalContentUrl, sent.previewImageUrl].map(bytesAt));
    const formats = await Promise.all([original, preview].map(async (bytes) => (await sharp(bytes).metadata()).format));
    expect(formats).toEqual([format, "jpeg"]);
    expect(original.length).toBeLessThanOrEqual(10_000_000);
    expect(preview.length).toBeLessThanOrEqual(1_000_000);
  });

  test("sound has its length, a video a preview of its shape, and all of it LINE's published types", async () => {
    const { peer, post, bytesAt } = await setUp();
    const audio = await post(file("audio/mpeg", MP3));
    expect([audio.type, Math.round(audio.duration / 100), await bytesAt(audio.originalContentUrl)]).toEqual([
      "audio",
      26,
      MP3,
    ]);
    for (const [video, size] of [
      [mp4(1920, 1080), { width: 640, height: 360 }],
      [mp4(1920, 1080, { isTurned: true }), { width: 360, height: 640 }],
    ]) {
      const { type, previewImageUrl } = await post(file("video/mp4", video));
      expect([type, await sharp(await bytesAt(previewImageUrl)).metadata()]).toMatchObject(["video", size]);
    }
    expect(await typeErrors(peer.traffic())).toEqual([]);
  });

  test("a person who quotes the bot's picture hands it back", async () => {
    const { peer, adapter, connect, post } = await setUp();
    const gateway = await connect();
    const { id } = await post(file("image/png", PNG));
    await gateway.post(peer.webhook(peer.event({ text: "what is this?", quotedMessageId: id })));
    const [picture] = gateway.received[0].ReplyToAttachments;
    expect([picture.mimeType, await adapter.download(picture, signal)]).toEqual(["image/png", PNG]);
  });
});

test.each([
  ["application/pdf", "%PDF-1.7", "契約 (1).pdf"],
  ["text/html", "<script>1</script>", "../../a.html"],
  ["image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>', "a.svg"],
  ["image/heic", "corrupt", "a.heic"],
  ["audio/ogg", "OggS", "a.ogg"],
  ["audio/mpeg", "corrupt", "a"],
  ["video/mp4", "\0\0\0\x01moov".repeat(9), "a"],
  ["text/plain", "", `${"😀".repeat(300)}.text`],
])("%s that LINE cannot show goes as a link, which is only a download", async (type, contents, name) => {
  const { post, get } = await setUp();
  const [heading, address] = (await post(file(type, contents, name))).text.split("\n");
  const response = await get(address);
  const saved = /^attachment; filename\*=UTF-8''([\w.%-]+)$/.exec(response.headers.get("content-disposition"))[1];
  expect(heading).toBe(`${decodeURIComponent(saved)} (available for 7 days)`);
  expect(heading).toContain(name.slice(-5));
  expect([await response.text(), Object.fromEntries(response.headers)]).toMatchObject([
    contents,
    { "content-type": "application/octet-stream", "x-content-type-options": "nosniff" },
  ]);
});

describe("the public address", () => {
  test("without one the error is permanent and says what to set, and nothing is stored", async () => {
    const { peer, post, folder } = await setUp();
    peer.endpoint = undefined;
    const error = await failureOf(post(file("image/png", PNG)));
    expect(error).toMatchObject({ failure: "permanent", message: expect.stringContaining("webhookUrl") });
    expect([peer.sent, readdirSync(join(folder, ".."))]).toEqual([[], []]);
  });

  test("a look-up that times out has sent nothing for certain", async () => {
    const { peer, post } = await setUp();
    peer.failNext(/endpoint/, 504, {});
    const error = await failureOf(post(file("image/png", PNG)));
    expect([error.failure, error.constructor.name]).toEqual(["transient", "ChannelError"]);
  });

  test("webhookUrl takes its place, with its own query", async () => {
    const { peer, post, bytesAt } = await setUp({ webhookUrl: `${ENDPOINT}?via=a` });
    const { originalContentUrl } = await post(file("image/png", PNG));
    expect(originalContentUrl).toContain("?via=a&file=");
    expect([await bytesAt(originalContentUrl), peer.requests(/endpoint/)]).toEqual([PNG, []]);
  });
});

describe("serving", () => {
  test("takes a public Host without a token, ranges and HEAD", async () => {
    const { harness, post, get } = await setUp();
    const { originalContentUrl: address } = await post(file("audio/mpeg", MP3));
    expect((await harness.request(viaProxy(address, ""), { headers: { host: "bot.example" } })).status).toBe(200);
    const part = await get(address, { headers: { range: "bytes=1-2" } });
    expect([part.status, part.headers.get("content-type"), Buffer.from(await part.arrayBuffer())]).toEqual([
      206,
      "audio/mpeg",
      MP3.subarray(1, 3),
    ]);
    expect((await get(address, { method: "HEAD" })).headers.get("content-length")).toBe(String(MP3.length));
  });

  test("finds nothing under a changed or an expired address, and warns of neither", async () => {
    const { harness, post, get } = await setUp();
    const { originalContentUrl: address } = await post(file("image/png", PNG));
    const statusOf = async (url) => (await get(url, { method: "HEAD" })).status;
    const changed = [
      address.replace("image.png", "image.html"),
      address.replace(/file=\d+/, "file=99999"),
      address.replace(/-\w{32}/, `-${"0".repeat(32)}`),
      address.replace("file=", "file=../default/"),
      `${ENDPOINT}?file=`,
    ];
    expect(await Promise.all(changed.map(statusOf))).toEqual(changed.map(() => 404));
    later(7 * DAY_MS - 60_000);
    expect(await statusOf(address)).toBe(200);
    later(DAY_MS + 60_000);
    expect([await statusOf(address), harness.accounts()[0].warnings]).toEqual([404, undefined]);
  });

  test("warns of a file that this gateway does not have", async () => {
    const { harness, post, get, folder } = await setUp();
    const { originalContentUrl } = await post(file("image/png", PNG));
    rmSync(folder, { recursive: true });
    expect((await get(originalContentUrl)).status).toBe(404);
    expect(harness.accounts()[0].warnings).toEqual([expect.stringContaining("mediaDir on a shared volume")]);
  });

  test("a repeated send is one message and one file, which only its user can read", async () => {
    const { peer, post, folder } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    await post(file("image/png", PNG), again);
    await post(file("image/png", PNG), again);
    const modes = readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777);
    expect([peer.sent.length, modes]).toEqual([1, [0o600]]);
  });
});

test.each([
  { bytes: 25, files: 100 },
  { bytes: 1000, files: 2 },
])("within %j the oldest file makes room, the expired go, and another's is left alone", async (limits) => {
  const files = new Files({ stateDir: scratchDir(), accountId: "a" }, undefined, createSigner("secret"), limits);
  const queries = [];
  for (const age of [3, 2, 1]) {
    queries.push(await files.put(randomUUID(), "a.bin", Buffer.alloc(10)));
    utimesSync((await files.find(queries.at(-1))).path, 0, Date.now() / 1000 - age);
  }
  const found = await Promise.all(queries.map((query) => files.find(query)));
  expect(found).toMatchObject(["missing", { fileName: "a.bin" }, { fileName: "a.bin" }]);
  writeFileSync(join(files.folder, "notes.txt"), "");
  later(8 * DAY_MS);
  await files.prune();
  expect(readdirSync(files.folder)).toEqual(["notes.txt"]);
});

test("the files of a deleted send go, with no connection, and those of other sends stay", async () => {
  const settings = { channelSecret: "secret", channelAccessToken: "token" };
  const account = { stateDir: scratchDir(), accountId: "a", settings, env: {} };
  const files = new Files(account, undefined, createSigner("secret"));
  const sends = [
    ["gone", "a.jpg"],
    ["gone", "preview.jpg"],
    ["kept", "a.jpg"],
  ];
  const queries = await Promise.all(sends.map(([key, name]) => files.put(key, name, Buffer.alloc(10))));
  await line.discardFiles(account, ["gone"]);
  expect(await Promise.all(queries.map((query) => files.find(query)))).toMatchObject([
    "missing",
    "missing",
    { fileName: "a.jpg" },
  ]);
});
