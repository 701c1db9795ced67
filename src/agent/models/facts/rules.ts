import { own } from "../../../config/setting.ts";
import { type ApiKind, OPENAI_HOST } from "../built-in.ts";
import { DEFAULT_CONTEXT_TOKENS, type Facts, type ImageLimits, layered } from "./facts.ts";

/** Ollama sets memory aside for the whole window, so it is asked for no more than this unless the config says so. */
export const OLLAMA_CONTEXT_TOKENS = 32_768;

const MB = 1_000_000;
/** llama.cpp, LM Studio and xAI decode no others. */
const PLAIN_TYPES = ["image/jpeg", "image/png"];
const PLAIN_IMAGES: ImageLimits = { types: PLAIN_TYPES, inToolResults: false, count: 20, totalLength: 16 * MB };
export const WEB_IMAGE_TYPES = [...PLAIN_TYPES, "image/webp", "image/gif"];
const WEB_IMAGES: ImageLimits = { types: WEB_IMAGE_TYPES, inToolResults: true, count: 100, totalLength: 24 * MB };

const ASSUMED: Facts = {
  contextTokens: DEFAULT_CONTEXT_TOKENS,
  images: true,
  imageLimits: PLAIN_IMAGES,
  pdfs: false,
  // Anthropic's limit for a window of 200,000 tokens. OpenAI had the same, and now limits only the bytes.
  pdfLimits: { pages: 100, tokensPerPage: 1600 },
  refusedPdfs: [],
  tools: true,
  mostTools: Infinity,
  simpleSchemas: false,
  refusedTools: [],
  callId: /^[\w-]{1,64}$/,
  takesEffort: true,
  reasoningContent: "own",
  systemRole: true,
  userAfterTool: false,
  streamUsage: true,
  maxTokensField: "max_tokens",
};

const BY_API: Record<ApiKind, Partial<Facts>> = {
  "anthropic-messages": { imageLimits: WEB_IMAGES, userAfterTool: true, argumentName: /^[\w.-]{1,64}$/ },
  "google-generative-ai": {
    imageLimits: { ...WEB_IMAGES, types: [...PLAIN_TYPES, "image/webp"], totalLength: 16 * MB },
    pdfLimits: { pages: 1000, tokensPerPage: 560 },
    simpleSchemas: true,
    mostTools: 512,
  },
  // Ollama drops the keywords that it does not know, references among them, and says nothing.
  ollama: { simpleSchemas: true, contextTokens: OLLAMA_CONTEXT_TOKENS },
  // Kimi's IDs, such as "functions.search:0", are read by its template and must come back unchanged.
  "openai-completions": { callId: /^[\w.:-]{1,64}$/ },
  "openai-responses": { imageLimits: WEB_IMAGES, userAfterTool: true },
};

const MOONSHOT: Partial<Facts> = { reasoningContent: "all", mostTools: 128, thinkingFormat: "deepseek" };

const BY_HOST: Record<string, Partial<Facts>> = {
  "api.openai.com": { mostTools: 128, reasoningContent: "none", maxTokensField: "max_completion_tokens" },
  "api.deepseek.com": { mostTools: 128, reasoningContent: "all", thinkingFormat: "deepseek" },
  "api.mistral.ai": {
    callId: /^[A-Za-z\d]{9}$/,
    imageLimits: { ...PLAIN_IMAGES, count: 8 },
    mostTools: 128,
    reasoningContent: "none",
    streamUsage: false,
  },
  "api.groq.com": {
    imageLimits: { ...PLAIN_IMAGES, count: 5, totalLength: 4 * MB },
    mostTools: 128,
    reasoningContent: "none",
  },
  "api.cerebras.ai": { reasoningContent: "none" },
  "api.moonshot.ai": MOONSHOT,
  "api.moonshot.cn": MOONSHOT,
  "api.x.ai": { imageLimits: PLAIN_IMAGES, mostTools: 200 },
  "api.z.ai": { mostTools: 128, thinkingFormat: "zai" },
  "openrouter.ai": { thinkingFormat: "openrouter" },
};

const OPENAI_PDFS = /^(?:openai\/)?(?:gpt-(?:4[o.]|[5-9])|o\d)/;

/** The catalogue does not say which models take PDFs. These families do, wherever they take images. */
export function takesPdfs(api: ApiKind, { hostname }: URL, modelId: string): boolean {
  if (api === "anthropic-messages") return modelId.includes("claude");
  if (api === "google-generative-ai") return modelId.includes("gemini");
  if (hostname === "openrouter.ai")
    return /^(?:anthropic\/claude|google\/gemini)/.test(modelId) || OPENAI_PDFS.test(modelId);
  // Most servers that imitate chat completions know no files, and some drop one unannounced.
  return (api === "openai-responses" || hostname === OPENAI_HOST) && OPENAI_PDFS.test(modelId);
}

/** What holds for every model of one API on one host. */
export function rulesOf(api: ApiKind, { hostname }: URL): Facts {
  return layered(ASSUMED, BY_API[api], own(BY_HOST, hostname));
}
