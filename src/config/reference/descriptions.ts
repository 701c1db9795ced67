import { loadManuals } from "../../../channels/built-in.ts";
import type { Entry } from "../../../channels/manual.ts";
import { AGENT_SECTIONS } from "./agent-keys.ts";
import { CHANNEL_SECTIONS } from "./channel-keys.ts";
import { GATEWAY_SECTIONS } from "./gateway-keys.ts";
import { ANY_CHANNEL, pathTo, type Section } from "./keys.ts";
import { MESSAGE_SECTIONS } from "./message-keys.ts";
import { SCHEDULE_SECTIONS } from "./schedule-keys.ts";

export interface Description {
  meaning: string;
  unset?: string;
  like?: string;
}

const manuals = await loadManuals();
const PLATFORM_SECTIONS = manuals.map(({ id, name, keys }) => ({ title: name, prefix: `channels.${id}`, keys }));

export const SECTIONS: readonly Section[] = [
  ...GATEWAY_SECTIONS,
  ...AGENT_SECTIONS,
  ...SCHEDULE_SECTIONS,
  ...MESSAGE_SECTIONS,
  ...CHANNEL_SECTIONS,
  ...PLATFORM_SECTIONS,
];

const spelledOut = (entry: Entry): Description => ("like" in entry ? entry : { meaning: entry[0], unset: entry[1] });

export const DESCRIPTIONS: ReadonlyMap<string, Description> = new Map(
  SECTIONS.flatMap(({ prefix, keys }) =>
    Object.entries(keys).map(([key, entry]) => [pathTo(prefix, key), spelledOut(entry)] as const),
  ),
);

/** The longest first, so that the most specific `like` wins. A platform may narrow a key that every channel has. */
const LIKENESSES = [
  ...[...DESCRIPTIONS].flatMap(([path, { like }]) => (like === undefined ? [] : [{ path, like }])),
  ...PLATFORM_SECTIONS.map(({ prefix }) => ({ path: prefix, like: ANY_CHANNEL })),
].sort((a, b) => b.path.length - a.path.length);

export function describeKey(key: string): Description | undefined {
  const likeness = LIKENESSES.find(({ path }) => key.startsWith(`${path}.`) || key.startsWith(`${path}[].`));
  if (DESCRIPTIONS.has(key) || !likeness) return DESCRIPTIONS.get(key);
  const below = key.slice(likeness.path.length);
  return describeKey(likeness.like + below) ?? describeKey(likeness.like + below.replace(/^\.\*/, ""));
}
