import type { Incoming } from "../../../machines/message.ts";
import { isForAudio, type MediaModelConfig } from "../../config/media-schema.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { restOfKey } from "../../routing/parse-key.ts";
import { builtInAt } from "../models/built-in.ts";
import { ModelError } from "../models/model.ts";
import { type Env, findProvider, headersFor } from "../models/providers.ts";

/** A server with OpenAI's transcription endpoint. */
export interface Service extends Pick<MediaModelConfig, "language" | "prompt" | "maxBytes" | "maxChars"> {
  /** As `provider/model`. */
  name: string;
  model: string;
  url: string;
  headers: Record<string, string>;
  timeoutMs: number;
}

const USUAL_MODELS: Record<string, string> = {
  openai: "gpt-4o-mini-transcribe",
  groq: "whisper-large-v3-turbo",
  mistral: "voxtral-mini-latest",
};
/** Most servers that stand in for OpenAI's answer to this name. */
const ANY_MODEL = "whisper-1";
const TIMEOUT_SECONDS = 60;
/** OpenClaw's configs may name these, which have an API of their own. */
const OTHER_APIS = new Set(["anthropic", "deepgram", "elevenlabs", "google"]);

/** The service, or why the entry cannot be used. */
function serviceOf(config: Config, env: Env, entry: MediaModelConfig): Service | string {
  // A server that is given by its address alone must not be sent OpenAI's key.
  const {
    provider: id = entry.baseUrl ? "custom" : "openai",
    timeoutSeconds = TIMEOUT_SECONDS,
    language,
    prompt,
    maxBytes,
    maxChars,
  } = entry;
  const { baseUrl, headers, ...settings } = own(config.models?.providers, id) ?? {};
  if (entry.type === "cli") return "commands are not run. Start the program as a server, and give its baseUrl.";
  if (OTHER_APIS.has(id) && !entry.baseUrl)
    return `"${id}" has no OpenAI-compatible transcription. Use openai, groq, mistral or a server of your own.`;

  const merged = {
    baseUrl: entry.baseUrl ?? baseUrl,
    headers: entry.headers ? { ...headers, ...entry.headers } : headers,
  };
  const providers = { [id]: { ...settings, ...merged, api: "openai-completions" } };
  const provider = findProvider({ ...config, models: { providers } }, env, id);
  if (provider instanceof ModelError) return provider.message;
  const { url } = provider;
  const model = entry.model ?? own(USUAL_MODELS, builtInAt(url) ?? "") ?? ANY_MODEL;
  const base = url.origin + (url.pathname.replace(/(?:\/audio\/transcriptions)?\/*$/, "") || "/v1");
  const set = Object.entries(headersFor(provider)).filter((header): header is [string, string] => Boolean(header[1]));
  const request = {
    url: `${base}/audio/transcriptions`,
    headers: Object.fromEntries(set),
    timeoutMs: timeoutSeconds * 1000,
  };
  return { name: `${id}/${model}`, model, ...request, language, prompt, maxBytes, maxChars };
}

interface Services {
  services: Service[];
  unusable: { key: string; why: string }[];
  warnings: string[];
}

/** The services to try, in order, and a warning for each entry that cannot be used. */
export function servicesOf(config: Config, env: Env): Services {
  const { models: shared = [], audio = {} } = config.tools?.media ?? {};
  if (audio.enabled === false) return { services: [], unusable: [], warnings: [] };
  const listed = [
    ...(audio.models ?? []).map((entry, index) => ({ entry, key: `tools.media.audio.models[${index}]` })),
    ...shared.flatMap((entry, index) => (isForAudio(entry) ? { entry, key: `tools.media.models[${index}]` } : [])),
  ];
  const implied = audio.baseUrl ? [{}] : audio.enabled ? [{ provider: "openai" }, { provider: "groq" }] : [];
  const entries = listed.length > 0 ? listed : implied.map((entry) => ({ entry, key: "tools.media.audio" }));
  const found = entries.map(({ entry, key }) => ({ key, service: serviceOf(config, env, { ...audio, ...entry }) }));

  const services = found.flatMap(({ service }) => (typeof service === "string" ? [] : service));
  const isPreferred = ({ name, model }: Service): number => Number([name, model].includes(audio.preferredModel ?? ""));
  const flawed = listed.length > 0 || services.length === 0 ? found : [];
  const unusable = flawed.flatMap(({ key, service }) => (typeof service === "string" ? { key, why: service } : []));
  return {
    services: services.sort((a, b) => isPreferred(b) - isPreferred(a)),
    unusable,
    warnings: unusable.map(({ key, why }) => `${key} transcribes nothing: ${why}`),
  };
}

/** Whether `tools.media.audio.scope` lets a conversation's recordings leave the gateway. */
export function isInScope(config: Config, { channel, peer }: Incoming, sessionKey: string): boolean {
  const { rules = [], default: otherwise } = config.tools?.media?.audio?.scope ?? {};
  const kinds = peer.kind === "direct" ? ["direct", "dm"] : [peer.kind, "room"];
  const rule = rules.find(
    ({ match: { channel: id = channel, chatType = peer.kind, keyPrefix = "" } = {} }) =>
      id.toLowerCase() === channel &&
      kinds.includes(chatType) &&
      [sessionKey, restOfKey(sessionKey)].some((key) => key.toLowerCase().startsWith(keyPrefix.toLowerCase())),
  );
  return (rule?.action ?? otherwise) !== "deny";
}
