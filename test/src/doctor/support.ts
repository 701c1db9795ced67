import { readFileSync } from "node:fs";
import { join } from "node:path";
import { examine } from "../../../src/doctor/examine.ts";
import { directoryWith } from "../config/support.ts";

export const CONFIG = "chartroom.json5";
const ENV = { ANTHROPIC_API_KEY: "a-key-that-is-never-sent" };

/** Without this, every config with a channel draws the note about voice messages. */
const NO_VOICE = { tools: { media: { audio: { enabled: false } } } };

export function patient(config, files = {}, env = ENV) {
  const stateDir = directoryWith({ [CONFIG]: config, ...files });
  const run = (fix) => examine({ stateDirFlag: stateDir, env }, { fix, onProgress() {} });
  return {
    stateDir,
    examine: () => run(false),
    fix: () => run(true),
    text: (name = CONFIG) => readFileSync(join(stateDir, name), "utf8"),
  };
}

export const findingsFor = async (config, files, env) =>
  (await patient(config.channels ? { ...NO_VOICE, ...config } : config, files, env).examine()).findings;

export const telegram = (block = {}, more = {}) => ({
  channels: { telegram: { botToken: "123456:abc-def", ...block } },
  ...NO_VOICE,
  ...more,
});
