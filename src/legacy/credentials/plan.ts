import type { StoredSecret } from "../../../storage/legacy/credentials.ts";
import { findKey } from "../../agent/models/keys.ts";
import { keyVariableOf, providerIds } from "../../agent/models/providers.ts";
import { defaultAgentId } from "../../config/agents.ts";
import { blockOf, formatPath, listOf, valueAt } from "../../config/key-path.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { profileVariable, providerVariable, storeVariable } from "../../config/secrets/imported.ts";
import { own } from "../../config/setting.ts";
import type { Profile } from "./profiles.ts";
import type { Stored } from "./stores.ts";

/** What becomes of one stored key or secret. It holds no value. */
export interface CredentialReport {
  /** Such as `The key "anthropic:default"`. */
  what: string;
  /** `new` is to be copied, `present` needs no copying, `left` is lost, and nothing needs one that is `unused`. */
  status: "new" | "present" | "left" | "unused";
  /** The variable that holds it, or will. */
  variable?: string;
  /** Why it is left and what to do instead, or what else to know. In sentences. */
  note?: string;
}

const quoted = JSON.stringify;
const keyOf = (provider: string): string => formatPath(["models", "providers", provider, "apiKey"]);
const outrankedBy = (variable: string): string =>
  `The variable ${variable} holds another value, which is used. Remove it to use this one, as OpenClaw did.`;
const SECOND_PROVIDER =
  "To use it too, add a provider of another name with it as apiKey, and choose that provider's model";

/** Decides which of OpenClaw's keys are copied, and to which variables. */
export class Plan {
  readonly reports: CredentialReport[] = [];
  /** By variable. */
  readonly values = new Map<string, string>();
  readonly #usedSecrets: Set<string>;

  constructor(
    private readonly loaded: LoadedConfig,
    private readonly written: unknown,
    private readonly stored: Stored,
  ) {
    this.#usedSecrets = new Set(loaded.storeNames);
    const profiles = stored.profiles.map((profile) => this.#resolved(profile));
    const named = this.#planNamed(profiles);
    for (const provider of new Set(profiles.map((profile) => profile.provider))) {
      const rest = profiles.filter((profile) => profile.provider === provider && !named.includes(profile));
      this.#planProvider(provider, rest);
    }
    for (const secret of stored.secrets) this.#planSecret(secret);
    this.#planMissing();
  }

  #secret(name: unknown): StoredSecret | undefined {
    return this.stored.secrets.find((secret) => secret.name === name && !secret.isPersonal && secret.value !== "");
  }

  #resolved(profile: Profile): Profile {
    const { content } = profile;
    if (!("reference" in content) || content.reference.source !== "store") return profile;
    const secret = this.#secret(content.reference.id);
    if (!secret) return { ...profile, content: { flaw: "It refers to a secret that the store does not have." } };
    this.#usedSecrets.add(secret.name);
    return { ...profile, content: { key: secret.value.trim() } };
  }

  #take(what: string, variable: string, value: string, note?: string): void {
    const current = own(this.loaded.env, variable);
    if (!current) this.values.set(variable, value);
    const kept = current && current !== value ? `${variable} already holds another value, which is kept.` : undefined;
    this.reports.push({ what, status: current ? "present" : "new", variable, note: kept ?? note });
  }

  #leave(what: string, note: string, status: "left" | "unused" = "left"): void {
    this.reports.push({ what, status, note });
  }

  #takeProfile(profile: Profile, variable: string, note?: string): void {
    const { content, provider } = profile;
    if ("key" in content) return this.#take(nameOf(profile), variable, content.key, note);
    const usual = keyVariableOf(provider);
    if ("flaw" in content)
      return this.#leave(nameOf(profile), `${content.flaw} Get an API key, and set ${this.#placeFor(provider)}.`);
    const { source, provider: alias, id } = content.reference;
    const inUse = findKey(provider, own(this.loaded.config.models?.providers, provider) ?? {}, this.loaded.env);
    if (source === "env" && (id === inUse.keySource || (id === usual && inUse.apiKey === undefined))) {
      const unset = inUse.apiKey === undefined ? `It refers to ${usual}, which is not set here.` : undefined;
      this.reports.push({
        what: nameOf(profile),
        status: unset ? "left" : "present",
        variable: String(id),
        note: unset,
      });
      return;
    }
    const fix = `Set ${keyOf(provider)} to ${quoted({ source, provider: alias, id })}.`;
    this.#leave(nameOf(profile), `It only refers to a key that is kept elsewhere. ${fix}`);
  }

  #placeFor(provider: string): string {
    return (this.#writtenKey(provider) === undefined && keyVariableOf(provider)) || keyOf(provider);
  }

  #writtenKey(provider: string): unknown {
    return valueAt(this.written, ["models", "providers", provider, "apiKey"]);
  }

  /** The profiles whose IDs stand as an `apiKey` in the config. */
  #planNamed(profiles: readonly Profile[]): Profile[] {
    const ids = new Set(providerIds(this.loaded.config).map((provider) => this.#writtenKey(provider)));
    const named = [...ids].flatMap((id) => profiles.find((profile) => profile.id === id) ?? []);
    for (const profile of named) this.#takeProfile(profile, profileVariable(profile.id));
    return named;
  }

  /** The profiles that OpenClaw would try, first choice first. */
  #inOrder(provider: string, profiles: readonly Profile[]): Profile[] {
    const chosen = profiles[0]?.order ?? valueAt(this.written, ["auth", "order", provider]);
    const listed = Object.keys(blockOf(valueAt(this.written, ["auth", "profiles"])));
    const order = Array.isArray(chosen) ? listOf(chosen) : listed;
    const named = order.flatMap((id) => profiles.filter((profile) => profile.id === id));
    const tried = named.length > 0 && Array.isArray(chosen) ? named : [...new Set([...named, ...profiles])];
    const usable = tried.filter(({ content }) => !("flaw" in content));
    return [...usable.filter((one) => !this.#isAnothers(one)), ...usable.filter((one) => this.#isAnothers(one))];
  }

  #isAnothers({ agentId }: Profile): boolean {
    return agentId !== undefined && agentId !== defaultAgentId(this.loaded.config);
  }

  #planProvider(provider: string, profiles: readonly Profile[]): void {
    const { config, env } = this.loaded;
    const variable = providerVariable(provider);
    const id = providerIds(config).find((known) => known.toLowerCase() === provider);
    const inUse = findKey(id ?? provider, own(config.models?.providers, id ?? provider) ?? {}, env);
    const other = inUse.apiKey !== undefined && inUse.keySource !== variable ? inUse.keySource : undefined;
    const isInConfig = other?.startsWith("models.") === true;
    // One agent's key must not stand in for the key that the others use.
    const first = this.#inOrder(provider, profiles).find((one) => !isInConfig && !(other && this.#isAnothers(one)));
    const keyIn = (profile?: Profile): string | undefined =>
      profile && "key" in profile.content ? profile.content.key : undefined;

    if (first) {
      const notes = [
        other && keyIn(first) !== inUse.apiKey && outrankedBy(other),
        this.#isAnothers(first) && "Every agent can use it here.",
        id === undefined && `It is of no use until models.providers has ${quoted(provider)}, with a baseUrl.`,
      ];
      this.#takeProfile(first, variable, notes.filter(Boolean).join(" ") || undefined);
    }
    const named = this.values.get(profileVariable(String(this.#writtenKey(id ?? provider))));
    for (const profile of profiles) {
      const what = nameOf(profile);
      const key = keyIn(profile);
      if (profile === first) continue;
      if (key !== undefined && [keyIn(first), named, inUse.apiKey].includes(key)) {
        this.#leave(what, "It is the same as a key that is used.", "unused");
      } else if ("flaw" in profile.content) {
        if (first || inUse.apiKey)
          this.#leave(what, `${profile.content.flaw} An API key is used, and billed, instead.`);
        else this.#takeProfile(profile, variable);
      } else if (this.#isAnothers(profile)) {
        this.#leave(what, `All agents share one key for a provider. ${SECOND_PROVIDER} for that agent.`);
      } else if (isInConfig && named === undefined) {
        this.#leave(what, `${other} is used. To use this key, remove that one and run chartroom migrate again.`);
      } else this.#leave(what, `A provider has one key. ${SECOND_PROVIDER} as a fallback.`);
    }
  }

  #planSecret({ name, value, isPersonal }: StoredSecret): void {
    const what = `The stored secret ${quoted(name)}`;
    if (isPersonal) this.#leave(what, "It is one person's own account, and here everyone uses the gateway's keys.");
    else if (this.loaded.storeNames.includes(name) && value !== "") {
      const differs = (own(this.loaded.env, name) || value) !== value;
      this.#take(what, storeVariable(name), value, differs ? outrankedBy(name) : undefined);
    } else if (!this.#usedSecrets.has(name))
      this.#leave(what, "No setting that Chartroom reads refers to it.", "unused");
  }

  /** What the gateway needs, or OpenClaw read, and the stores do not have. */
  #planMissing(): void {
    const { env, storeNames } = this.loaded;
    for (const name of storeNames) {
      if (!this.#secret(name) && !own(env, name) && !own(env, storeVariable(name)))
        this.#leave(
          `The stored secret ${quoted(name)}`,
          `The config refers to it, but it was not found. Set the variable ${name}.`,
        );
    }
    const auth = blockOf(valueAt(this.written, ["gateway", "auth"]));
    for (const kind of ["token", "password"]) {
      const name = `GATEWAY_${kind.toUpperCase()}`;
      if (!env[`OPENCLAW_${name}`] || env[`CHARTROOM_${name}`] || auth[kind] || (auth.mode ?? kind) !== kind) continue;
      const fix = `To keep that ${kind}, set gateway.auth.${kind} to "\${OPENCLAW_${name}}", which both gateways read.`;
      this.#leave(`The variable OPENCLAW_${name}`, `Chartroom does not read it by itself. ${fix}`);
    }
  }
}

function nameOf({ id, agentId }: Profile): string {
  return `The key ${quoted(id)}${agentId === undefined ? "" : ` of the agent ${quoted(agentId)}`}`;
}
