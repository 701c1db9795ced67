import type { Incoming } from "../../machines/message.ts";
import type { Prompt } from "../../storage/agent/messages.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";

const SCOPES = {
  all: { direct: true, group: "all" },
  direct: { direct: true, group: "never" },
  "group-all": { direct: false, group: "always" },
  "group-mentions": { direct: false, group: "mentions" },
  off: { direct: false, group: "never" },
  none: { direct: false, group: "never" },
};

/** The emoji that a message gets when it is taken. With neither key set there is none, since it needs a permission. */
export function ackEmoji(config: Config, agentId: string, message: Incoming, prompt: Prompt): string | undefined {
  const account = new Account(config, message.channel, message.accountId);
  const written = account.first(({ ackReaction }) => ackReaction) ?? config.messages?.ackReaction;
  const scope = account.first(({ ackReactionScope }) => ackReactionScope) ?? config.messages?.ackReactionScope;
  if ((written ?? scope) === undefined || prompt.kind === "unaddressed" || prompt.origin) return undefined;

  const {
    emoji,
    direct = true,
    group = "mentions",
  } = typeof written === "object" ? written : { emoji: written, ...SCOPES[scope ?? "group-mentions"] };
  const inRoom =
    group === "all" ||
    (group === "always" && prompt.kind !== "room_event") ||
    (group === "mentions" && prompt.mentioned);
  if (!(message.peer.kind === "direct" ? direct : inRoom)) return undefined;
  return (emoji ?? agentConfig(config, agentId).identity?.emoji ?? "👀").trim() || undefined;
}
