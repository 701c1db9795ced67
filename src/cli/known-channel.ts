import { channelMeant } from "../config/channel-blocks.ts";
import { own } from "../config/setting.ts";
import { UsageError } from "../errors.ts";
import type { Installation } from "../installation.ts";
import { WEBCHAT } from "../routing/subject.ts";

/** A misspelt channel would get an answer that looks right: the default agent, or nobody waiting. */
export function checkChannel({ config, registry }: Installation, channel: string): void {
  if (channel === WEBCHAT || registry.get(channel) || own(config.channels, channel)) return;
  const meant = channelMeant(channel, registry);
  const all = registry.all().map(({ id }) => id);
  const advice = meant ? `Did you mean ${meant}?` : `The channels are ${all.join(", ")}.`;
  throw new UsageError(`There is no channel "${channel}". ${advice}`);
}
