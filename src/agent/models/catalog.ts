import type { Clock } from "../../clock.ts";
import { agentConfig, agentIds } from "../../config/agents.ts";
import type { AgentConfig, Config } from "../../config/schema.ts";
import { getOrCreate, own } from "../../config/setting.ts";
import { DEMO, DemoModel } from "./demo.ts";
import { DEFAULT_CONTEXT_TOKENS } from "./facts/facts.ts";
import { findKey } from "./keys.ts";
import { type Model, ModelError } from "./model.ts";
import { type Env, findProvider, providerIds } from "./providers.ts";
import { RemoteModel } from "./remote.ts";

/** A reference to a model, and the config key that holds it. */
interface Choice {
  ref: string;
  key: string;
}

export const PICKED_BY_KEY = [
  { variable: "ANTHROPIC_API_KEY", provider: "anthropic", model: "claude-sonnet-5-5" },
  { variable: "OPENAI_API_KEY", provider: "openai", model: "gpt-6.1-sol" },
];

/** Fails when called rather than when resolved, so that a fallback can take over. */
function unusableModel(provider: string, id: string, error: ModelError): Model {
  const call = (): Promise<never> => Promise.reject(error);
  return { provider, id, contextTokens: DEFAULT_CONTEXT_TOKENS, unusable: error.message, call };
}

/** The models of one config. */
export class ModelCatalog {
  private readonly byRef = new Map<string, Model>();
  private readonly byAgent = new Map<string, Model[]>();

  constructor(
    private readonly config: Config,
    private readonly env: Env,
    private readonly clock: Clock,
  ) {}

  /** The agent's model, then its fallbacks. Never empty. */
  candidates(agentId: string): Model[] {
    const resolveAll = (): Model[] => [...new Set(this.choices(agentId).map(({ ref }) => this.resolve(ref)))];
    return getOrCreate(this.byAgent, agentId, resolveAll);
  }

  /** The model for `provider/model`. If it cannot be used, calling it says why. */
  resolve(ref: string): Model {
    return getOrCreate(this.byRef, ref, () => this.create(ref.trim()));
  }

  usesDemo(agentId: string): boolean {
    return this.candidates(agentId)[0] instanceof DemoModel;
  }

  /** One line for each chosen model that cannot work as configured. */
  warnings(): string[] {
    const lines = this.allChoices().flatMap(({ ref, key }) => {
      const { unusable } = this.resolve(ref);
      return unusable === undefined ? [] : `${key}: ${unusable}`;
    });
    return [...new Set(lines)];
  }

  /** Imports the chosen providers' code and asks their servers, so that the first turn waits for neither. Never rejects. */
  async preload(): Promise<void> {
    const models = this.allChoices().map(({ ref }) => this.resolve(ref));
    const remote = models.filter((model) => model instanceof RemoteModel);
    await Promise.allSettled(remote.flatMap((model) => [model.prepare(), model.load()]));
  }

  private create(ref: string): Model {
    const [providerId = "", ...rest] = ref.split("/");
    const id = rest.join("/");
    if (providerId === "" || id === "") {
      const error = new ModelError("model_not_found", `Write the model "${ref}" as provider/model.`);
      return unusableModel(providerId, id, error);
    }
    if (providerId === DEMO && !own(this.config.models?.providers, DEMO)) return new DemoModel(this.clock);
    const provider = findProvider(this.config, this.env, providerId, id);
    if (provider instanceof ModelError) return unusableModel(providerId, id, provider);
    return new RemoteModel(provider, id, this.clock);
  }

  private allChoices(): Choice[] {
    const summariser = this.config.agents?.defaults?.compaction?.model;
    const choices = agentIds(this.config).flatMap((agentId) => this.choices(agentId));
    return summariser ? [...choices, { ref: summariser, key: "agents.defaults.compaction.model" }] : choices;
  }

  private choices(agentId: string): Choice[] {
    const agent = readChoice(agentConfig(this.config, agentId).model, `agents.entries.${agentId}.model`);
    const defaults = readChoice(this.config.agents?.defaults?.model, "agents.defaults.model");
    if (agent.primary) return [agent.primary, ...(agent.fallbacks ?? [])];
    const primary = defaults.primary ?? { ref: this.unconfiguredRef(), key: "agents.defaults.model" };
    return [primary, ...(agent.fallbacks ?? defaults.fallbacks ?? [])];
  }

  private unconfiguredRef(): string {
    const known = providerIds(this.config);
    const picked = PICKED_BY_KEY.find(
      ({ provider }) => findKey(provider, {}, this.env).apiKey && known.includes(provider),
    );
    if (picked) return `${picked.provider}/${picked.model}`;
    for (const [id, { models }] of Object.entries(this.config.models?.providers ?? {})) {
      if (models?.[0]) return `${id}/${models[0].id}`;
    }
    return `${DEMO}/${DEMO}`;
  }
}

function readChoice(model: AgentConfig["model"], key: string): { primary?: Choice; fallbacks?: Choice[] } {
  const { primary, fallbacks } = typeof model === "string" ? { primary: model } : (model ?? {});
  return {
    primary: primary ? { ref: primary, key } : undefined,
    fallbacks: fallbacks?.map((ref) => ({ ref, key: `${key}.fallbacks` })),
  };
}
