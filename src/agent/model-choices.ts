import type { ThinkingLevel } from "../../machines/settings.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { own, type Setting } from "../config/setting.ts";
import { matchesGlob } from "../glob.ts";
import { thinkingDefault } from "../rules/levels.ts";
import { thinkingFor } from "./models/facts/thinking.ts";
import type { Model } from "./models/model.ts";
import { providerIds } from "./models/providers.ts";
import type { Runtime } from "./runtime.ts";
import { budgetNeedingPrice } from "./usage/prices.ts";

/** Why a model cannot be chosen. */
export interface Obstacle {
  /** One or more sentences. */
  problem: string;
  key?: string;
}

export type Thinker = Pick<Model, "provider" | "id" | "thinkingLevel" | "thinkingLevels">;

export function refOf({ provider, id }: Pick<Model, "provider" | "id">): string {
  return `${provider}/${id}`;
}

const same = (a: string | undefined, b: string): boolean => a?.trim().toLowerCase() === b.toLowerCase();

/** The models that an agent's sessions may choose from, and what a choice means for a run. */
export class ModelChoices {
  constructor(
    private readonly config: Config,
    private readonly runtime: Runtime,
    private readonly agentId: string,
  ) {}

  /** What a run may try, in order. A person who names a model is never answered by another. */
  chain(chosen: string | undefined): Model[] {
    const model = chosen === undefined || this.obstacleTo(chosen) ? undefined : this.#model(chosen);
    return model ? [model] : this.runtime.candidates(this.agentId);
  }

  /** What a request asks of `model`. Unset, the model's own default applies. */
  thinkingAsked(model: Thinker, chosen: ThinkingLevel | undefined): ThinkingLevel | undefined {
    return chosen ?? thinkingDefault(this.config, this.agentId, refOf(model));
  }

  /** What that comes to, given the levels that the model has. */
  thinkingUsed(model: Thinker, chosen: ThinkingLevel | undefined): string | undefined {
    const asked = this.thinkingAsked(model, chosen);
    const known = asked && model.thinkingLevels;
    if (!known) return asked ?? model.thinkingLevel;
    return thinkingFor({ levels: Object.fromEntries(known.map((level) => [level, level])) }, asked)?.level ?? "off";
  }

  aliasOf(ref: string): string | undefined {
    return own(this.#settings, ref)?.alias;
  }

  /** The models that the config names and that can be chosen, the agent's own first. */
  listed(): string[] {
    return this.#named().filter((ref) => !this.obstacleTo(ref));
  }

  withAlias(alias: string): string | undefined {
    return Object.entries(this.#settings).find(([, settings]) => same(settings?.alias, alias))?.[0];
  }

  /** What a name may stand for: an alias, `provider/model`, or the ID of a model that the config names. */
  meanings(name: string): string[] {
    const named = this.#named();
    const exact = this.withAlias(name) ?? named.find((ref) => ref === name) ?? named.find((ref) => same(ref, name));
    if (exact !== undefined) return [exact];
    const [, typed = "", id] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
    const providers = [...providerIds(this.config), ...named.map((ref) => ref.slice(0, ref.indexOf("/")))];
    const provider = providers.find((known) => same(known, typed));
    if (provider !== undefined && id !== undefined) return [`${provider}/${id}`];
    return named.filter((ref) => same(ref.slice(ref.indexOf("/") + 1), name));
  }

  obstacleTo(ref: string): Obstacle | undefined {
    if (!this.#own(ref)) {
      const { value: allowed, key } = this.#allowlist();
      if (allowed.length > 0 && !allowed.some((pattern) => matchesGlob(pattern, ref)))
        return { problem: `It is not in ${key}.`, key };
    }
    const model = this.#model(ref);
    const budget = model && budgetNeedingPrice(this.config, model);
    if (budget) return { problem: "Its price is not known, and this bot has a cost budget.", key: budget };
    const problem = model ? model.unusable : "This gateway has no such model.";
    return problem === undefined ? undefined : { problem };
  }

  get #settings(): NonNullable<NonNullable<NonNullable<Config["agents"]>["defaults"]>["models"]> {
    return this.config.agents?.defaults?.models ?? {};
  }

  #own(ref: string): Model | undefined {
    return this.runtime.candidates(this.agentId).find((model) => refOf(model) === ref);
  }

  #model(ref: string): Model | undefined {
    return this.#own(ref) ?? this.runtime.resolve?.(ref);
  }

  #named(): string[] {
    const ofProviders = Object.entries(this.config.models?.providers ?? {}).flatMap(([provider, { models = [] }]) =>
      models.map(({ id }) => refOf({ provider, id })),
    );
    const own = this.runtime.candidates(this.agentId).map(refOf);
    const refs = new Set([...own, ...Object.keys(this.#settings), ...this.#allowlist().value, ...ofProviders]);
    return [...refs].filter((ref) => ref.includes("/") && !ref.includes("*"));
  }

  /** An empty list allows any model. */
  #allowlist(): Setting<string[]> {
    const own = agentConfig(this.config, this.agentId).modelPolicy?.allow;
    const shared = this.config.agents?.defaults?.modelPolicy;
    if (!own && !shared) return { value: Object.keys(this.#settings), key: "agents.defaults.models" };
    const value = (own ?? shared?.allow ?? []).map((entry) => this.withAlias(entry) ?? entry);
    return { value, key: `agents.${own ? `entries.${this.agentId}` : "defaults"}.modelPolicy.allow` };
  }
}
