import { BUILT_IN_CHANNELS } from "./built-in.ts";
import type { ChannelDefinition } from "./contract.ts";
import type { Platform } from "./platform.ts";
import { type ChannelTraits, DEFAULT_TRAITS } from "./traits.ts";

/** The built-in platforms by ID, whether or not a registry has their adapters. */
export const PLATFORMS: ReadonlyMap<string, Platform> = new Map(
  BUILT_IN_CHANNELS.map(({ id, platform }) => [id, platform]),
);

/** The traits of a channel: the defaults, then what is known of the platform, then the definition's own. */
export function traitsOf(channel: string, own?: Partial<ChannelTraits>): ChannelTraits {
  return { ...DEFAULT_TRAITS, ...PLATFORMS.get(channel)?.traits, ...own };
}

/** The channels that this gateway has an adapter for. */
export class ChannelRegistry {
  readonly #definitions: Map<string, ChannelDefinition>;
  readonly #traits = new Map<string, ChannelTraits>();

  /** A later definition replaces an earlier one with the same ID. */
  constructor(definitions: readonly ChannelDefinition[]) {
    this.#definitions = new Map(definitions.map((definition) => [definition.id, definition]));
  }

  all(): ChannelDefinition[] {
    return [...this.#definitions.values()];
  }

  get(channel: string): ChannelDefinition | undefined {
    return this.#definitions.get(channel);
  }

  /** Works without an adapter too, so that routes can be explained for any platform. */
  traits(channel: string): ChannelTraits {
    const traits = this.#traits.get(channel) ?? traitsOf(channel, this.get(channel)?.traits);
    this.#traits.set(channel, traits);
    return traits;
  }
}
