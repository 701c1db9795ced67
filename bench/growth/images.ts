import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { serve } from "../../test/support/http.ts";
import { medians, print, range, waitFor } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";
import { seedPhotos } from "./seed.ts";

const HEAP_MB = 256;
const IMAGE_BYTES = 2_880_000;
const HELLOS = 20;
// The loopback model counts a token for four bytes of base64, and a summary would take the images out of the window.
const SETTINGS = {
  defaults: { compaction: { enabled: false }, maxSteps: 1000 },
  messages: { inbound: { maxPerMinute: 0 } },
};

/** A JPEG with detail at every scale, padded to the largest size that is sent unchanged. */
async function photo() {
  const raw = { width: 500, height: 375, channels: 3 };
  const jpeg = await sharp(randomBytes(500 * 375 * 3), { raw })
    .resize(2000)
    .jpeg({ quality: 92 })
    .toBuffer();
  return Buffer.concat([jpeg, randomBytes(IMAGE_BYTES - jpeg.length)]);
}

/** The turns straight after a start, so that the first is the one that follows the last image. */
async function hellos(rig, requestBytes) {
  const replied = rig.turn(2, "warm up");
  await rig.gateway.start();
  await replied;
  await rig.latency(40, [2], 5);
  const before = rig.gateway.usage().cpuMs;
  for (const _ of range(HELLOS)) await rig.turn(1, "hello").then(() => sleep(20));
  const { cpuMs, rssMb } = rig.gateway.usage();
  await rig.gateway.stop();
  return { "CPU per turn, ms": (cpuMs - before) / HELLOS, "request, KB": requestBytes() / 1000, "RSS, MB": rssMb };
}

/** Two chats with the same turns, in one of which each came with a photo. */
function afterPhotos(image, count, repeats) {
  const options = { config: SETTINGS, heapMb: HEAP_MB };
  return withRig("chartroom", options, (first) =>
    withRig("chartroom", options, async (second) => {
      await seedPhotos(first, count, image);
      await seedPhotos(second, count);
      const [some, none] = await medians([first, second], repeats, (rig) =>
        hellos(rig, () => rig.model.requests.splice(0).at(-1).bytes),
      );
      print(`"hello" after ${count} turns`, { "a 3 MB photo in each": some, none }, { ratio: true });
    }),
  );
}

/** Anthropic's API, which takes images in a tool's result. Each reply makes as many calls as the next of `calls` says. */
async function startAnthropic() {
  const model = { calls: [], bytes: 0, mostBytes: 0 };
  let serial = 0;
  const server = await serve((request, response, raw) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    model.bytes = raw.length;
    model.mostBytes = Math.max(model.mostBytes, raw.length);
    const calls = range(model.calls.shift() ?? 0).map(() => ({ type: "tool_use", id: `c${++serial}`, name: "camera" }));
    const send = (event) => response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    const usage = { input_tokens: 10, output_tokens: 1 };
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ type: "message_start", message: { id: "m", model: "echo", role: "assistant", usage } });
    for (const [index, block] of (calls.length > 0 ? calls : [{ type: "text", text: "" }]).entries()) {
      const delta = block.id ? { type: "input_json_delta", partial_json: "{}" } : { type: "text_delta", text: "pong" };
      send({ type: "content_block_start", index, content_block: block });
      send({ type: "content_block_delta", index, delta });
      send({ type: "content_block_stop", index });
    }
    send({ type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage });
    send({ type: "message_stop" });
    response.end();
  });
  return Object.assign(model, server);
}

/** `runs` has, for each run, how many calls each reply of the model makes. */
async function fromTool(file, gives, runs) {
  const model = await startAnthropic();
  const models = [{ id: "echo", contextWindow: 1_000_000 }];
  const config = {
    ...SETTINGS,
    models: { providers: { fake: { baseUrl: model.url, apiKey: "loopback", api: "anthropic-messages", models } } },
    tools: { profile: "minimal", alsoAllow: ["camera"] },
    plugins: { modules: [{ module: resolve("bench/growth/camera.mjs"), options: { file, gives, heapMb: HEAP_MB } }] },
  };
  return withRig("chartroom", { config, heapMb: HEAP_MB }, async (rig) => {
    await rig.startUp();
    let peakMb = 0;
    const sampling = setInterval(() => (peakMb = Math.max(peakMb, rig.gateway.usage().rssMb)), 50);
    for (const calls of runs) {
      model.calls = [...calls];
      await rig.turn(1, "take pictures");
      if (model.calls.length > 0) throw new Error(`The run ended early: ${rig.telegram.sent.at(-1).text}`);
    }
    if (gives === "files") await waitFor("the files", () => rig.telegram.sent.length >= 2 + runs.flat().length);
    clearInterval(sampling);
    await rig.gateway.stop();
    const { "CPU per turn, ms": cpuMs } = await hellos(rig, () => model.bytes);
    return {
      "peak RSS, MB": peakMb,
      "largest request, MB": model.mostBytes / 1e6,
      '"hello" afterwards, CPU ms': cpuMs,
    };
  }).finally(model.close);
}

export async function images({ repeats, quick }) {
  const [image, count] = [await photo(), quick ? 32 : 400];
  await afterPhotos(image, count, repeats);

  const dir = mkdtempSync(join(tmpdir(), "chartroom-bench-"));
  const file = join(dir, "photo.jpg");
  writeFileSync(file, image);
  try {
    const oneByOne = [Array(count).fill(1)];
    const runForEach = range(count).map(() => [1]);
    print(`A tool returns ${count} images of 3 MB, under a heap of ${HEAP_MB} MB`, {
      "in one run": await fromTool(file, "images", oneByOne),
      "the same with text alone": await fromTool(file, "text", oneByOne),
      "32 as files for the person": await fromTool(file, "files", [Array(32).fill(1)]),
      "in one step": await fromTool(file, "images", [[count]]),
      "a run for each": await fromTool(file, "images", runForEach),
      "those runs with text alone": await fromTool(file, "text", runForEach),
    });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
