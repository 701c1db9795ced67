import type { Clock } from "../../../clock.ts";
import type { ProviderConfig } from "../../../config/schema.ts";
import { own } from "../../../config/setting.ts";
import { builtInAt } from "../built-in.ts";
import type { Provider } from "../providers.ts";
import { type Facts, layered, type Levels } from "./facts.ts";
import published from "./published.json" with { type: "json" };
import { rulesOf, takesPdfs } from "./rules.ts";
import { askServer, type Told } from "./server.ts";
import { USUAL_LEVELS } from "./thinking.ts";

const MODELS = published.models as Record<string, Partial<Facts>>;

/** What the catalogue says of a model. A provider is known by its host, or else by its ID, as behind a relay. */
function publishedFacts({ id, api, url }: Provider, modelId: string): Partial<Facts> | undefined {
  const listed = own(MODELS, `${builtInAt(url) ?? id}/${modelId}`);
  if (listed || api !== "anthropic-messages") return listed;
  // A relay to Claude has its limits and ways of thinking, but a price of its own.
  const claude = own(MODELS, `anthropic/${modelId}`);
  return claude && { ...claude, price: undefined };
}

const MINUTE = 60_000;
/** People restart their own servers with other models and windows. */
const ASK_AGAIN_MS = { selfHosted: MINUTE, hosted: 10 * MINUTE };
/** What a server refused once, it may accept after an upgrade. */
const LESSON_MS = 10 * MINUTE;

type Listing = NonNullable<ProviderConfig["models"]>[number];

function levelsOf(reasoning: boolean | undefined, known: Levels = {}): Levels | undefined {
  if (reasoning === undefined) return undefined;
  if (!reasoning) return {};
  return Object.keys(known).length > 0 ? known : USUAL_LEVELS;
}

/** What the config says of a model. `levels` are those that it is known to have. */
function configuredFacts({ api, settings }: Provider, listing?: Listing, levels?: Levels): Partial<Facts> {
  const { compat = {}, cost, input, params } = listing ?? {};
  const numCtx = api === "ollama" ? params?.num_ctx : undefined;
  const window = listing?.contextTokens ?? listing?.contextWindow;
  return {
    contextTokens: numCtx === undefined ? window : Math.min(numCtx, window ?? numCtx),
    numCtx,
    maxTokens: listing?.maxTokens ?? settings.maxTokens,
    price: cost,
    images: input?.includes("image"),
    // Ollama's API has no place for a file.
    pdfs: api !== "ollama" && input?.includes("pdf"),
    levels: levelsOf(listing?.reasoning, levels),
    tools: compat.supportsTools,
    takesEffort: compat.supportsReasoningEffort,
    streamUsage: compat.supportsUsageInStreaming,
    maxTokensField: compat.maxTokensField,
    thinkingFormat: compat.thinkingFormat,
  };
}

/** What is known of one model: its API's rules, the catalogue, its server, the config and refusals, the later winning. */
export class Knowledge {
  readonly #rules: Facts;
  readonly #published: Partial<Facts> | undefined;
  #told: Told | undefined;
  #lessons: Partial<Facts> | undefined;
  #learntWindow: number | undefined;
  #forgetAt = Infinity;
  #asked: { at: number; done: Promise<void> } | undefined;
  #facts: Facts;

  constructor(
    private readonly provider: Provider,
    private readonly modelId: string,
    private readonly listing: Listing | undefined,
    private readonly clock: Clock,
  ) {
    this.#rules = rulesOf(provider.api, provider.url);
    this.#published = publishedFacts(provider, modelId);
    this.#facts = this.#combine();
  }

  get facts(): Facts {
    if (this.#forgetAt < Infinity && this.clock.now() >= this.#forgetAt) {
      this.#lessons = this.#learntWindow = undefined;
      this.#forgetAt = Infinity;
      this.#facts = this.#combine();
    }
    return this.#facts;
  }

  /** For the operator. */
  get warnings(): string[] {
    const { warning, hardWindow = Infinity } = this.#told ?? {};
    const window = this.#facts.contextTokens;
    const tooLong = `the config gives it a window of ${window} tokens, but its server has only ${hardWindow}`;
    return [...(warning ? [warning] : []), ...(window > hardWindow ? [tooLong] : [])];
  }

  /** Only the first answer is waited for. Never rejects. */
  ask(): Promise<void> | undefined {
    if (!this.#isWorthAsking()) return undefined;
    const now = this.clock.now();
    const earlier = this.#asked;
    if (earlier && now < earlier.at + ASK_AGAIN_MS[this.provider.selfHosted ? "selfHosted" : "hosted"]) {
      return earlier.done;
    }
    const asking = askServer(this.provider, this.modelId).then(
      (told) => {
        this.#told = told;
        if (told?.facts.contextTokens) this.#learntWindow = undefined;
        this.#facts = this.#combine();
      },
      // The call that follows reports a server that is down.
      () => undefined,
    );
    this.#asked = { at: now, done: earlier ? Promise.resolve() : asking };
    return this.#asked.done;
  }

  /** After a failed call the server may have been down or restarted, so the next call waits for its facts. */
  doubt(): void {
    if (this.provider.selfHosted) this.#asked = undefined;
  }

  learn(lessons: Partial<Facts>): void {
    this.#lessons = { ...this.#lessons, ...lessons };
    this.#forgetAt = this.clock.now() + LESSON_MS;
    this.#facts = this.#combine();
  }

  learnWindow(tokens: number): void {
    this.#learntWindow = tokens;
    this.learn({});
  }

  #isWorthAsking(): boolean {
    const { api, selfHosted } = this.provider;
    if (api === "ollama") return true;
    if (api !== "openai-completions") return api !== "google-generative-ai" && selfHosted && !this.#published;
    const window = this.listing?.contextTokens ?? this.listing?.contextWindow;
    return !this.#published && (selfHosted || window === undefined);
  }

  #combine(): Facts {
    const known = layered(this.#rules, this.#published, this.#told?.facts, { contextTokens: this.#learntWindow });
    const pdfs = known.images && takesPdfs(this.provider.api, this.provider.url, this.modelId);
    return layered(known, { pdfs }, configuredFacts(this.provider, this.listing, known.levels), this.#lessons);
  }
}
