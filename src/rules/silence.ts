import type { Reason } from "../../machines/fate.ts";
import type { PeerKind } from "../../machines/message.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { own } from "../config/setting.ts";

/** A bare `NO_REPLY` is never delivered, whatever this says. */
export interface Silence extends Reason {
  /** The prompt tells the model about `NO_REPLY`. */
  tokenGuidance: boolean;
  /** An empty final is a choice to say nothing, and not a missing answer. */
  emptyIsSilence: boolean;
}

/** How a turn may choose to say nothing. An `internal` turn is one that no person's message started. */
export function silenceSettings(
  config: Config,
  channel: string,
  kind: PeerKind | "internal",
  mode: VisibleReplies,
): Silence {
  if (mode === "message_tool") {
    return { tokenGuidance: false, emptyIsSilence: true, reason: "not calling the message tool is silence" };
  }
  if (kind === "direct")
    return { tokenGuidance: false, emptyIsSilence: false, reason: "a direct chat is owed an answer" };

  const field = kind === "internal" ? "internal" : "group";
  const onSurface = own(config.surfaces, channel)?.silentReply?.[field];
  const key = `${onSurface ? `surfaces.${channel}` : "agents.defaults"}.silentReply.${field}`;
  const allowed = (onSurface ?? config.agents?.defaults?.silentReply?.[field]) !== "disallow";
  const reason = `silence is ${allowed ? "allowed" : "not allowed"} here`;
  return { tokenGuidance: allowed, emptyIsSilence: allowed, reason, key };
}
