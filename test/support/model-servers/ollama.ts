import { createHash } from "node:crypto";
import { freePort } from "../ports.ts";
import { scratchDir } from "../scratch.ts";
import { launch } from "./launch.ts";
import { GO } from "./templates.ts";
import { tinyModel } from "./tiny-model.ts";

/** Ollama with no models, on loopback until the test ends. */
export async function startOllama(env = {}) {
  const [dir, port] = [scratchDir(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  // Without OLLAMA_NO_CLOUD, the server calls ollama.com by itself.
  const variables = { HOME: dir, TMPDIR: dir, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1", ...env };
  const log = await launch("ollama/bin/ollama", ["serve"], variables, `${url}/api/version`);

  async function post(path, body) {
    const response = await fetch(url + path, { method: "POST", body });
    if (!response.ok) throw new Error(`Ollama refused ${path}: ${await response.text()}`);
  }

  return {
    url,
    log,

    /** Adds a tiny model. `parameters` are those of a Modelfile, and other options are those of `tinyModel`. */
    async create(name, { tools = false, parameters, template = tools ? GO.tools : GO.plain, ...model } = {}) {
      const gguf = tinyModel(model);
      const digest = `sha256:${createHash("sha256").update(gguf).digest("hex")}`;
      await post(`/api/blobs/${digest}`, gguf);
      const definition = { files: { "tiny.gguf": digest }, template, parameters: { num_thread: 1, ...parameters } };
      await post("/api/create", JSON.stringify({ model: name, ...definition, stream: false }));
    },
  };
}
