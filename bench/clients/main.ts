import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { build } from "esbuild";
import { startModel } from "../../test/support/fake-model.ts";
import { sendJson, serve } from "../../test/support/http.ts";
import { medians, print } from "../rig/figures.ts";

const FOLDER = "node_modules/.cache/chartroom/clients";
const SENT = { ok: true, result: { message_id: 1, text: "pong" } };
const ANSWER = "word ".repeat(400);

async function compare(title, names, repeats, scene) {
  const results = await medians(names, repeats, async (name) => {
    const args = [`${FOLDER}/caller.mjs`, JSON.stringify({ name, ...scene })];
    return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  });
  print(title, Object.fromEntries(names.map((name, index) => [name, results[index]])));
}

/** The gateway's own HTTP client and stream reader, beside libraries. All are bundled, as the gateway is. */
export async function clients({ repeats }) {
  await build({
    entryPoints: ["bench/clients/caller.ts"],
    outdir: FOLDER,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    minifyWhitespace: true,
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
  const server = await serve((_request, response) => sendJson(response, 200, SENT));
  const model = await startModel(() => ({ text: ANSWER, chunkChars: 4 }));
  try {
    const request = { kind: "REQUESTS", url: server.url, calls: 20_000, expected: SENT };
    await compare("A small request", ["chartroom", "wreck", "undici", "fetch"], repeats, request);
    const stream = { kind: "STREAMS", url: model.url, calls: 400, expected: ANSWER };
    await compare("An answer of 500 tokens", ["chartroom", "ai-sdk"], repeats, stream);
  } finally {
    await Promise.all([server.close(), model.close()]);
  }
}
