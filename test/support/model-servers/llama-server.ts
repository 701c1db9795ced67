import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../ports.ts";
import { scratchDir } from "../scratch.ts";
import { launch } from "./launch.ts";
import { JINJA } from "./templates.ts";
import { tinyModel } from "./tiny-model.ts";

/** llama.cpp's server with a tiny model, on loopback until the test ends. Other options are those of `tinyModel`. */
export async function startLlamaServer({ contextSize = 8192, tools = false, flags = [], ...model } = {}) {
  const [dir, port] = [scratchDir(), await freePort()];
  const file = join(dir, "tiny.gguf");
  writeFileSync(file, tinyModel({ template: tools ? JINJA.tools : JINJA.plain, ...model }));
  const settings = { model: file, host: "127.0.0.1", port, "ctx-size": contextSize, threads: 1 };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const url = `http://127.0.0.1:${port}`;
  const log = await launch("llama/bin/llama-server", [...args, "--offline", ...flags], { HOME: dir }, `${url}/health`);
  return { url, log };
}
