import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason } from "../../machines/fate.ts";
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

export type Streaming = ({ kind: "none" } | BlockStreaming | PreviewStreaming) & Reason;

export interface StreamingFacts {
  visibleReplies: VisibleReplies;
  /** The adapter can edit messages, and the turn is not a broadcast's. */
  canPreview: boolean;
  /** The send policy denies the source. */
  muted?: boolean;
}

const NATURAL_DELAY = { minMs: 800, maxMs: 2500 };

function within(limit: number, minChars: number, maxChars: number): Size {
  return { minChars: Math.min(minChars, maxChars, limit), maxChars: Math.min(maxChars, limit) };
}

function humanDelay(config: Config, agentId: string): BlockStreaming["humanDelay"] {
  const mode = agentSetting(config, agentId, "humanDelay.mode", (agent) => agent.humanDelay?.mode, "off").value;
  if (mode !== "custom") return mode === "natural" ? NATURAL_DELAY : undefined;
  const read = (name: "minMs" | "maxMs"): number | undefined =>
    agentSetting(config, agentId, `humanDelay.${name}`, (agent) => agent.humanDelay?.[name], undefined).value;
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
    account.read(
      `streaming.block.coalesce.${name}`,
      ({ streaming }) => streaming?.block?.coalesce?.[name],
      defaults?.blockStreamingCoalesce?.[name] ?? fallback,
    ).value;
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
    account.read(`streaming.preview.chunk.${name}`, ({ streaming }) => streaming?.preview?.chunk?.[name], fallback)
      .value;
  const limit = textChunkLimit(account, traits).value;
  return { kind: "preview", mode, chunk: within(limit, read("minChars", 200), read("maxChars", 800)) };
}

/** How a turn's text shows before its final: as blocks, in a preview or not at all, and never both ways. */
export function streamingSettings(
  config: Config,
  traits: ChannelTraits,
  agentId: string,
  { channel, accountId }: Pick<Address, "channel" | "accountId">,
  { visibleReplies, canPreview, muted }: StreamingFacts,
): Streaming {
  if (muted) return { kind: "none", reason: "the send policy denies it" };
  if (visibleReplies === "message_tool") return { kind: "none", reason: "the model's text is private" };

  const account = new Account(config, channel, accountId);
  const mode = account.read("streaming.mode", ({ streaming }) => streaming?.mode, undefined);
  const enabled = account.read("streaming.block.enabled", ({ streaming }) => streaming?.block?.enabled, undefined);
  const none: Streaming = { kind: "none", reason: "nothing is streamed here", key: mode.key };
  const asBlocks = (key: string): Streaming => ({
    ...blocks(config, traits, agentId, account),
    reason: "block streaming is on",
    key,
  });
  const asPreview = (chosen: ChannelTraits["preview"] | undefined): Streaming | undefined =>
    canPreview && chosen !== undefined && chosen !== "off"
      ? { ...preview(traits, account, chosen), reason: `the preview mode is ${chosen}`, key: mode.key }
      : undefined;

  if (traits.streamsBlocks) return mode.value === "off" ? none : asBlocks(mode.key);
  if (enabled.value) return asBlocks(enabled.key);
  const blocksByDefault = enabled.value === undefined && config.agents?.defaults?.blockStreamingDefault === "on";
  if (blocksByDefault) return asPreview(mode.value) ?? asBlocks("agents.defaults.blockStreamingDefault");
  return asPreview(mode.value ?? traits.preview) ?? none;
}
