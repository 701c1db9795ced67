import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { channelMeant } from "./channel-blocks.ts";
import type { Draft } from "./draft.ts";
import type { IgnoredKey } from "./findings.ts";
import { blockOf, formatPath, type KeyPath } from "./key-path.ts";
import type { SortedKey } from "./losses/sort-keys.ts";
import { counting, narrows, restricts } from "./narrowing.ts";
import type { Reader } from "./reader.ts";
import { own } from "./setting.ts";
import type { ToolFacts } from "./tool-rules.ts";

function switchedOff(draft: Draft, [section, name, ...rest]: KeyPath): boolean {
  const off = (...path: KeyPath): boolean => draft.get([...path, "enabled"]) === false;
  const [first = "", second = ""] = rest;
  if (section === "mcp") return off("mcp", "servers", first);
  if (section !== "channels" || name === undefined) return false;
  return off(section, name) || (first === "accounts" && off(section, name, first, second));
}

/** Blocks meant for a channel that runs without them: under a misspelt name, or outside `channels`. */
function strayChannelBlocks(draft: Draft, channels: ChannelRegistry, env: Environment): IgnoredKey[] {
  const runs = (id: string): boolean => {
    const definition = channels.get(id);
    const block = draft.get(["channels", id]);
    if (!definition) return id === "defaults";
    return block === undefined ? Boolean(definition.configuredBy?.(env)) : blockOf(block).enabled !== false;
  };
  const outside = channels.all().map(({ id }) => ({ path: [id], id, meant: `channels.${id}` }));
  const misspelt = draft.find("channels.*").map((path) => {
    const meant = channelMeant(String(path[1]), channels);
    return { path, id: meant, meant };
  });
  return [...outside, ...misspelt]
    .filter(({ id }) => id !== undefined && runs(id))
    .map(({ path, meant }) => ({ path, value: draft.get(path), meant }));
}

const hint = ({ meant }: Pick<IgnoredKey, "meant">): string => (meant ? ` (did you mean ${meant}?)` : "");

/** The keys that nothing reads and that restrict something, going by the values that `read` gives them. */
function narrowingKeys(
  draft: Draft,
  channels: ChannelRegistry,
  { env, findings }: Reader,
  read: (key: IgnoredKey) => unknown,
): IgnoredKey[] {
  return [
    ...findings.ignored.filter((key) => narrows({ ...key, value: read(key) }) && !switchedOff(draft, key.path)),
    ...strayChannelBlocks(draft, channels, env).filter((key) => restricts(read(key))),
  ];
}

/** In a file that loads, the keys that nothing reads and that withhold a tool which release 0.1.0 lacked. */
export function ignoredDenials(tool: ToolFacts, draft: Draft, channels: ChannelRegistry, reader: Reader): KeyPath[] {
  const read = ({ path, value, meant }: IgnoredKey): unknown => counting(tool, meant ?? path.at(-1), value);
  return narrowingKeys(draft, channels, reader, read).map(({ path }) => path);
}

/** What to write in place of a restriction of OpenClaw's, by its last key. */
const EDITS: Record<string, string> = {
  byProvider: "Give each model an agent of its own, and move its policy to that agent's tools",
  users: 'In a room of this channel, write allowFrom in its place, under groupPolicy "allowlist"',
  commandLevel: "To keep commands from others, list who may give them in commands.allowFrom",
  toolPolicy: 'Write tools: {profile: "minimal"} in its place, which allows no tool',
  sendMessage: 'To keep the agent from sending, put "message" in tools.deny',
};

/** Ignoring a key must never let in more people or tools than its author allowed. */
export function refuseNarrowingKeys(draft: Draft, channels: ChannelRegistry, reader: Reader): void {
  const { findings } = reader;
  for (const key of narrowingKeys(draft, channels, reader, ({ value }) => value)) {
    const edit = own(EDITS, String(key.path.at(-1)));
    findings.problem(
      key.path,
      `is not a key that Chartroom reads${hint(key)}, and ignoring it would allow more than it does: correct or remove it${edit ? `. ${edit}.` : ""}`,
    );
  }
}

/** Begins the warning of the keys that nobody will miss. */
export const HARMLESS_KEYS = "Nothing is lost by ignoring these keys";

/** One warning for the keys that nothing is known of, and one for the harmless ones. The rest are losses. */
export function ignoredKeysWarnings(draft: Draft, keys: readonly SortedKey[]): string[] {
  const named = (wanted: SortedKey["verdict"]): string[] =>
    keys.filter(({ verdict }) => verdict === wanted).map((key) => formatPath(draft.writtenAt(key.path)) + hint(key));
  const superseded = draft.changes.flatMap(({ from, to, superseded }) =>
    to && superseded ? [`${formatPath(from)} (${formatPath(to)} is set)`] : [],
  );
  const line = (lead: string, names: string[]): string[] => (names.length > 0 ? [`${lead}: ${names.join(", ")}`] : []);
  return [
    ...line("These keys are ignored", [...named("unknown"), ...superseded]),
    ...line(HARMLESS_KEYS, named("harmless")),
  ];
}
