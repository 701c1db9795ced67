import type { ChannelDefinition } from "./contract.ts";
import { type ChannelTraits, traitsOf } from "./traits.ts";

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
