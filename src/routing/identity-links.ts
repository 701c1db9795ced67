import { PLATFORMS, traitsOf } from "../../channels/registry.ts";
import type { Config } from "../config/schema.ts";
import { oncePer } from "../config/setting.ts";

interface Link {
  name: string;
  /** The name's place in `session.identityLinks`. */
  order: number;
}

interface Links {
  names: Set<string>;
  /** By `<channel>:<id>`. Kept apart from bare IDs, so that the ID `telegram:55` on another channel does not match. */
  qualified: Map<string, Link>;
  bare: Map<string, Link>;
}

export function foldId(id: string): string {
  return id.trim().toLowerCase();
}

function channelsByPrefix(config: Config): Map<string, string> {
  const channels = [...PLATFORMS.keys(), ...Object.keys(config.channels)];
  return new Map(channels.flatMap((id) => [id, ...traitsOf(id).prefixes].map((prefix) => [prefix, id] as const)));
}

const linksOf = oncePer((config: Config): Links => {
  const links: Links = { names: new Set(), qualified: new Map(), bare: new Map() };
  const channels = channelsByPrefix(config);
  for (const [order, [rawName, entries]] of Object.entries(config.session?.identityLinks ?? {}).entries()) {
    const link = { name: foldId(rawName), order };
    if (link.name === "") continue;
    links.names.add(link.name);
    for (const entry of entries.map(foldId)) {
      const [, prefix, id = ""] = /^([^:]+):\s*(.*)$/s.exec(entry) ?? [];
      const channel = prefix === undefined ? undefined : channels.get(prefix);
      if (prefix !== undefined) keepFirst(links.qualified, `${channel ?? prefix}:${id}`, link);
      if (channel === undefined) keepFirst(links.bare, entry, link);
    }
  }
  return links;
});

function keepFirst(map: Map<string, Link>, key: string, link: Link): void {
  if (!map.has(key)) map.set(key, link);
}

/** The first name in `session.identityLinks` that lists this person, in lowercase. */
export function linkedName(config: Config, channel: string, peerId: string): string | undefined {
  const { qualified, bare } = linksOf(config);
  const id = foldId(peerId);
  const here = qualified.get(`${channel}:${id}`);
  const anywhere = bare.get(id);
  return (here && anywhere && anywhere.order < here.order ? anywhere : (here ?? anywhere))?.name;
}

export function isLinkedName(config: Config, id: string): boolean {
  return linksOf(config).names.has(foldId(id));
}
