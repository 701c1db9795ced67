// The package's main entry. All that it exports is public, and stays as it is.
import type { Chartroom, ChartroomOptions } from "./embed.ts";

export { ChannelError, PLATFORM, UnansweredError } from "../channels/contract.ts";
export { secret } from "../channels/fields.ts";
export { ModelError } from "./agent/models/model.ts";
export { ConfigError } from "./config/findings.ts";

export type {
  AccountContext,
  ChannelAdapter,
  ChannelDefinition,
  Link,
  SendRequest,
  WebhookHandler,
} from "../channels/contract.ts";
export type { Fate } from "../machines/fate.ts";
export type { InboundEvent, InboundMessage, TurnOrigin } from "../machines/message.ts";
export type { RichText } from "../machines/rich-text.ts";
export type { AssistantMessage, ModelMessage } from "../machines/transcript.ts";
export type { JobView as Job } from "../visualizations/console/job-protocol.ts";
export type {
  ApprovalView as Approval,
  DraftView as Draft,
  TakeoverView as Takeover,
} from "../visualizations/console/task-protocol.ts";
export type { Hooks, Refusal, SendFacts, ToolFacts, TurnFacts } from "./agent/hooks/contract.ts";
export type { Model, ModelRequest } from "./agent/models/model.ts";
export type { ConversationOwner, Runtime } from "./agent/runtime.ts";
export type { ToolContext, ToolOutput } from "./agent/tools/tool.ts";
export type { Clock } from "./clock.ts";
export type { Chartroom, ChartroomOptions, SendOptions } from "./embed.ts";
export type { ChartroomEvents, SentReply } from "./library/listeners.ts";
export type { SessionInfo } from "./library/sessions.ts";
export type { Status } from "./library/status.ts";
export type { TranscriptLine } from "./library/transcript.ts";
export type { StartedTurn, TurnOptions, TurnResult } from "./library/turns.ts";
export type { Failure } from "./operator/failures.ts";
export type { JobOptions } from "./operator/jobs/request.ts";
export type { SendResult } from "./operator/send.ts";
export type { Explanation } from "./operator/why.ts";
export type { Plugin, PluginTool } from "./plugins.ts";

/**
 * Starts a gateway. It resolves once unfinished work is taken up, while the channels may still be connecting, and
 * rejects with a `ConfigError` if the config or a plugin is not valid.
 */
export async function createGateway(options: ChartroomOptions = {}): Promise<Chartroom> {
  // A plugin that imports only an error class loads none of the gateway.
  const { embed } = await import("./embed.ts");
  return embed(options);
}
