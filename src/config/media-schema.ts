import { z } from "zod";
import { lenient, positive, secret } from "../../channels/fields.ts";

/** What can be set for all transcription services, and for one. */
const options = z.object({
  baseUrl: z.string(),
  headers: z.record(z.string(), secret),
  language: z.string(),
  prompt: z.string(),
  timeoutSeconds: z.number().positive(),
  maxBytes: positive,
  maxChars: positive,
});

const model = options
  .extend({ type: z.string(), provider: z.string(), model: z.string(), capabilities: z.array(z.string()) })
  .partial();

const scopeRule = z.object({
  action: z.enum(["allow", "deny"]),
  match: z
    .object({
      channel: z.string(),
      chatType: z.enum(["direct", "dm", "group", "channel", "room"]),
      keyPrefix: z.string(),
    })
    .partial()
    .optional(),
});

const audio = options
  .extend({
    enabled: z.boolean(),
    models: z.array(model),
    preferredModel: z.string(),
    scope: z.object({ default: z.enum(["allow", "deny"]), rules: z.array(scopeRule) }).partial(),
    attachments: z.object({ maxAttachments: positive }).partial(),
  })
  .partial();

/** A bad value switches all of it off, so that no recording goes where its `scope` was meant to keep it from. */
export const mediaSchema = lenient(z.object({ models: z.array(model), audio }).partial());

export type MediaModelConfig = z.output<typeof model>;

/** `tools.media.models` also lists models for pictures. */
const SPEECH_MODEL = /whisper|transcri|voxtral|parakeet|speech|\b(?:asr|stt|nova)\b/i;

export const isForAudio = ({ capabilities, model, type }: MediaModelConfig): boolean =>
  capabilities?.includes("audio") ?? (type !== "cli" && (model === undefined || SPEECH_MODEL.test(model)));
