import type { ChannelTraits } from "../../channels/traits.ts";
import type { Directives, QueueSettings, ReasoningLevel, VerboseLevel } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { restrictionsOn, withoutExcess } from "./guests.ts";
import { reasoningLevel, verboseLevel } from "./levels.ts";
import { queueSettings } from "./queue.ts";

export interface DirectedSettings {
  queue: QueueSettings;
  reasoning: ReasoningLevel;
  verbose: VerboseLevel;
}

export interface Directed {
  agentId: string;
  channel: string;
  traits: ChannelTraits;
  isGuest: boolean;
}

/** The config's settings, with a session's directives and a message's laid over them as far as its sender may have them. */
export function directedSettings(
  config: Config,
  { agentId, channel, traits, isGuest }: Directed,
  session: Directives = {},
  inline: Directives = {},
): DirectedSettings {
  const resolve = (stored: Directives, own: Directives): DirectedSettings => ({
    queue: queueSettings(config, channel, traits, stored, own),
    reasoning: reasoningLevel(config, agentId, stored, own),
    verbose: verboseLevel(stored, own),
  });
  const allowed = (given: Directives): Directives =>
    withoutExcess(restrictionsOn(config, isGuest), given, () => resolve({}, {}));
  return resolve(allowed(session), allowed(inline));
}
