import { z } from "zod";
import {
  ackReactionScope,
  blockChunk,
  blockCoalesce,
  count,
  lenient,
  longWait,
  nativeCommands,
  platformId,
  positive,
  secret,
  toolPolicy,
  toolsBySender,
} from "../../channels/fields.ts";
import type { ChannelDefaults, SharedSettings } from "../../channels/shared-settings.ts";
import {
  DROP_POLICIES,
  QUEUE_MODES,
  REASONING_LEVELS,
  THINKING_LEVELS,
  type ThinkingLevel,
} from "../../machines/settings.ts";
import { guestsSchema } from "./guests-schema.ts";
import { mediaSchema } from "./media-schema.ts";
import { messageToolSchema } from "./message-tool-schema.ts";
import { retentionSchema } from "./retention-schema.ts";
import { cronSchema, defaultHeartbeatSchema, heartbeatSchema } from "./schedule-schema.ts";
import { secretsSchema } from "./secrets/schema.ts";
import { timeZone } from "./times.ts";
import { turnWebhookSchema } from "./turn-webhook-schema.ts";
import { promptFileKeys, type WithheldTool } from "./workspace-schema.ts";

// No key has a default here: most take part in a precedence chain, where "unset" has to be visible.

const strings = z.array(z.string());
const byName = <T extends z.ZodType>(value: T): z.ZodRecord<z.ZodString, T> => z.record(z.string(), value);

const visibleReplies = z.enum(["automatic", "message_tool"]);
const allowOrDeny = z.enum(["allow", "deny"]);
const dmScope = z.enum(["main", "per-peer", "per-channel-peer", "per-account-channel-peer"]);
const groupScope = z.enum(["per-group", "main"]);
const peerKind = z.enum(["direct", "dm", "group", "channel"]).transform((kind) => (kind === "dm" ? "direct" : kind));
const silence = z.enum(["allow", "disallow"]);
const silentReply = z.object({ group: silence, internal: silence }).partial();

const groupChat = z
  .object({ mentionPatterns: strings, unmentionedInbound: z.enum(["user_request", "room_event"]) })
  .partial();

const modelChoice = z.union([z.string(), z.object({ primary: z.string(), fallbacks: strings }).partial()], {
  error: 'expected "provider/model" or {primary, fallbacks}',
});

/** A header or a variable of a child process, where people write `8080` or `true` without quotes. */
const secretText = z.union([secret, z.number().transform(String), z.boolean().transform(String)], {
  error: "expected a string",
});

const OTHER_WORDS: Record<ThinkingLevel, string[]> = {
  off: ["none", "disabled"],
  minimal: ["min", "think"],
  low: ["on", "enable", "enabled", "thinkhard"],
  medium: ["mid", "med", "harder", "thinkharder"],
  adaptive: ["auto"],
  high: ["highest", "ultrathink", "thinkhardest"],
  xhigh: ["extrahigh"],
  max: ["ultra"],
};

/** The level that a word stands for, in any of OpenClaw's spellings. */
export function thinkingLevelNamed(value: unknown): ThinkingLevel | undefined {
  if (value === false) return "off";
  if (typeof value !== "string") return undefined;
  const word = value.toLowerCase().replace(/(?<=[a-z])[ _-](?=[a-z])/g, "");
  return THINKING_LEVELS.find((level) => level === word || OTHER_WORDS[level].includes(word));
}

const requestParams = z.object({ cacheRetention: lenient(z.enum(["none", "short", "long"])) }).partial();
// `thinking` is a level, but OpenClaw's files may hold a provider's own block there, and must still load.
const thinking = z.unknown().refine(thinkingLevelNamed, `expected one of ${THINKING_LEVELS.join(", ")}`);
const modelParams = requestParams.extend({ thinking: lenient(thinking) }).partial();
const modelSettings = z.object({ alias: lenient(z.string()), params: lenient(modelParams) }).partial();

const agentBehaviour = z.object({
  workspace: z.string(),
  ...promptFileKeys,
  model: modelChoice,
  params: lenient(requestParams),
  modelPolicy: z.object({ allow: strings }).partial(),
  thinkingDefault: lenient(z.enum(THINKING_LEVELS)),
  reasoningDefault: z.enum(REASONING_LEVELS),
  reviewReplies: z.boolean(),
  typingMode: z.enum(["never", "instant", "thinking", "message"]),
  humanDelay: z.object({ mode: z.enum(["off", "natural", "custom"]), minMs: count, maxMs: count }).partial(),
});

const agentTools = toolPolicy.extend({
  toolsBySender: toolsBySender.optional(),
  message: messageToolSchema.optional(),
});

const agent = agentBehaviour
  .extend({
    name: z.string(),
    default: z.boolean(),
    identity: z.object({ name: z.string(), emoji: z.string() }).partial(),
    groupChat,
    tools: agentTools,
    heartbeat: lenient(heartbeatSchema),
  })
  .partial();

const agentDefaults = agentBehaviour
  .extend({
    models: lenient(byName(lenient(modelSettings.nullable()))),
    userTimezone: lenient(timeZone),
    maxConcurrent: positive,
    maxSteps: positive,
    timeoutSeconds: z.number().min(0),
    outageWaitSeconds: z.number().min(0),
    typingIntervalSeconds: z.number().positive(),
    silentReply,
    heartbeat: lenient(defaultHeartbeatSchema),
    blockStreamingDefault: z.enum(["on", "off"]),
    blockStreamingBreak: z.enum(["text_end", "message_end"]),
    blockStreamingChunk: blockChunk,
    blockStreamingCoalesce: blockCoalesce,
    compaction: z
      .object({
        enabled: z.boolean(),
        keepRecentTokens: count,
        timeoutSeconds: z.number().positive(),
        model: z.string(),
        notifyUser: z.boolean(),
      })
      .partial(),
  })
  .partial();

const binding = z.object({
  agentId: platformId,
  match: z.object({
    channel: z.string(),
    accountId: platformId.optional(),
    peer: z.object({ kind: peerKind, id: platformId }).optional(),
    guildId: platformId.optional(),
    teamId: platformId.optional(),
    roles: z.array(platformId).optional(),
  }),
  session: z.object({ dmScope, groupScope }).partial().optional(),
});

const reset = z
  .object({
    mode: z.enum(["none", "daily", "idle"]),
    atHour: z.int().min(0).max(23),
    idleMinutes: z.number().positive(),
  })
  .partial();

const sendRule = z.object({
  action: allowOrDeny,
  match: z
    .object({ channel: z.string(), chatType: peerKind, keyPrefix: z.string(), rawKeyPrefix: z.string() })
    .partial()
    .optional(),
});

const session = z
  .object({
    mainKey: z.string(),
    store: z.string(),
    dmScope,
    groupScope,
    identityLinks: byName(z.array(platformId)),
    sendPolicy: z.object({ rules: z.array(sendRule), default: allowOrDeny }).partial(),
    reset,
    resetByType: z.object({ direct: reset, group: reset, thread: reset }).partial(),
    resetByChannel: byName(reset),
  })
  .partial();

const messages = z
  .object({
    responsePrefix: z.string(),
    ackReaction: lenient(z.string()),
    ackReactionScope,
    removeAckAfterReply: lenient(z.boolean()),
    visibleReplies,
    groupChat: groupChat.extend({ visibleReplies, historyLimit: count }).partial(),
    inbound: z.object({ debounceMs: count, byChannel: byName(count), maxPerMinute: count }).partial(),
    queue: z
      .object({
        mode: z.enum(QUEUE_MODES),
        byChannel: byName(z.enum(QUEUE_MODES)),
        debounceMsByChannel: byName(count),
        cap: z.int(),
        drop: z.enum(DROP_POLICIES),
      })
      .partial(),
  })
  .partial();

export const MODEL_APIS = [
  "openai-completions",
  "openai-responses",
  "anthropic-messages",
  "google-generative-ai",
  "ollama",
] as const;

/** OpenClaw supports more APIs. Naming one disables only that provider. */
const modelApi = z.union([z.enum(MODEL_APIS), z.string()], { error: `expected one of ${MODEL_APIS.join(", ")}` });

const model = z.object({
  id: z.string(),
  api: modelApi.optional(),
  baseUrl: z.string().optional(),
  name: z.string().optional(),
  reasoning: z.boolean().optional(),
  input: strings.optional(),
  contextWindow: positive.optional(),
  contextTokens: positive.optional(),
  maxTokens: positive.optional(),
  cost: z
    .object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() })
    .partial()
    .optional(),
  params: lenient(z.object({ num_ctx: positive }).partial()).optional(),
  compat: lenient(
    z
      .object({
        supportsTools: z.boolean(),
        supportsReasoningEffort: z.boolean(),
        supportsUsageInStreaming: z.boolean(),
        maxTokensField: z.enum(["max_tokens", "max_completion_tokens"]),
        thinkingFormat: z.string(),
      })
      .partial(),
  ).optional(),
});

const provider = z
  .object({
    baseUrl: z.string(),
    apiKey: secret,
    api: modelApi,
    headers: byName(secret),
    authHeader: z.boolean(),
    timeoutSeconds: z.number().positive(),
    maxTokens: positive,
    models: z.array(model),
  })
  .partial();

const mcpServer = z
  .object({
    enabled: z.boolean(),
    command: z.string(),
    args: strings,
    env: byName(secretText),
    cwd: z.string(),
    url: z.string(),
    transport: z.enum(["stdio", "streamable-http", "sse"]),
    headers: byName(secretText),
    connectionTimeoutMs: positive,
    requestTimeoutMs: positive,
    toolFilter: z.object({ include: strings, exclude: strings }).partial(),
    codex: z.object({ defaultToolsApprovalMode: z.enum(["auto", "prompt", "approve"]) }).partial(),
  })
  .partial();

const personOnChannel = platformId.refine((id) => /^[^:]+:./.test(id), 'expected "<channel>:<id>"');

const approvalTarget = z.object({
  channel: z.string(),
  to: platformId,
  accountId: platformId.optional(),
  threadId: platformId.optional(),
});

const approvals = z
  .object({
    approvers: z.array(personOnChannel),
    targets: z.array(approvalTarget),
    timeoutSeconds: longWait.positive(),
  })
  .partial();

const dollars = z.number({ error: "expected US dollars as a number, such as 2.5" }).positive();
const budget = z.object({ tokensPerDay: positive, costPerDay: dollars, costPerMonth: dollars }).partial();
const budgets = z.object({ sender: budget, agent: budget, total: budget, exempt: z.array(personOnChannel) }).partial();

const gateway = z
  .object({
    port: z.int().min(0).max(65535),
    bind: z.enum(["loopback", "lan", "custom", "auto", "tailnet"]),
    customBindHost: z.string(),
    reload: z.object({ mode: z.enum(["hybrid", "off"]) }).partial(),
    controlUi: z.object({ allowedOrigins: strings }).partial(),
    auth: z.object({ mode: z.enum(["token", "password", "none"]), token: secret, password: secret }).partial(),
  })
  .partial();

const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http or https URL" });
const nodeUrls = z.array(httpUrl).min(1);

const cluster = z.object({
  ingress: nodeUrls,
  admin: nodeUrls,
  advertise: httpUrl,
  identityKeys: z.array(z.string().regex(/^publickeyv1_\w+$/, "expected a key that begins with publickeyv1_")).min(1),
  host: z.string().optional(),
  port: z.int().min(1).max(65535).optional(),
  token: secret.optional(),
  partitions: z.int().min(1).max(4096).optional(),
  name: z
    .string()
    .regex(/^[A-Za-z][A-Za-z\d]*$/, "expected letters and digits")
    .optional(),
});

const pluginModule = z.union([z.string(), z.object({ module: z.string(), options: byName(z.unknown()).optional() })], {
  error: "expected a path or a package name, or {module, options}",
});

const agentIds = z.array(platformId);
const broadcastGroup = z.union(
  [agentIds, z.object({ agents: agentIds.max(16), mentionGating: z.boolean().optional() })],
  { error: "expected an array of agent IDs, or {agents, mentionGating}" },
);

export const broadcastSchema = z
  .object({ strategy: z.enum(["parallel", "sequential"]).optional() })
  .catchall(broadcastGroup);

/** Everything but `broadcast`, and `channels`, whose keys depend on the adapters that are present. */
export const coreSchema = z
  .object({
    $schema: z.string(),
    env: z.object({ vars: byName(z.string()) }).partial(),
    secrets: secretsSchema,
    gateway,
    cluster,
    logging: z.object({ level: z.enum(["silent", "fatal", "error", "warn", "info", "debug", "trace"]) }).partial(),
    agents: z.object({ defaults: agentDefaults, entries: byName(agent) }).partial(),
    bindings: z.array(binding),
    session,
    messages,
    delivery: z.object({ onUncertain: z.enum(["resend", "skip"]) }).partial(),
    retention: retentionSchema,
    surfaces: byName(z.object({ silentReply }).partial()),
    accessGroups: byName(z.object({ type: z.string(), members: byName(z.array(platformId)).optional() })),
    commands: z
      .object({
        allowFrom: byName(z.array(platformId)),
        ownerAllowFrom: z.array(platformId),
        native: nativeCommands,
        basics: z.boolean(),
      })
      .partial(),
    models: z.object({ mode: z.enum(["merge", "replace"]), providers: byName(provider) }).partial(),
    tools: agentTools.extend({ media: mediaSchema.optional() }),
    guests: guestsSchema,
    approvals,
    budgets,
    cron: lenient(cronSchema),
    hooks: turnWebhookSchema,
    takeover: z.object({ lapseSeconds: longWait }).partial(),
    plugins: z.object({ enabled: z.boolean(), modules: z.array(pluginModule) }).partial(),
    mcp: z.object({ servers: byName(mcpServer) }).partial(),
  })
  .partial();

/** The shared keys, and beside them whatever the platform's own schema allows. */
export type AccountConfig = SharedSettings & Record<string, unknown>;
export type ChannelConfig = AccountConfig & { defaultAccount?: string; accounts?: Record<string, AccountConfig> };

export type BroadcastGroup = z.output<typeof broadcastGroup>;

/**
 * A checked config. Older spellings are migrated, agent and account IDs are normalised, and it is never mutated.
 * `channels.defaults` and `broadcast.strategy` are lifted out of the maps that they share with names.
 */
export type Config = z.output<typeof coreSchema> & {
  channels: Record<string, ChannelConfig>;
  channelDefaults: ChannelDefaults;
  broadcast: Record<string, BroadcastGroup>;
  broadcastStrategy: "parallel" | "sequential";
  /** The names of agents, and of each channel's accounts, that their IDs do not spell. Unset if there are none. */
  garbledNames?: { agents: string[]; accounts: Record<string, string[]> };
  withheldTools?: WithheldTool[];
};

export type AgentConfig = z.output<typeof agent>;
export type Binding = z.output<typeof binding>;
export type DmScope = z.output<typeof dmScope>;
export type ProviderConfig = z.output<typeof provider>;
export type McpServerConfig = z.output<typeof mcpServer>;
