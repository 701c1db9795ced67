import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { channelMeant } from "./channel-blocks.ts";
import type { Draft } from "./draft.ts";
import type { Findings, IgnoredKey } from "./findings.ts";
import { blockOf, formatPath, type KeyPath } from "./key-path.ts";
import { counting, narrows, restricts } from "./narrowing.ts";
import type { Reader } from "./reader.ts";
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

const hint = ({ meant }: IgnoredKey): string => (meant ? ` (did you mean ${meant}?)` : "");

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

/** Ignoring a key must never let in more people or tools than its author allowed. */
export function refuseNarrowingKeys(draft: Draft, channels: ChannelRegistry, reader: Reader): void {
  const { findings } = reader;
  for (const key of narrowingKeys(draft, channels, reader, ({ value }) => value)) {
    findings.problem(
      key.path,
      `is not a key that Chartroom reads${hint(key)}, and ignoring it would allow more than it does: correct or remove it`,
    );
  }
}

/** One warning for all the keys that nothing reads. */
export function ignoredKeysWarning(draft: Draft, findings: Findings): string[] {
  const unknown = findings.ignored.map((key) => `${formatPath(draft.writtenAt(key.path))}${hint(key)}`);
  const superseded = draft.changes.flatMap(({ from, to, superseded }) =>
    to && superseded ? [`${formatPath(from)} (${formatPath(to)} is set)`] : [],
  );
  const keys = [...unknown, ...superseded];
  return keys.length === 0 ? [] : [`These keys are ignored: ${keys.join(", ")}`];
}
