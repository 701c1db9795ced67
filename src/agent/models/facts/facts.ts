import type { ThinkingLevel } from "../../../../machines/settings.ts";
import type { Usage } from "../../../../machines/transcript.ts";

/** In US dollars for a million tokens. */
export interface Price {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** Dearer prices for a request whose prompt is longer than `above` tokens, in rising order. */
  tiers?: (Price & { above: number })[];
}

export interface ImageLimits {
  types: readonly string[];
  inToolResults: boolean;
  /** In one request. */
  count: number;
  /** Of all the images and PDFs in one request, in base64. */
  totalLength: number;
}

export interface PdfLimits {
  /** In one request. */
  pages: number;
  /** About what the picture of a page costs, on top of its text. */
  tokensPerPage: number;
}

/** The provider's word for each level that a model has. */
export type Levels = Partial<Record<ThinkingLevel, string>>;

/** What a model can do, and what its server accepts. */
export interface Facts {
  contextTokens: number;
  /** The window that Ollama is told to use, if it is not `contextTokens`. */
  numCtx?: number;
  /** The most that the model can write. */
  outputLimit?: number;
  /** The limit that each request names. */
  maxTokens?: number;
  price?: Price;

  images: boolean;
  imageLimits: ImageLimits;

  pdfs: boolean;
  pdfLimits: PdfLimits;
  /** The digests of files that go as text. */
  refusedPdfs: readonly string[];

  tools: boolean;
  mostTools: number;
  /** The server takes only the commonest keywords of JSON Schema. */
  simpleSchemas: boolean;
  /** What the name of a tool's argument must match. */
  argumentName?: RegExp;
  refusedTools: readonly string[];
  /** What the ID of a tool call must match. */
  callId: RegExp;

  /** Empty if the model does not think, and unset if that is not known. */
  levels?: Levels;
  /** Which of the API's ways of asking for thought it understands. */
  thinkingFormat?: string;
  /** It can be told how much to think, and not only whether to. */
  takesEffort: boolean;
  /** Which of its earlier answers carry `reasoning_content` on chat completions. */
  reasoningContent: "none" | "own" | "all";

  systemRole: boolean;
  /** A person's message may come straight after a tool's result. */
  userAfterTool: boolean;
  /** It accepts `stream_options`. */
  streamUsage: boolean;
  maxTokensField: "max_tokens" | "max_completion_tokens";
}

export const DEFAULT_CONTEXT_TOKENS = 200_000;

/** Later layers win, wherever they know something. */
export function layered(base: Facts, ...layers: (Partial<Facts> | undefined)[]): Facts {
  const known = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value !== undefined);
  return { ...base, ...Object.fromEntries(known) };
}

/** In US dollars. Cached tokens with no price of their own cost as much as any other input. */
export function costOf({ input, output, cacheRead = 0, cacheWrite = 0 }: Usage, usual: Price): number {
  const price = usual.tiers?.findLast(({ above }) => input > above) ?? usual;
  const inputPrice = price.input ?? 0;
  const cached = cacheRead * (price.cacheRead ?? inputPrice) + cacheWrite * (price.cacheWrite ?? inputPrice);
  return ((input - cacheRead - cacheWrite) * inputPrice + cached + output * (price.output ?? 0)) / 1_000_000;
}
