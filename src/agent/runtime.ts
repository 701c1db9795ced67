import type { InboundMessage } from "../../machines/message.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import type { Model } from "./models/model.ts";

/** Where an agent's models come from. */
export interface Runtime {
  /** The agent's model, then its fallbacks. Never empty. */
  candidates(agentId: string): Model[];
  /** The model that `/model` or `compaction.model` names. Without this, only the candidates are used. */
  resolve?(ref: string): Model;
  /** What this runtime prefers in direct chats when the config does not say. */
  defaultVisibleReplies?: VisibleReplies;
}

/** A plugin that answers some conversations itself, in place of the model. */
export interface ConversationOwner {
  /** Stored with each turn that it claims, so keep it the same across restarts. */
  id: string;
  /** Asked as a request is stored, after access and mention gating. It must not wait for anything. */
  claims(message: InboundMessage): boolean;
  /** What it returns is the visible response, whatever the visible-reply mode. After a crash it is called again. */
  reply(turn: { message: InboundMessage; text: string; signal: AbortSignal }): string | Promise<string>;
}
