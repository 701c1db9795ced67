import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { secret } from "../../../channels/fields.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { ConfigError } from "../../../src/config/findings.ts";
import { loadConfig } from "../../../src/config/load.ts";
import { parseConfig } from "../../../src/config/parse.ts";

export const channels = new ChannelRegistry([
  {
    id: "telegram",
    settings: z.object({
      botToken: secret.min(3).optional(),
      tokenFile: z.string().optional(),
      webhookSecret: secret.optional(),
      apiRoot: z.url().optional(),
      webhookPort: z.int().default(8787),
    }),
    configuredBy: (env) => Boolean(env.TELEGRAM_BOT_TOKEN),
    open: () => Promise.reject(new Error("Loading a config opens no channel")),
  },
]);

export const parse = (raw, env = {}) => parseConfig(raw, { channels, env });

export const telegram = (block) => ({ channels: { telegram: block } });

/** The problems that `attempt` is refused with, or none. */
export function problemsFrom(attempt) {
  try {
    attempt();
    return [];
  } catch (error) {
    if (error instanceof ConfigError) return error.problems;
    throw error;
  }
}

export const problemsOf = (raw, env = {}) => problemsFrom(() => parse(raw, env));

/** A directory with these files, removed when the test ends. Objects are written as JSON. */
export function directoryWith(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "chartroom-config-")));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const asIs = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(dir, name), asIs ? content : JSON.stringify(content));
  }
  return dir;
}

export const load = (dir, env = {}, configFlag) => loadConfig({ stateDirFlag: dir, configFlag, env, channels });
