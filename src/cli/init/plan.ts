import type { ZodType } from "zod";
import type { Field } from "../../../channels/manual.ts";
import { PICKED_BY_KEY } from "../../agent/models/catalog.ts";
import { own } from "../../config/setting.ts";
import { channels } from "../state.ts";

/** What `init` has been told. */
export interface Answers {
  /** `provider/model`. */
  model: string;
  baseUrl?: string;
  /** The variable that holds the provider's key, if it has one. */
  keyVariable?: string;
  channel?: string;
  /** The channel's keys, with a `${NAME}` for each secret. */
  settings: Record<string, string | string[]>;
  /** What to add to `.env`. */
  secrets: Record<string, string>;
  /** The variables that the config refers to, and that have no value yet. */
  missing: string[];
}

export const PROVIDERS: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google Gemini",
  openrouter: "OpenRouter",
  ollama: "Ollama, on this machine",
  custom: "Another OpenAI-compatible server",
  demo: "None yet: a demo with no AI",
};

export function usualModel(provider: string): string | undefined {
  return provider === "demo" ? "demo" : PICKED_BY_KEY.find((picked) => picked.provider === provider)?.model;
}

export function valueOf({ isList }: Field, typed: string): string | string[] {
  return isList ? typed.split(",").flatMap((entry) => entry.trim() || []) : typed;
}

/** What the channel's own schema has against a value. */
export function objectionTo(channel: string, field: Field, typed: string): string | undefined {
  const schema = own<ZodType>(channels.get(channel)?.settings.shape, field.key);
  return schema?.safeParse(valueOf(field, typed)).error?.issues[0]?.message;
}
