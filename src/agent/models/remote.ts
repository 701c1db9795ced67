import type { ModelFailure } from "../../../machines/failure.ts";
import type { ThinkingLevel } from "../../../machines/settings.ts";
import type { AssistantMessage, ToolResultMessage, Usage, UserMessage } from "../../../machines/transcript.ts";
import type { Cancel, Clock } from "../../clock.ts";
import { Answer } from "./answer.ts";
import type { Api } from "./apis/api.ts";
import { withHourlyCache } from "./bill.ts";
import type { ApiKind } from "./built-in.ts";
import { costOf, layered, type PdfLimits, type Price } from "./facts/facts.ts";
import { Knowledge } from "./facts/knowledge.ts";
import { type Lesson, lessonIn, windowIn } from "./facts/lessons.ts";
import { levelsIn, thinkingFor } from "./facts/thinking.ts";
import { toModelError, wordsOf } from "./failures.ts";
import { type Model, type ModelDelta, ModelError, type ModelRequest } from "./model.ts";
import { headersFor, type Provider } from "./providers.ts";
import { type ImageTaker, takesImagesIn } from "./shape/images.ts";
import type { PdfTaker } from "./shape/pdfs.ts";
import { type ShapedRequest, shapeRequest } from "./shape/request.ts";

const APIS: Record<ApiKind, () => Promise<Api>> = {
  "anthropic-messages": () => import("./apis/anthropic.ts"),
  "google-generative-ai": () => import("./apis/google.ts"),
  ollama: () => import("./apis/ollama.ts"),
  "openai-completions": () => import("./apis/openai-completions.ts"),
  "openai-responses": () => import("./apis/openai-responses.ts"),
};

const MOST_LESSONS = 10;
/** Servers refuse what they cannot do under many statuses, 404 and 500 among them. */
const INSTRUCTIVE = new Set(["invalid", "transient", "model_not_found", "context_overflow"]);

/** One call, which may take several requests. `answer` is that of the latest. */
interface Attempt {
  signal: AbortSignal;
  answer?: Answer;
}

/** A model behind one of the HTTP APIs. */
export class RemoteModel implements Model, ImageTaker, PdfTaker {
  readonly provider: string;
  readonly thinkingLevel: ThinkingLevel | undefined;
  private readonly knowledge: Knowledge;
  private readonly headers: Record<string, string | undefined>;
  private readonly warned = new Set<string>();
  private loading: Promise<Api> | undefined;

  constructor(
    private readonly host: Provider,
    readonly id: string,
    private readonly clock: Clock,
  ) {
    const listing = host.settings.models?.find((model) => model.id === id);
    this.provider = host.id;
    this.thinkingLevel = listing?.reasoning ? "medium" : undefined;
    this.knowledge = new Knowledge(host, id, listing, clock);
    this.headers = headersFor(host);
  }

  get contextTokens(): number {
    return this.knowledge.facts.contextTokens;
  }

  get price(): Price | undefined {
    return this.knowledge.facts.price;
  }

  get thinkingLevels(): ThinkingLevel[] | undefined {
    const { levels } = this.knowledge.facts;
    return levels && levelsIn(levels);
  }

  get pdfLimits(): PdfLimits | undefined {
    const { pdfs, pdfLimits } = this.knowledge.facts;
    return pdfs ? pdfLimits : undefined;
  }

  takesImagesIn(message: UserMessage | ToolResultMessage): boolean {
    return takesImagesIn(message, this.knowledge.facts);
  }

  load(): Promise<Api> {
    return (this.loading ??= APIS[this.host.api]());
  }

  async prepare(): Promise<void> {
    await this.knowledge.ask();
  }

  // Settled from outside the stream, so that an abort or a silence never waits for the provider to notice.
  call(request: ModelRequest): Promise<AssistantMessage> {
    const { signal } = request;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const http = new AbortController();
      const attempt: Attempt = { signal: http.signal };
      const release = (): void => {
        silence.cancel();
        signal.removeEventListener("abort", abort);
      };
      const stop = (reason: unknown, isHungUp: boolean): void => {
        release();
        const billed = attempt.answer?.billOfFailure(request, isHungUp);
        if (billed) request.onBilled?.(this.priced(billed, request));
        reject(reason);
        http.abort();
      };
      const abort = (): void => stop(signal.reason, true);
      const fail = (error: unknown, isHungUp = false): void => {
        if (!http.signal.aborted) stop(this.failureOf(error), isHungUp);
      };
      const silence = watchSilence(this.clock, this.host.idleMs, (hasBegun) => {
        const key = `models.providers.${this.provider}.timeoutSeconds`;
        // A provider that has never made a sound may not have been reached.
        fail(new ModelError("transient", `nothing was heard for ${this.host.idleMs / 1000} s (${key})`), hasBegun);
      });
      signal.addEventListener("abort", abort);
      this.negotiate(request, attempt, silence.heard).then((message) => {
        release();
        resolve(message);
      }, fail);
    });
  }

  /** Asks again while each refusal says what to change. What was changed is kept only if it brought an answer. */
  private async negotiate(request: ModelRequest, attempt: Attempt, heard: () => void): Promise<AssistantMessage> {
    const { signal } = attempt;
    const api = await this.load();
    const { url } = this.host;
    const { cacheKey, cacheRetention = "short", estimatedTokens = 0 } = request;
    const settings = { url, modelId: this.id, headers: this.headers, cacheKey, cacheRetention, estimatedTokens };
    const lessons: Lesson[] = [];
    let { facts } = this.knowledge;
    let hasSpoken = false as boolean;
    const onDelta = (delta: ModelDelta): void => {
      hasSpoken = true;
      if (!signal.aborted) request.onDelta(delta);
    };
    for (;;) {
      const warnings = [...this.knowledge.warnings, ...lessons.flatMap(({ warning }) => warning ?? [])];
      const shaped = await shapeRequest(request, this, facts, (warning) => warnings.push(warning));
      const thinking = thinkingFor(facts, request.thinking ?? this.thinkingLevel);
      const answer = (attempt.answer = new Answer(onDelta));
      const promptCounted = (usage: Answer["prompt"]): void => void (answer.prompt = usage);
      try {
        await api.stream({ facts, thinking, signal, heard, promptCounted, ...settings, ...shaped }, (part) => {
          signal.throwIfAborted();
          answer.take(part);
        });
      } catch (error) {
        const failure =
          !hasSpoken && !signal.aborted && lessons.length < MOST_LESSONS && this.instructiveFailure(error);
        const lesson = failure && lessonIn({ failure, words: wordsOf(error), request: shaped, facts, thinking });
        if (!lesson) throw error;
        lessons.push(lesson);
        facts = layered(facts, lesson.facts);
        continue;
      }
      for (const lesson of lessons) this.knowledge.learn(lesson.facts);
      for (const warning of warnings) this.warnOnce(request, warning);
      const message = withOwnNames(answer.complete(this.provider, this.id), shaped);
      this.priced(message.usage, request);
      return message;
    }
  }

  /** Gives the usage its cost, if the price is known. */
  private priced<Counted extends Usage>(usage: Counted, { cacheRetention }: ModelRequest): Counted {
    const { price } = this;
    const isHourly = cacheRetention === "long" && this.host.api === "anthropic-messages";
    if (price) usage.cost = costOf(usage, isHourly ? withHourlyCache(price) : price);
    return usage;
  }

  private instructiveFailure(error: unknown): ModelFailure | undefined {
    if (error instanceof ModelError) return undefined;
    const { failure } = toModelError(error, this.host, this.id, 0);
    return INSTRUCTIVE.has(failure) ? failure : undefined;
  }

  private failureOf(error: unknown): ModelError {
    const failure = toModelError(error, this.host, this.id, this.clock.now());
    const window = failure.failure === "context_overflow" ? windowIn(wordsOf(error)) : undefined;
    if (window !== undefined) this.knowledge.learnWindow(window);
    else this.knowledge.doubt();
    return failure;
  }

  private warnOnce(request: ModelRequest, warning: string): void {
    if (!request.onWarning || this.warned.has(warning)) return;
    this.warned.add(warning);
    request.onWarning(`${this.provider}/${this.id}: ${warning}`);
  }
}

/** Gives each call the name that the gateway knows its tool by. */
function withOwnNames(message: AssistantMessage, { tools }: ShapedRequest): AssistantMessage {
  for (const part of message.content) {
    if (part.type === "toolCall") part.name = tools.find(({ name }) => name === part.name)?.ownName ?? part.name;
  }
  return message;
}

/** Activity only records the time: setting a timer for every token would cost far more. */
function watchSilence(
  clock: Clock,
  ms: number,
  onSilence: (hasBegun: boolean) => void,
): { heard: () => void; cancel: Cancel } {
  let deadline = clock.now() + ms;
  let hasBegun = false;
  const check = (): void => {
    if (clock.now() >= deadline) onSilence(hasBegun);
    else cancel = clock.at(deadline, check);
  };
  let cancel = clock.at(deadline, check);
  const heard = (): void => {
    deadline = clock.now() + ms;
    hasBegun = true;
  };
  return { heard, cancel: () => cancel() };
}
