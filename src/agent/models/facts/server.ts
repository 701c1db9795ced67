import { z } from "zod";
import { leanFetch } from "../../../../channels/shared/lean-fetch.ts";
import { serverRoot, versioned, withDefaults } from "../apis/http.ts";
import { headersFor, type Provider } from "../providers.ts";
import type { Facts } from "./facts.ts";
import { OLLAMA_CONTEXT_TOKENS } from "./rules.ts";
import { USUAL_LEVELS } from "./thinking.ts";

/** What a server says of a model. */
export interface Told {
  facts: Partial<Facts>;
  /** The server refuses or cuts a longer prompt, whatever the config says. */
  hardWindow?: number;
  warning?: string;
}

/** Resolves to nothing if the server has no such page, or one of another shape. */
type Ask = <T>(schema: z.ZodType<T>, url: string, body?: object) => Promise<T | undefined>;

const ANSWER_MS = 5000;
const OLLAMA_SMALLEST_WINDOW = 4096;

const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const tokens = maybe(z.int().positive());
const flag = maybe(z.boolean());

const listed = z.array(
  z.object({
    id: z.string(),
    owned_by: maybe(z.string()),
    max_model_len: tokens,
    context_length: tokens,
    context_window: tokens,
    max_context_length: tokens,
  }),
);
const modelList = z.union([listed, z.object({ data: listed }).transform(({ data }) => data)]);

const llamaProps = z.object({
  default_generation_settings: z.object({ n_ctx: tokens }),
  modalities: maybe(z.object({ vision: flag })),
  chat_template_caps: maybe(z.object({ supports_tools: flag, supports_system_role: flag })),
});

const studioModels = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      loaded_instances: z.array(z.object({ id: z.string(), config: z.object({ context_length: tokens }) })),
      capabilities: maybe(z.object({ vision: flag })),
    }),
  ),
});

const ollamaModel = z.object({
  capabilities: maybe(z.array(z.string())),
  parameters: maybe(z.string()),
  model_info: z.record(z.string(), z.unknown()),
});

const ollamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

async function askLlama(ask: Ask, root: string, model: string): Promise<Told | undefined> {
  const props = await ask(llamaProps, `${root}/props?model=${encodeURIComponent(model)}`);
  if (!props) return undefined;
  const { default_generation_settings: settings, modalities, chat_template_caps: template } = props;
  return {
    hardWindow: settings.n_ctx,
    facts: {
      contextTokens: settings.n_ctx,
      images: modalities?.vision,
      tools: template?.supports_tools,
      systemRole: template?.supports_system_role,
      thinkingFormat: "qwen-chat-template",
    },
  };
}

/** Only a loaded model has a window: it is chosen at loading, and is often far less than the model's own. */
async function askStudio(ask: Ask, root: string, id: string): Promise<Told | undefined> {
  const { models = [] } = (await ask(studioModels, `${root}/api/v1/models`)) ?? {};
  const model = models.find(({ key, loaded_instances: loaded }) => key === id || loaded.some((one) => one.id === id));
  const instance = model?.loaded_instances.find((one) => one.id === id) ?? model?.loaded_instances[0];
  const window = instance?.config.context_length;
  return model && { hardWindow: window, facts: { contextTokens: window, images: model.capabilities?.vision } };
}

async function askOllama(ask: Ask, root: string, model: string, native: boolean): Promise<Told | undefined> {
  const shown = await ask(ollamaModel, `${root}/api/show`, { model });
  if (!shown) return undefined;
  const { capabilities: can, model_info: info, parameters = "" } = shown;
  const trained = tokens.parse(info[`${String(info["general.architecture"])}.context_length`]) ?? Infinity;
  const chosen = tokens.parse(Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]));
  const levels = can && (can.includes("thinking") ? USUAL_LEVELS : {});
  const facts = { images: can?.includes("vision"), tools: can?.includes("tools"), levels };
  if (native) {
    const contextTokens = Math.min(trained, chosen ?? OLLAMA_CONTEXT_TOKENS);
    return { facts: { ...facts, contextTokens }, hardWindow: Number.isFinite(trained) ? trained : undefined };
  }
  const { models = [] } = (await ask(ollamaLoaded, `${root}/api/ps`)) ?? {};
  const loaded = models.find(({ name }) => name === model || name === `${model}:latest`)?.context_length;
  const contextTokens = Math.min(trained, chosen ?? loaded ?? OLLAMA_SMALLEST_WINDOW);
  return {
    facts: { ...facts, contextTokens, simpleSchemas: true },
    hardWindow: contextTokens,
    warning: `this is Ollama, whose chat completions keep ${contextTokens} tokens and drop the rest unannounced. Set the provider's api to "ollama"`,
  };
}

async function askByList(ask: Ask, url: URL, id: string): Promise<Told | undefined> {
  const models = (await ask(modelList, `${url.href.replace(/\/$/, "")}/models`)) ?? [];
  const model = models.find((one) => one.id === id || one.id === `${id}:latest`);
  // llama-server answers to any name.
  const owner = (model ?? models[0])?.owned_by;
  if (owner === "llamacpp") return askLlama(ask, serverRoot(url), id);
  if (owner === "organization_owner") return askStudio(ask, serverRoot(url), id);
  if (owner === "library" || url.port === "11434") return askOllama(ask, serverRoot(url), id, false);
  const window = model?.max_model_len ?? model?.context_length ?? model?.context_window ?? model?.max_context_length;
  return model && { facts: { contextTokens: window }, hardWindow: model.max_model_len };
}

/** Rejects if the server cannot be reached, or is in no state to answer. */
export function askServer(provider: Provider, modelId: string): Promise<Told | undefined> {
  const headers = withDefaults(headersFor(provider));
  const signal = AbortSignal.timeout(ANSWER_MS);
  const ask: Ask = async (schema, url, body) => {
    const method = body ? "POST" : "GET";
    const response = await leanFetch(url, { method, headers, body: JSON.stringify(body), signal, repeatable: true });
    const answer = await response.json().catch(() => undefined);
    if (response.status === 503) throw new Error("the server is still loading");
    return response.ok ? schema.safeParse(answer).data : undefined;
  };
  if (provider.api === "ollama") return askOllama(ask, serverRoot(provider.url), modelId, true);
  const url = provider.api === "anthropic-messages" ? new URL(versioned(provider.url, "v1")) : provider.url;
  return askByList(ask, url, modelId);
}
