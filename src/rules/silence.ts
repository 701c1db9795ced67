import type { PeerKind } from "../../machines/message.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import type { Config } from "../config/schema.ts";
import { own } from "../config/setting.ts";

/** A bare `NO_REPLY` is never delivered, whatever this says. */
export interface Silence {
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
  // Not calling the message tool is silence, while a direct chat is owed an answer.
  if (mode === "message_tool") return { tokenGuidance: false, emptyIsSilence: true };
  if (kind === "direct") return { tokenGuidance: false, emptyIsSilence: false };

  const field = kind === "internal" ? "internal" : "group";
  const onSurface = own(config.surfaces, channel)?.silentReply?.[field];
  const allowed = (onSurface ?? config.agents?.defaults?.silentReply?.[field]) !== "disallow";
  return { tokenGuidance: allowed, emptyIsSilence: allowed };
}
