import { isIP } from "node:net";
import { unbracketed } from "../../../channels/shared/proxy/address.ts";
import { unfilledInUrl } from "../../config/miswritten.ts";
import { type Config, MODEL_APIS, type ProviderConfig } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { isPublicAddress } from "../media/address.ts";
import { type ApiKind, BUILT_IN, type BuiltIn, builtInAt, OPENAI_HOST } from "./built-in.ts";
import { findKey } from "./keys.ts";
import { ModelError } from "./model.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** A provider's settings with the defaults filled in. */
export interface Provider {
  id: string;
  api: ApiKind;
  url: URL;
  apiKey: string | undefined;
  /** Where the key is set, for messages. */
  keySource: string;
  selfHosted: boolean;
  idleMs: number;
  settings: ProviderConfig;
}

const IDLE_SECONDS = { hosted: 120, selfHosted: 300 };
const LOCAL_NAME = /^[^.]+$|\.(?:localhost|local|internal|lan|home\.arpa|ts\.net)$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TEXT = /^[\t\x20-\x7e]*$/;

export function providerIds({ models }: Config): string[] {
  const builtIn = models?.mode === "replace" ? [] : Object.keys(BUILT_IN);
  return [...new Set([...builtIn, ...Object.keys(models?.providers ?? {})])];
}

/** The variable from which a built-in provider takes its key. */
export function keyVariableOf(id: string): string | undefined {
  return own(BUILT_IN, id)?.keyVariables[0];
}

/** A listed model may have an API and an address of its own. */
function settingsFor(config: Config, id: string, modelId: string | undefined): ProviderConfig {
  const settings = own(config.models?.providers, id) ?? {};
  const model = settings.models?.find((listed) => listed.id === modelId);
  return { ...settings, api: model?.api ?? settings.api, baseUrl: model?.baseUrl || settings.baseUrl || undefined };
}

/** The provider, or the error that every call to it would end in. */
export function findProvider(config: Config, env: Env, id: string, modelId?: string): Provider | ModelError {
  const known = providerIds(config);
  if (!known.includes(id)) {
    const others = known.length > 0 ? `, or use one of: ${known.join(", ")}` : "";
    return new ModelError("model_not_found", `There is no provider "${id}". Add models.providers.${id}${others}.`);
  }
  const settings = settingsFor(config, id, modelId);
  const api = MODEL_APIS.find((kind) => kind === settings.api);
  if (settings.api !== undefined && !api) {
    const advice = `The supported ones are ${MODEL_APIS.join(", ")}.`;
    return new ModelError("model_not_found", `The provider "${id}" uses the API "${settings.api}". ${advice}`);
  }
  const builtIn = own(BUILT_IN, id);
  const url = findUrl(id, settings, builtIn, env);
  if (url instanceof ModelError) return url;

  const selfHosted = isSelfHosted(url);
  const provider: Provider = {
    id,
    api: api ?? usualApi(id, url, builtIn),
    url,
    selfHosted,
    ...findKey(id, settings, env),
    idleMs: 1000 * (settings.timeoutSeconds ?? IDLE_SECONDS[selfHosted ? "selfHosted" : "hosted"]),
    settings,
  };
  const isHosted = builtIn?.onlyAtHome ? builtInAt(url) === id : builtIn && id !== "ollama" && !selfHosted;
  const needsKey = isHosted === true && settings.headers === undefined;
  const problem = credentialProblem(provider, needsKey);
  return problem === undefined ? provider : new ModelError("auth", problem);
}

function usualApi(id: string, url: URL, builtIn: BuiltIn | undefined): ApiKind {
  // OpenAI's newer models need its own API, while servers that stand in for it mostly speak only the older one.
  if (id === "openai" && url.hostname === OPENAI_HOST) return "openai-responses";
  if (!builtIn?.onlyAtHome) return builtIn?.api ?? "openai-completions";
  const isHome = builtInAt(url) === id && url.pathname.startsWith(new URL(builtIn.baseUrl).pathname);
  return isHome ? builtIn.api : "openai-completions";
}

function findUrl(id: string, settings: ProviderConfig, builtIn: BuiltIn | undefined, env: Env): URL | ModelError {
  const variable = settings.baseUrl === undefined ? builtIn?.urlVariable : undefined;
  const fromEnv = variable && env[variable]?.trim();
  const source = fromEnv ? variable : `models.providers.${id}.baseUrl`;
  const text = fromEnv || (settings.baseUrl ?? builtIn?.baseUrl ?? "");
  const unfilled = unfilledInUrl(text);
  if (unfilled) return new ModelError("model_not_found", `${source} ${unfilled}.`);
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    return new ModelError("model_not_found", `${source} must be an http or https URL with no login and no query.`);
  }
  return url;
}

function credentialProblem({ id, apiKey, keySource, settings }: Provider, needsKey: boolean): string | undefined {
  if (apiKey === undefined && needsKey) return `The provider "${id}" has no API key. Set ${keySource}.`;
  const headers = Object.entries(settings.headers ?? {});
  const [badName] = headers.find(([name]) => !HEADER_NAME.test(name)) ?? [];
  if (badName !== undefined) return `"${badName}" in models.providers.${id}.headers is not a header name.`;

  const credentials = headers.map(([name, value]) => ({ source: `models.providers.${id}.headers.${name}`, value }));
  if (apiKey !== undefined) credentials.push({ source: keySource, value: apiKey });
  for (const { source, value } of credentials) {
    if (value === "") return `${source} is empty. Set the variable or secret that it names.`;
    if (!HEADER_TEXT.test(value.trim())) return `${source} holds a character that cannot go in an HTTP header.`;
  }
  return undefined;
}

function isSelfHosted({ hostname }: URL): boolean {
  const host = unbracketed(hostname);
  return isIP(host) ? !isPublicAddress(host) : LOCAL_NAME.test(host);
}

const KEY_HEADERS: Partial<Record<ApiKind, string>> = {
  "anthropic-messages": "x-api-key",
  "google-generative-ai": "x-goog-api-key",
};

/** Names are in lower case, as the SDKs' own are, so that these replace them. `undefined` removes one. */
export function headersFor({ api, apiKey, settings }: Provider): Record<string, string | undefined> {
  const keyHeader = KEY_HEADERS[api] ?? "authorization";
  const headers: Record<string, string | undefined> = { [keyHeader]: undefined };
  if (apiKey && (settings.authHeader || keyHeader === "authorization")) headers.authorization = `Bearer ${apiKey}`;
  else headers[keyHeader] = apiKey;
  for (const [name, value] of Object.entries(settings.headers ?? {})) headers[name.toLowerCase()] = value.trim();
  return headers;
}
