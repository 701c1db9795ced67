import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { loadMedia } from "../../../../src/agent/media/load.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import { listen } from "../loopback.ts";

const root = mkdtempSync(join(tmpdir(), "chartroom-media-"));
const at = (path) => join(root, path);
const tooBig = Buffer.alloc(20 * 2 ** 20 + 1);
const data = btoa("bytes");

for (const folder of ["ws/out", "ws-other"]) mkdirSync(at(folder), { recursive: true });
for (const file of ["ws/out/my chart.PNG", "ws/..a.mp3", "ws/logo.svg", "ws/plain", "ws-other/a.txt"]) {
  writeFileSync(at(file), "bytes");
}
writeFileSync(at("ws/empty.txt"), "");
writeFileSync(at("ws/big.bin"), tooBig);
symlinkSync(at("ws"), at("linked-ws"));
symlinkSync(at("ws/..a.mp3"), at("ws/inner.mp3"));
symlinkSync(at("ws-other/a.txt"), at("ws/outer.txt"));
symlinkSync(at("ws-other"), at("ws/outer"));
execFileSync("mkfifo", [at("ws/pipe")]);
afterAll(() => rmSync(root, { recursive: true }));

const load = (reference, options) =>
  loadMedia(reference, { workspace: at("linked-ws"), signal: new AbortController().signal, ...options });

describe("files", () => {
  test("are named by a relative path, an absolute one or a file URL", async () => {
    const path = at("ws/out/my chart.PNG");
    for (const reference of ["out/my chart.PNG", path, pathToFileURL(path).href]) {
      expect(await load(reference)).toEqual({ kind: "image", mimeType: "image/png", fileName: "my chart.PNG", data });
    }
  });

  test.each([
    ["..a.mp3", "audio", "audio/mpeg"],
    ["inner.mp3", "audio", "audio/mpeg"],
    ["logo.svg", "document", "image/svg+xml"],
    ["plain", "document", "application/octet-stream"],
  ])("%s is sent as %s", async (fileName, kind, mimeType) => {
    expect(await load(fileName)).toEqual({ kind, mimeType, fileName, data });
  });

  test("outside the workspace look the same as missing ones", async () => {
    const outside = at("ws-other/a.txt");
    for (const path of ["../ws-other/a.txt", outside, pathToFileURL(outside).href, "outer.txt", "outer/a.txt", "no"]) {
      await expect(load(path)).rejects.toThrow("there is no such file in the agent's workspace");
    }
  });

  test.each([
    ["out", "not a regular file"],
    ["pipe", "not a regular file"],
    ["empty.txt", "it is empty"],
    ["big.bin", "larger than 20 MB"],
    ["data:text/plain,hi", "give a path"],
    ["http://", "Invalid URL"],
  ])("%s is refused: %s", async (reference, words) => {
    await expect(load(reference)).rejects.toThrow(words);
  });
});

describe("URLs", () => {
  const loopbackOnly = { mayConnect: (address) => address === "127.0.0.1" || address === "::1" };

  test.each(["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])("%s gets no connection", async (host) => {
    const server = await listen((_, response) => response.end("bytes"));
    await expect(load(`http://${host}:${server.port}/a.png`)).rejects.toThrow("is not a public address");
    expect(server.connections).toBe(0);
  });

  test.each(["127.0.0.1", "localhost"])("a redirect to %s is checked too", async (host) => {
    let allowed = true;
    const inner = await listen((_, response) => response.end("bytes"));
    const outer = await listen((_, response) => {
      allowed = false;
      response.writeHead(302, { location: `http://${host}:${inner.port}/` }).end();
    });
    await expect(load(outer.url, { mayConnect: () => allowed })).rejects.toThrow(`${host} is not a public address`);
    expect(inner.connections).toBe(0);
  });

  test.each([
    ["/clips/my%20clip.mp4?x=1", "application/octet-stream", "video", "video/mp4", "my clip.mp4"],
    ["/render", "Image/PNG; charset=binary", "image", "image/png", "render.png"],
    ["/", "application/pdf", "document", "application/pdf", "file.pdf"],
  ])("a redirect to %s served as %s is fetched", async (location, served, kind, mimeType, fileName) => {
    const { port } = await listen(({ url }, response) => {
      if (url === "/start") response.writeHead(302, { location }).end();
      else response.writeHead(200, { "content-type": served }).end("bytes");
    });
    expect(await load(`http://localhost:${port}/start`, loopbackOnly)).toEqual({ kind, mimeType, fileName, data });
  });

  test.each([
    ["HTTP 404", (response) => response.writeHead(404).end("gone")],
    ["redirect count", (response) => response.writeHead(302, { location: "/" }).end()],
    ["larger than 20 MB", (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(tooBig))],
  ])("a failure says why: %s", async (words, reply) => {
    const { url } = await listen((_, response) => reply(response));
    await expect(load(url, loopbackOnly)).rejects.toThrow(words);
  });

  test("a stalled download ends at an abort, or after a minute", async () => {
    const server = await listen((_, response) => response.write("b"));
    const clock = createVirtualClock();
    const controller = new AbortController();
    const aborted = load(server.url, { ...loopbackOnly, clock, signal: controller.signal }).catch((error) => error);
    const late = load(server.url, { ...loopbackOnly, clock }).catch((error) => error.message);
    await expect.poll(() => server.connections).toBe(2);
    controller.abort("stopped");
    expect(await aborted).toBe("stopped");
    await clock.advance(60_000);
    expect(await late).toContain("more than 60 s");
  });
});
