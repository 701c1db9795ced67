import { readdirSync, readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../channels/built-in.ts";
import { ChannelRegistry } from "../../channels/registry.ts";
import { createTestChannel } from "../../src/testing/test-channel.ts";

const root = new URL("../../", import.meta.url);
const IDS = BUILT_IN_CHANNELS.map(({ id }) => id);

/** The files that may name a platform, and which. A new channel needs no entry. */
const EXCEPTIONS = {
  // Keys that OpenClaw has retired. They describe its old files, whatever the channels do today.
  "src/config/migrations.ts": ["imessage", "telegram", "whatsapp"],
  // OpenClaw's top-level `web.enabled`.
  "src/config/restrictions.ts": ["whatsapp"],
  // OpenClaw's `approvals.plugin.slack`.
  "src/config/openclaw-approvals.ts": ["slack"],
  // How OpenClaw stored a thread's session.
  "src/legacy/keys.ts": ["discord"],
  // An example in the help text.
  "src/cli/program.ts": ["telegram"],
};

/** These are also everyday words, so they count only in a key, a folder's path or a string on a line about channels. */
const EVERYDAY = ["line", "signal"];

function idsNamedIn(source, loader = "ts") {
  const { code } = transformSync(source, { loader, legalComments: "none" });
  const names = (id) =>
    EVERYDAY.includes(id)
      ? new RegExp(`channels\\.${id}\\b|/${id}/|(channel|platform|traits).*"${id}"|"${id}".*(channel|platform)`, "i")
      : new RegExp(`\\b${id}\\b`);
  return IDS.filter((id) => names(id).test(code)).sort();
}

test.each([
  ['if (channel === "signal") skip();', ["signal"]],
  ['const key = "channels.line.tokenFile";', ["line"]],
  ["const limits = { slack: 1, irc: 2 };", ["irc", "slack"]],
  ['input.on("line", ({ signal }) => signal); // as on telegram', []],
])("the search finds in %s: %j", (source, ids) => {
  expect(idsNamedIn(source)).toEqual(ids);
});

test("no source names a platform's ID outside that platform's folder and the list of built-in channels", () => {
  const named = ["src", "channels", "storage", "machines", "visualizations"]
    .flatMap((top) =>
      readdirSync(new URL(top, root), { recursive: true, encoding: "utf8" }).map((path) => `${top}/${path}`),
    )
    .filter((path) => /(?<!\.d)\.tsx?$/.test(path) && path !== "channels/built-in.ts")
    .map((path) => {
      const ids = idsNamedIn(readFileSync(new URL(path, root), "utf8"), path.split(".").at(-1));
      return [path, ids.filter((id) => !path.startsWith(`channels/${id}/`))];
    });
  expect(Object.fromEntries(named.filter(([, ids]) => ids.length > 0))).toEqual(EXCEPTIONS);
});

test.each(BUILT_IN_CHANNELS)("a channel that takes the ID $id has that platform's traits", ({ id, platform }) => {
  const replacement = createTestChannel(id, { traits: { queueDebounceMs: 7 } }).definition;
  const traits = new ChannelRegistry([...BUILT_IN_CHANNELS, replacement]).traits(id);
  expect(traits).toMatchObject({ ...platform.traits, queueDebounceMs: 7 });
});
