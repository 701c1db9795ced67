import type { ChannelDefinition, Destination } from "../../channels/contract.ts";
import { type ChannelRegistry, PLATFORMS } from "../../channels/registry.ts";
import type { Address } from "../../machines/message.ts";
import { Account, accountIdFor, accountIds, defaultAccountId } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { messageOf, UserError } from "../errors.ts";
import { foldId } from "./identity-links.ts";
import { WEBCHAT } from "./subject.ts";

/** A destination as a person or a model wrote it. A blank field counts as unset. */
export interface TargetRequest {
  /** A channel ID, or `last`. */
  channel?: string;
  to?: string;
  accountId?: string;
  threadId?: string;
}

/** Prefixes of the channels' own grammars. They never select a channel, though one is also a channel's ID. */
const GRAMMAR = new Set([
  "channel",
  "user",
  "room",
  "thread",
  ...[...PLATFORMS.values()].flatMap(({ targetPrefixes = [] }) => targetPrefixes),
]);

function given(text: string | undefined): string | undefined {
  return text?.trim() || undefined;
}

/** Platforms without an adapter count too, so that a target meant for one is refused and not sent elsewhere. */
function channelNamed(channels: ChannelRegistry, name: string): string | undefined {
  const ids = [...channels.all().map(({ id }) => id), ...PLATFORMS.keys(), WEBCHAT];
  return ids.includes(name) ? name : ids.find((id) => channels.traits(id).prefixes.includes(name));
}

function splitProvider(channels: ChannelRegistry, target: string | undefined): { provider?: string; rest?: string } {
  const [, prefix = "", rest = ""] = /^([^:]+):(.*)$/s.exec(target ?? "") ?? [];
  const provider = GRAMMAR.has(foldId(prefix)) ? undefined : channelNamed(channels, foldId(prefix));
  if (provider === undefined) return { rest: target };
  if (given(rest) === undefined) throw new UserError(`The target "${target}" has nothing after its prefix.`);
  return { provider, rest: rest.trim() };
}

function definitionOf(channels: ChannelRegistry, channel: string | undefined): ChannelDefinition {
  const definition = channel === undefined || channel === WEBCHAT ? undefined : channels.get(channel);
  if (definition) return definition;
  const loaded = channels.all().map(({ id }) => id);
  const fix = `Name one of these channels: ${loaded.join(", ")}.`;
  if (channel === undefined) throw new UserError(`There is no channel to send on, and no last route. ${fix}`);
  if (channel === WEBCHAT) throw new UserError(`WebChat is internal and cannot be sent to. ${fix}`);
  throw new UserError(`There is no adapter for the channel "${channel}". ${fix}`);
}

function accountOf(config: Config, channel: string, requested: string | undefined): string {
  const id = requested === undefined ? defaultAccountId(config, channel) : accountIdFor(config, channel, requested);
  const ids = accountIds(config, channel);
  if (!ids.includes(id)) throw new UserError(`${channel} has no account "${id}". Name one of: ${ids.join(", ")}.`);
  const off = new Account(config, channel, id).layers.findLast(({ settings }) => settings.enabled === false);
  if (off) throw new UserError(`The ${channel} account "${id}" is disabled. Set ${off.path}.enabled to true.`);
  return id;
}

function parse(definition: ChannelDefinition, target: string): Destination {
  try {
    return definition.parseTarget?.(target) ?? { to: target };
  } catch (error) {
    throw new UserError(messageOf(error), { cause: error });
  }
}

/** Where a send goes. What the request leaves out comes from `lastRoute`, if that is on the same channel. */
export function resolveTarget(
  config: Config,
  channels: ChannelRegistry,
  request: TargetRequest,
  lastRoute?: Address,
): Address {
  const name = foldId(given(request.channel) ?? "last");
  const explicit = name === "last" ? undefined : (channelNamed(channels, name) ?? name);
  const { provider, rest } = splitProvider(channels, given(request.to));
  if (explicit !== undefined && provider !== undefined && provider !== explicit) {
    throw new UserError(`The target "${request.to}" is on ${provider}, not ${explicit}. Change the channel or target.`);
  }

  const definition = definitionOf(channels, explicit ?? provider ?? lastRoute?.channel);
  const channel = definition.id;
  const last = lastRoute?.channel === channel ? lastRoute : undefined;
  const accountId = accountOf(config, channel, given(request.accountId) ?? last?.accountId);
  // A chat ID can mean someone else to another account.
  const destination = rest !== undefined ? parse(definition, rest) : last?.accountId === accountId ? last : undefined;
  if (!destination) throw new UserError(`There is no last route on ${channel} account "${accountId}". Give a target.`);

  const threadId = given(request.threadId) ?? destination.threadId;
  return { channel, accountId, to: destination.to, ...(threadId !== undefined && { threadId }) };
}
