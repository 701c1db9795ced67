// Each guide's config, taken from its page and checked as `chartroom config validate` checks it.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { ModelCatalog } from "../../src/agent/models/catalog.ts";
import { priceErrors } from "../../src/agent/usage/prices.ts";
import { systemClock } from "../../src/clock.ts";
import { loadInstallation } from "../../src/installation.ts";
import { configWarnings } from "../../src/warnings.ts";
import { scratchDir } from "../support/scratch.ts";

/** `variables` are those that a guide's reader has already. All others must be set on its page. */
const GUIDES = [
  { guide: "personal-assistant", channel: "telegram" },
  { guide: "public-bot", channel: "telegram" },
  { guide: "team-bot", channel: "slack" },
  { guide: "openclaw", channel: "telegram", variables: { OPENAI_API_KEY: "set", TELEGRAM_BOT_TOKEN: "set" } },
  { guide: "library", channel: "terminal", variables: { OPENAI_API_KEY: "set" } },
];

test.each(GUIDES)("the config of $guide.md loads without a warning", async ({ guide, channel, variables }) => {
  const page = readFileSync(`docs/${guide}.md`, "utf8");
  const configs = Array.from(page.matchAll(/^```json5\n([^]*?)^```/gm), ([, text]) => text);
  expect(configs).toHaveLength(1);

  const home = scratchDir();
  const save = (name, text) => writeFileSync(join(home, name), text);
  save("chartroom.json5", configs[0]);
  save(".env", (page.match(/(?<=^|^echo ")[A-Z_]+=[\w-]+/gm) ?? []).join("\n"));
  for (const [, code, name] of page.matchAll(/^```js\n(\/\/ (\w+\.js)\n[^]*?)^```/gm)) save(name, code);
  save("package.json", '{ "type": "module" }');
  mkdirSync(join(home, "node_modules"));
  symlinkSync(resolve("node_modules/zod"), join(home, "node_modules/zod"));

  const loaded = await loadInstallation({ stateDirFlag: home, env: { HOME: home, ...variables } });
  const catalog = new ModelCatalog(loaded.config, loaded.env, systemClock);
  expect(configWarnings(loaded, catalog, () => [])).toEqual([]);
  expect(priceErrors(loaded.config, catalog)).toEqual([]);
  expect(loaded.unresolved).toEqual({});
  expect(loaded.config.channels).toHaveProperty(channel);
});
