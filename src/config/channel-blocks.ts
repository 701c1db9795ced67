import { z } from "zod";
import type { ChannelDefinition } from "../../channels/contract.ts";
import { platformId } from "../../channels/fields.ts";
import { type ChannelRegistry, PLATFORMS } from "../../channels/registry.ts";
import { sharedSettingsOf } from "../../channels/room-layout.ts";
import { channelDefaults } from "../../channels/shared-settings.ts";
import { assignCredentials } from "./credentials.ts";
import { Findings } from "./findings.ts";
import { normaliseAccountId } from "./ids.ts";
import { type Block, blockOf, isBlock, type KeyPath } from "./key-path.ts";
import { nearMiss } from "./near-miss.ts";
import { normaliseKeys } from "./normalise.ts";
import { Reader } from "./reader.ts";
import { isLenient } from "./schema-shapes.ts";
import type { AccountConfig, ChannelConfig, Config } from "./schema.ts";
import { own } from "./setting.ts";

const NOT_CHANNELS = new Set(["modelByChannel", "webchat", "__proto__"]);

const ROOT_KEYS = {
  defaultAccount: platformId.transform(normaliseAccountId).optional(),
  accounts: z.object({}).optional(),
};

/**
 * The shared keys come out parsed. The platform's are checked but stay as written, because the adapter parses them
 * once an account is laid over its channel, and a default filled in here would hide the channel's value. A platform
 * may also declare a shared key, to allow less of it.
 */
function readSettings<T extends object>(
  reader: Reader,
  shared: z.ZodType<T> & { shape: z.ZodRawShape },
  definition: ChannelDefinition | undefined,
  value: unknown,
  path: KeyPath,
): (Block & T) | undefined {
  const platform = z.object(definition?.settings.shape ?? {}).partial();
  const resolved = reader.resolve(z.object({ ...shared.shape, ...platform.shape }), value, path);
  if (isBlock(resolved)) reader.checkResolved(platform, resolved, path);
  // A plugin may have had a key of its own under the name before the gateway came to read it.
  const isPlugins = (key: string): boolean =>
    key in platform.shape && (key === "denyFrom" || isLenient(shared.shape[key] ?? platform));
  const ours = isBlock(resolved) ? Object.entries(resolved).filter(([key]) => !isPlugins(key)) : undefined;
  const settings = reader.check<z.ZodType<T>>(shared, ours ? Object.fromEntries(ours) : resolved, path);
  return settings && { ...blockOf(resolved), ...settings };
}

function readBlock(reader: Reader, id: string, value: unknown, definition?: ChannelDefinition): ChannelConfig {
  const path = ["channels", id];
  const { accounts: written } = blockOf(value);
  const rootOnly = isBlock(written) ? { ...blockOf(value), accounts: undefined } : value;
  const shared = sharedSettingsOf(PLATFORMS.get(id)?.rooms);
  const root: ChannelConfig = readSettings(reader, shared.extend(ROOT_KEYS), definition, rootOnly, path) ?? {};
  if (!isBlock(written)) return root;

  const accounts = Object.entries(written).map(([name, account]): [string, AccountConfig] => [
    name,
    readSettings(reader, shared, definition, account, [...path, "accounts", name]) ?? {},
  ]);
  const byId = normaliseKeys(accounts, normaliseAccountId, [...path, "accounts"], reader.findings);
  const block = { ...root, accounts: Object.fromEntries(byId) };
  return definition ? assignCredentials(block, definition, reader.env) : block;
}

/** The channel that an unknown name under `channels` may be a slip for. */
export function channelMeant(id: string, channels: ChannelRegistry): string | undefined {
  const known = [...channels.all().map((definition) => definition.id), ...PLATFORMS.keys(), "defaults"];
  return known.includes(id) ? undefined : nearMiss(id, known);
}

/** What to tell someone who typed it, if there is no such channel. */
export function unknownChannel(config: Config, channels: ChannelRegistry, id: string): string | undefined {
  if (channels.get(id) || own(config.channels, id)) return undefined;
  const meant = channelMeant(id, channels);
  const all = channels.all().map((definition) => definition.id);
  return `There is no channel "${id}". ${meant ? `Did you mean ${meant}?` : `The channels are ${all.join(", ")}.`}`;
}

/** The shared keys still explain routes. The platform's own cannot be told from mistakes, and are left out. */
function readWithoutAdapter(reader: Reader, id: string, value: unknown, channels: ChannelRegistry): ChannelConfig {
  const aside = new Findings();
  const block = readBlock(new Reader(reader.env, aside), id, value);
  // A plugin's channel may give the shared names values of its own.
  if (PLATFORMS.has(id)) reader.findings.problems.push(...aside.problems);
  const meant = channelMeant(id, channels);
  if (blockOf(value).enabled !== false) {
    const hint = meant ? ` (did you mean ${meant}?)` : "";
    const nearest = meant
      ? "Correct the name."
      : "Use a built-in channel or WebChat, or add a Chartroom plugin for this one. Otherwise remove the block.";
    reader.findings.lose(
      ["channels", id],
      `there is no adapter for this channel, so it will not connect${hint}`,
      nearest,
    );
  }
  return block;
}

export function readChannels(
  reader: Reader,
  value: unknown,
  registry: ChannelRegistry,
): Pick<Config, "channels" | "channelDefaults"> {
  const { defaults = {}, ...blocks } = blockOf(value);
  const forAll = reader.read(channelDefaults, defaults, ["channels", "defaults"]) ?? {};
  const channels = Object.entries(blocks).flatMap(([id, block]): [string, ChannelConfig][] => {
    if (NOT_CHANNELS.has(id)) {
      reader.findings.ignored.push({ path: ["channels", id], value: block });
      return [];
    }
    const definition = registry.get(id);
    if (!definition) return [[id, readWithoutAdapter(reader, id, block, registry)]];
    return [[id, readBlock(reader, id, block, definition)]];
  });
  return { channels: Object.fromEntries(channels), channelDefaults: forAll };
}
