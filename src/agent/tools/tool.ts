import type { Sender, TurnOrigin } from "../../../machines/message.ts";
import type { Json, Media, ToolResult } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { ToolFacts, ToolOrigin } from "../../config/tool-rules.ts";
import type { StepPayload } from "../../decisions/scope.ts";

/** What the model is told about a tool. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  inputSchema: Record<string, unknown>;
}

/** The gateway always gives `origin` and `idempotencyKey`. They are optional for a test that makes its own context. */
export interface ToolContext {
  agentId: string;
  sessionKey: string;
  /** The key that policy should judge the turn by. For an external DM it is never the main session's. */
  policyKey: string;
  origin?: TurnOrigin;
  /** Who wrote the newest message that the run has taken. Unset if nobody did. */
  sender?: Sender & { channel: string; accountId: string };
  /** The provider's ID of the call. Other calls may have the same one. */
  callId: string;
  /** No other call has it, and it is the same if a crash makes this one repeat. */
  idempotencyKey?: string;
  signal: AbortSignal;
}

export interface ToolOutput extends ToolResult {
  /** Files for the person rather than the model, such as generated audio. */
  media?: Media[];
  /** Output that is posted as the gateway's own, even under `message_tool`, such as news that a job is done. */
  announcement?: { text?: string; media?: Media[] };
}

export interface Tool extends ToolSpec {
  /** Where it comes from, which tool profiles go by. */
  origin: ToolOrigin;
  /**
   * `readOnly` calls may run side by side. After a crash, `readOnly` and `idempotent` calls are made again,
   * while the model is told that the outcome of any other is unknown.
   */
  effect: "readOnly" | "idempotent" | "unknown";
  /** A thrown error reaches the model as a failed result. */
  execute(args: Record<string, Json>, context: ToolContext): Promise<ToolOutput>;
}

export interface TurnToolOutput extends ToolOutput {
  /** The digest of what the call sent to the turn's source. */
  sourceReply?: string;
  /** What the call would have sent, had its chat not needed a review. */
  held?: StepPayload["held"];
  /** Why a person is to take the chat over. */
  handoffReason?: string;
}

export interface OfferedTool extends Tool {
  /** What is wrong with the arguments, if that can be told without running the tool. */
  check?(args: Record<string, Json>): string | undefined;
  /** The call does no more than a reply does, so `askUnlessReadOnly` lets it pass. */
  staysInChat?(args: Record<string, Json>): boolean;
  listed?: ToolFacts["listed"];
  /** Whether it has anything to work on. If not, it takes no room in the request. */
  isOfUse?(window: readonly StoredEntry[]): boolean;
  /** The config key of its MCP server by which it needs approval. */
  askedBy?: string;
  execute(args: Record<string, Json>, context: ToolContext): Promise<TurnToolOutput>;
}
