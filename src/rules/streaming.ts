import type { ChannelTraits } from "../../channels/traits.ts";
import type { Address } from "../../machines/message.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import { Account } from "../config/accounts.ts";
import { agentSetting } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { textChunkLimit } from "./chunking.ts";

interface Size {
  minChars: number;
  maxChars: number;
}

export interface BlockStreaming {
  kind: "blocks";
  break: "text_end" | "message_end";
  chunk: Size & { breakPreference: "paragraph" | "newline" | "sentence" };
  coalesce: Size & { idleMs: number };
  humanDelay: { minMs: number; maxMs: number } | undefined;
}

export interface PreviewStreaming {
  kind: "preview";
  mode: "partial" | "block" | "progress";
  chunk: Size;
}

export type Streaming = { kind: "none" } | BlockStreaming | PreviewStreaming;

export interface StreamingFacts {
  visibleReplies: VisibleReplies;
  /** The adapter can edit messages, and the turn is not a broadcast's. */
  canPreview: boolean;
  /** The send policy denies the source. */
  muted?: boolean;
  /** A person has to see the reply first. */
  reviewed?: boolean;
}

const NONE: Streaming = { kind: "none" };
const NATURAL_DELAY = { minMs: 800, maxMs: 2500 };

function within(limit: number, minChars: number, maxChars: number): Size {
  return { minChars: Math.min(minChars, maxChars, limit), maxChars: Math.min(maxChars, limit) };
}

function humanDelay(config: Config, agentId: string): BlockStreaming["humanDelay"] {
  const mode = agentSetting(config, agentId, (agent) => agent.humanDelay?.mode);
  if (mode !== "custom") return mode === "natural" ? NATURAL_DELAY : undefined;
  const read = (name: "minMs" | "maxMs"): number | undefined =>
    agentSetting(config, agentId, (agent) => agent.humanDelay?.[name]);
  const maxMs = read("maxMs") ?? NATURAL_DELAY.maxMs;
  const minMs = read("minMs") ?? Math.min(NATURAL_DELAY.minMs, maxMs);
  return { minMs, maxMs: Math.max(minMs, maxMs) };
}

function blocks(config: Config, traits: ChannelTraits, agentId: string, account: Account): BlockStreaming {
  const defaults = config.agents?.defaults;
  const limit = textChunkLimit(account, traits).value;
  const { minChars = 800, maxChars = 1200, breakPreference = "paragraph" } = defaults?.blockStreamingChunk ?? {};
  const chunk = { ...within(limit, minChars, maxChars), breakPreference };
  const coalesce = (name: "minChars" | "maxChars" | "idleMs", fallback: number): number =>
    account.first(({ streaming }) => streaming?.block?.coalesce?.[name]) ??
    defaults?.blockStreamingCoalesce?.[name] ??
    fallback;
  return {
    kind: "blocks",
    break: defaults?.blockStreamingBreak ?? "text_end",
    chunk,
    coalesce: {
      ...within(limit, coalesce("minChars", traits.coalesceMinChars ?? chunk.minChars), coalesce("maxChars", limit)),
      idleMs: coalesce("idleMs", 1000),
    },
    humanDelay: humanDelay(config, agentId),
  };
}

function preview(traits: ChannelTraits, account: Account, mode: PreviewStreaming["mode"]): PreviewStreaming {
  const read = (name: keyof Size, fallback: number): number =>
    account.first(({ streaming }) => streaming?.preview?.chunk?.[name]) ?? fallback;
  const limit = textChunkLimit(account, traits).value;
  return { kind: "preview", mode, chunk: within(limit, read("minChars", 200), read("maxChars", 800)) };
}

/** How a turn's text shows before its final: as blocks, in a preview or not at all, and never both ways. */
export function streamingSettings(
  config: Config,
  traits: ChannelTraits,
  agentId: string,
  { channel, accountId }: Pick<Address, "channel" | "accountId">,
  { visibleReplies, canPreview, muted, reviewed }: StreamingFacts,
): Streaming {
  // Under `message_tool` the model's text is private.
  if (muted || reviewed || visibleReplies === "message_tool") return NONE;

  const account = new Account(config, channel, accountId);
  const mode = account.first(({ streaming }) => streaming?.mode);
  const enabled = account.first(({ streaming }) => streaming?.block?.enabled);
  const asBlocks = (): Streaming => blocks(config, traits, agentId, account);
  const asPreview = (chosen: ChannelTraits["preview"] | undefined): Streaming | undefined =>
    canPreview && chosen !== undefined && chosen !== "off" ? preview(traits, account, chosen) : undefined;

  if (traits.streamsBlocks) return mode === "off" ? NONE : asBlocks();
  if (enabled) return asBlocks();
  const blocksByDefault = enabled === undefined && config.agents?.defaults?.blockStreamingDefault === "on";
  if (blocksByDefault) return asPreview(mode) ?? asBlocks();
  return asPreview(mode ?? traits.preview) ?? NONE;
}
