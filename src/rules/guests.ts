import type { ChannelTraits } from "../../channels/traits.ts";
import type { InboundMessage, Incoming } from "../../machines/message.ts";
import type { Directives, QueueSettings, ReasoningLevel } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { checkAccess, isWebChat } from "./access/check-access.ts";

// What holds for a sender whom only a wildcard or an open policy admits.

/** The restrictions on one sender that the config has not opened. */
export interface Restrictions {
  /** They see no model's name, cost, tool call or cause of a failure, and no more reasoning than is configured. */
  hidesDetails: boolean;
  /** The configured queue is the most that they can have. */
  holdsLimits: boolean;
}

export function restrictionsOn({ guests }: Config, isGuest: boolean): Restrictions {
  return { hidesDetails: isGuest && !guests?.showDetails, holdsLimits: isGuest && !guests?.raiseLimits };
}

export const maySetReminders = ({ guests }: Config, isGuest: boolean): boolean => !isGuest || guests?.cron === true;

/** Where the files that a turn sends may come from, besides its conversation. Folders are relative to the workspace. */
export function sendableBy({ guests }: Config, isGuest: boolean): { folders: string[]; urls: boolean } {
  const { sendFrom = ["public"], sendUrls = false } = guests ?? {};
  return isGuest ? { folders: sendFrom, urls: sendUrls } : { folders: [".", ...(guests?.sendFrom ?? [])], urls: true };
}

export type Place = Pick<Incoming, "channel" | "accountId" | "peer" | "threadId" | "guildId" | "formerly">;

/** Whether someone whom no list names could write there, and so may read what the bot says there. */
export function isOpenToGuests(config: Config, traits: ChannelTraits, place: Place): boolean {
  // Whoever is in a Discord server has the role with its ID.
  const stranger: InboundMessage = { ...place, sender: { id: "", roles: place.guildId ? [place.guildId] : [] } };
  const { outcome, asMember } = checkAccess(config, traits, stranger, { paired: false });
  return outcome === "admit" && !asMember && !isWebChat(stranger);
}

/** What the config gives everyone. */
export interface Configured {
  queue: QueueSettings;
  reasoning: ReasoningLevel;
}

/** The key that would allow it, if the directives ask for more than a sender may have. */
export function keyToExceed(
  { hidesDetails, holdsLimits }: Restrictions,
  { queue, reasoning = "off", verbose = "off" }: Directives,
  configured: Configured,
): "guests.showDetails" | "guests.raiseLimits" | undefined {
  const showsMore = verbose !== "off" || (reasoning !== "off" && reasoning !== configured.reasoning);
  if (hidesDetails && showsMore) return "guests.showDetails";
  const isAbove = (limit: "cap" | "debounceMs"): boolean => (queue?.[limit] ?? 0) > configured.queue[limit];
  return holdsLimits && (isAbove("cap") || isAbove("debounceMs")) ? "guests.raiseLimits" : undefined;
}

/** The directives without what exceeds. Another sender may have stored it, or this one before they were a guest. */
export function withoutExcess<T extends Directives>(
  restrictions: Restrictions,
  given: T,
  configured: () => Configured,
): T {
  if (!given.queue && !given.reasoning && !given.verbose) return given;
  const most = configured();
  const fits = (part: Directives): boolean => keyToExceed(restrictions, part, most) === undefined;
  const { queue: { cap, debounceMs, ...others } = {}, reasoning, verbose } = given;
  const queue = {
    ...others,
    ...(cap !== undefined && fits({ queue: { cap } }) && { cap }),
    ...(debounceMs !== undefined && fits({ queue: { debounceMs } }) && { debounceMs }),
  };
  return {
    ...given,
    queue,
    reasoning: fits({ reasoning }) ? reasoning : undefined,
    verbose: fits({ verbose }) ? verbose : undefined,
  };
}
