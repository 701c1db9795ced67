import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { BUILT_IN_CHANNELS, loadManuals } from "../../../channels/built-in.ts";
import { nobody } from "../../../src/cli/init/asker.ts";
import { configText, savedVariables, saveVariables } from "../../../src/cli/init/files.ts";
import { Interview } from "../../../src/cli/init/interview.ts";
import { loadInstallation } from "../../../src/installation.ts";
import { directoryWith } from "../config/support.ts";

const MANUALS = await loadManuals();
const TYPED = {
  account: "+15550001111",
  host: "irc.example.org",
  nick: "mo",
  channels: "#one, #two",
  serviceAccountFile: 'C:\\keys\\"chat".json',
  audience: "123456789012345678901",
  appId: "102",
};

/** Someone who picks the given choices, and has an answer to every question. */
const person = (...choices) => ({
  choose: async () => choices.shift(),
  text: async ({ flag, initial }) => initial ?? TYPED[/--set (\w+)/.exec(flag)[1]],
  secret: async () => "a secret",
});

async function installed(answers) {
  const dir = directoryWith({ "chartroom.json5": configText(answers) });
  saveVariables(join(dir, ".env"), answers.secrets);
  return loadInstallation({ stateDirFlag: dir, env: {} });
}

it.each(BUILT_IN_CHANNELS.map(({ id }) => id))("writes a config for %s that loads with no warning", async (id) => {
  const { config, warnings } = await installed(await new Interview(person("anthropic", id), {}, {}, {}).run());
  expect(warnings).toEqual([]);
  expect(config.models.providers.anthropic.apiKey).toBe("a secret");
  expect(config.channels[id].dmPolicy).toBe("pairing");
  for (const { key, variable, isList } of MANUALS.find((manual) => manual.id === id).fields) {
    expect(config.channels[id][key]).toEqual(variable ? "a secret" : isList ? ["#one", "#two"] : TYPED[key]);
  }
});

it("keeps a saved secret rather than the shell's, and names one that is missing", async () => {
  const flags = { model: "openai/m", channel: "slack" };
  const env = { OPENAI_API_KEY: "shell", SLACK_BOT_TOKEN: "xoxb" };
  const { secrets, missing } = await new Interview(nobody(), flags, env, { OPENAI_API_KEY: "saved" }).run();
  expect({ secrets, missing }).toEqual({ secrets: { SLACK_BOT_TOKEN: "xoxb" }, missing: ["SLACK_APP_TOKEN"] });
});

it.each([
  [{ model: "hub/m" }, "Give --base-url URL"],
  [{ model: "hub/m", baseUrl: "localhost:1" }, "expected a URL"],
  [{ model: "demo", baseUrl: "http://127.0.0.1:1" }, "takes no --base-url"],
  [{ model: "demo", channel: "irc", set: { host: "h", nick: "a b" } }, "expected a nick"],
  [{ model: "demo", channel: "telegram", set: { botToken: "1:a" } }, "in the variable TELEGRAM_BOT_TOKEN"],
])("refuses the flags %j", async (flags, message) => {
  await expect(new Interview(nobody(), flags, {}, {}).run()).rejects.toThrow(message);
});

it.each(["plain", "a #b", "it's", `"it's"`, "a\\nb", "$HOME"])("adds the secret %s to .env as it is", (value) => {
  const file = join(directoryWith(), ".env");
  writeFileSync(file, "# mine\nOLD=1");
  saveVariables(file, { NEW: value });
  expect(savedVariables(file)).toEqual({ OLD: "1", NEW: value });
  expect(readFileSync(file, "utf8")).toMatch(/^# mine\n/);
});
