import { PLATFORMS } from "../../channels/registry.ts";
import type { Reason } from "../../machines/fate.ts";
import type { InboundMessage } from "../../machines/message.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import { Account, accountIds } from "../config/accounts.ts";
import { agentIds, defaultAgentId } from "../config/agents.ts";
import { roomEntries } from "../config/room-entries.ts";
import type { Config } from "../config/schema.ts";
import { type Candidate, firstSet, type Setting } from "../config/setting.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { MESSAGE_TOOL, type ToolDecision, toolFilter } from "./tool-policy.ts";

export interface ReplyFacts {
  /** Tool policy lets this turn use the message tool. */
  hasMessageTool: boolean;
  roomEvent?: boolean;
  /** What the agent's runtime prefers in direct chats. */
  runtimeDefault?: VisibleReplies;
}

export interface VisibleRepliesDecision extends Reason {
  mode: VisibleReplies;
}

function configured(config: Config, inRoom: boolean, fallback: VisibleReplies): Setting<VisibleReplies> {
  const general: Candidate<VisibleReplies> = ["messages.visibleReplies", config.messages?.visibleReplies];
  if (!inRoom) return firstSet([general], fallback);
  const forRooms = config.messages?.groupChat?.visibleReplies;
  return firstSet([["messages.groupChat.visibleReplies", forRooms], general], "automatic");
}

/** Whether a turn's final is posted, or only what it sends with the message tool. */
export function visibleReplies(
  config: Config,
  { channel, peer }: Pick<InboundMessage, "channel" | "peer">,
  { hasMessageTool, roomEvent, runtimeDefault = "automatic" }: ReplyFacts,
): VisibleRepliesDecision {
  if (roomEvent) return { mode: "message_tool", reason: "a room event speaks only through the message tool" };
  const { value, key } = configured(config, peer.kind !== "direct", channel === WEBCHAT ? "automatic" : runtimeDefault);
  if (value === "automatic") return { mode: value, reason: "finals are posted automatically", key };
  return hasMessageTool
    ? { mode: value, reason: "only what the message tool sends is posted", key }
    : { mode: "automatic", reason: "tool policy forbids the message tool, so finals are posted automatically", key };
}

function inListedRooms(config: Config): ToolDecision[] {
  return Object.keys(config.channels).flatMap((channel) =>
    accountIds(config, channel).flatMap((accountId) =>
      roomEntries(channel, new Account(config, channel, accountId).merged()).map(({ ids }) => {
        const [guildId, id = "*", threadId] =
          PLATFORMS.get(channel)?.rooms?.levels[0].of === "guild" ? ids : [undefined, ...ids];
        const peer = { kind: "group", id } as const;
        const anyMember = { channel, accountId, guildId, peer, threadId, sender: { id: "*" } };
        return toolFilter(config, defaultAgentId(config), anyMember).allows(MESSAGE_TOOL);
      }),
    ),
  );
}

/** Warns where `message_tool` is asked for while an agent's or a room's tool policy forbids that tool. */
export function visibleRepliesWarnings(config: Config): string[] {
  const inRooms = configured(config, true, "automatic");
  const asked = [inRooms, configured(config, false, "automatic")].find(({ value }) => value === "message_tool");
  if (!asked) return [];
  const decisions = [
    ...agentIds(config).map((agentId) => toolFilter(config, agentId).allows(MESSAGE_TOOL)),
    ...(asked === inRooms ? inListedRooms(config) : []),
  ];
  const culprits = new Set(decisions.filter(({ allowed }) => !allowed).map(({ key }) => key));
  return [...culprits].map(
    (key) => `${asked.key} is "message_tool", but ${key} forbids that tool, so finals are posted automatically there.`,
  );
}
