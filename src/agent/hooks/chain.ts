import { z } from "zod";
import { type Clock, withTimeout } from "../../clock.ts";
import type { Refused } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import type { Log } from "../../log.ts";
import { oneLine } from "../framing/escape.ts";
import type { Hooks, SendFacts, ToolFacts, TurnFacts } from "./contract.ts";

const DEFAULT_SECONDS = 10;
const LONGEST_REASON = 500;

interface FactsOf {
  beforeTurn: TurnFacts;
  beforeTool: ToolFacts;
  beforeSend: SendFacts;
}
type HookName = keyof FactsOf;

/** A plugin's hooks. `key` says where it was given, such as `plugins.modules[0]`. */
export interface KeyedHooks {
  key: string;
  hooks: Hooks;
}

const NOTICES = {
  beforeTurn: "I cannot take that message.",
  beforeTool: "I was not allowed to do what that needed, so I stopped.",
  beforeSend: "I wrote an answer, but was not allowed to send it.",
};

/** Whether a fate's key names a hook, whose reason is a plugin's own text. */
export const isHookKey = (key = ""): boolean => Object.keys(NOTICES).some((name) => key.endsWith(`.${name}`));

export const UNCHECKED = "Something went wrong while that was being checked, so I stopped. Please ask again later.";

const words = z.string().trim().min(1);
const answerShape = z.strictObject({ refuse: words, notice: words.optional() }).nullish();

/** Asks the plugins' hooks in order, until one refuses. */
export class HookChain {
  constructor(
    private readonly plugins: readonly KeyedHooks[],
    private readonly ports: { clock: Clock; log: Log },
  ) {}

  has(name: HookName): boolean {
    return this.plugins.some(({ hooks }) => hooks[name] !== undefined);
  }

  /** Whether a message with this prompt has yet to pass the `beforeTurn` hooks. */
  holdsBack(prompt: { isChecked?: true } | undefined): boolean {
    return this.has("beforeTurn") && !prompt?.isChecked;
  }

  /** Never rejects. Once `signal` has aborted it refuses, and nobody is left to be told. */
  async ask<Name extends HookName>(
    name: Name,
    facts: Omit<FactsOf[Name], "signal">,
    signal?: AbortSignal,
  ): Promise<Refused | undefined> {
    const { log } = this.ports;
    for (const plugin of this.plugins.filter(({ hooks }) => hooks[name])) {
      const key = `${plugin.key}.${name}`;
      const where = { session: facts.sessionKey, hook: key };
      try {
        const answer = await this.#call(plugin.hooks, name, facts, signal);
        if (!answer) continue;
        const reason = oneLine(answer.refuse, LONGEST_REASON);
        log.info(where, `a ${name} hook refused: ${reason}`);
        return { reason, key, notice: answer.notice ?? NOTICES[name] };
      } catch (error) {
        const reason = `a ${name} hook failed: ${oneLine(messageOf(error), LONGEST_REASON)}`;
        if (!signal?.aborted) log.error({ ...where, err: error }, `${reason}. That counts as a refusal`);
        return { reason, key, notice: UNCHECKED };
      }
    }
    return undefined;
  }

  async #call(hooks: Hooks, name: HookName, facts: object, outer?: AbortSignal): Promise<z.output<typeof answerShape>> {
    outer?.throwIfAborted();
    const { timeoutSeconds = DEFAULT_SECONDS } = hooks;
    const ended = new AbortController();
    const late = (): Error => new Error(`it did not answer within ${timeoutSeconds} s`);
    let abandon = (): void => {};
    try {
      const answer = await withTimeout(this.ports.clock, timeoutSeconds * 1000, late, () => {
        // A copy, so that a hook cannot change what the next one sees, or what then happens.
        const given = { ...structuredClone(facts), signal: ended.signal };
        return new Promise<unknown>((resolve, reject) => {
          outer?.addEventListener("abort", (abandon = () => reject(outer.reason)));
          Promise.resolve(hooks[name]?.(given as never)).then(resolve, reject);
        });
      });
      const { data, error } = answerShape.safeParse(answer);
      if (!error) return data;
      throw new Error('it returned neither nothing nor { refuse: "a reason", notice?: "words" }');
    } catch (error) {
      ended.abort(error);
      throw error;
    } finally {
      outer?.removeEventListener("abort", abandon);
    }
  }
}
