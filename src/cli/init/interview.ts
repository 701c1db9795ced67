import { loadManuals } from "../../../channels/built-in.ts";
import type { Environment } from "../../../channels/contract.ts";
import type { Field } from "../../../channels/manual.ts";
import { httpUrl } from "../../../channels/shared/settings.ts";
import { keyVariableOf } from "../../agent/models/providers.ts";
import { own } from "../../config/setting.ts";
import { UsageError } from "../../errors.ts";
import type { Asker, Question } from "./asker.ts";
import { type Answers, objectionTo, PROVIDERS, usualModel, valueOf } from "./plan.ts";

export interface InitFlags {
  model?: string;
  baseUrl?: string;
  channel?: string;
  set?: Record<string, string>;
}

const NO_CHANNEL = "none";

/** Gathers the answers: from the flags, and where those are silent from the asker. */
export class Interview {
  readonly #secrets: Record<string, string> = {};
  readonly #missing: string[] = [];

  constructor(
    private readonly asker: Asker,
    private readonly flags: InitFlags,
    private readonly env: Environment,
    /** The variables that `.env` has already. */
    private readonly saved: Environment,
  ) {}

  async run(): Promise<Answers> {
    const model = await this.#model();
    const channel = await this.#channel();
    return { ...model, ...channel, secrets: this.#secrets, missing: this.#missing };
  }

  async #model(): Promise<Pick<Answers, "model" | "baseUrl" | "keyVariable">> {
    const flag = "--model PROVIDER/MODEL";
    const ref =
      this.flags.model?.trim() ?? (await this.asker.choose({ message: "Which model provider?", flag }, PROVIDERS));
    const [provider = "", ...rest] = ref.split("/");
    if (!/^[a-z][\w-]*$/i.test(provider)) throw new UsageError(`Write it as ${flag}, such as ollama/llama3.3.`);
    if (provider === "demo" && this.flags.baseUrl !== undefined) throw new UsageError("The demo takes no --base-url.");
    if (provider === "demo") return { model: "demo/demo" };

    const builtInVariable = keyVariableOf(provider);
    const baseUrl = await this.#answer(this.flags.baseUrl, builtInVariable === undefined, {
      message: "The server's address, such as http://127.0.0.1:1234/v1",
      flag: "--base-url URL",
      check: (url) => httpUrl.safeParse(url).error?.issues[0]?.message,
    });
    const id =
      rest.join("/") || (await this.asker.text({ message: "Which model?", flag, initial: usualModel(provider) }));
    const variable = builtInVariable ?? `${provider.toUpperCase().replaceAll("-", "_")}_API_KEY`;
    const isOptional = baseUrl !== "";
    const hasKey = provider !== "ollama" && (await this.#secret(variable, "API key", isOptional));
    return { model: `${provider}/${id}`, baseUrl: baseUrl || undefined, keyVariable: hasKey ? variable : undefined };
  }

  async #channel(): Promise<Pick<Answers, "channel" | "settings">> {
    const manuals = await loadManuals();
    const names = manuals.map(({ id, name }) => [id, name] as const);
    const choices = { [NO_CHANNEL]: "Only the built-in web chat", ...Object.fromEntries(names) };
    const question = { message: "Where will you chat with it?", flag: "--channel ID", initial: NO_CHANNEL };
    const channel = this.flags.channel?.trim().toLowerCase() ?? (await this.asker.choose(question, choices));
    if (!own(choices, channel)) throw new UsageError(`--channel must be one of ${Object.keys(choices).join(", ")}.`);

    const { fields = [], fixed } = manuals.find(({ id }) => id === channel) ?? {};
    this.#refuseOtherKeys(channel, fields);
    const settings: Answers["settings"] = {};
    for (const field of fields) {
      const value = await this.#field(channel, field);
      if (value !== "") settings[field.key] = valueOf(field, value);
    }
    return { channel: channel === NO_CHANNEL ? undefined : channel, settings: { ...settings, ...fixed } };
  }

  #refuseOtherKeys(channel: string, fields: readonly Field[]): void {
    const open = fields.flatMap(({ key, variable }) => (variable ? [] : key));
    const other = Object.keys(this.flags.set ?? {}).find((key) => !open.includes(key));
    if (other === undefined) return;
    const { variable } = fields.find(({ key }) => key === other) ?? {};
    throw new UsageError(
      variable
        ? `Other users can read a command line, so give ${other} in the variable ${variable}.`
        : `For the channel ${channel}, --set takes ${open.join(", ") || "no key"}. Add ${other} to the file afterwards.`,
    );
  }

  async #field(channel: string, field: Field): Promise<string> {
    const { key, question: message, variable, isOptional } = field;
    if (variable) return (await this.#secret(variable, message, false)) ? `\${${variable}}` : "";
    const check = (typed: string): string | undefined => objectionTo(channel, field, typed);
    return this.#answer(own(this.flags.set, key), true, { message, flag: `--set ${key}=VALUE`, isOptional, check });
  }

  async #answer(given: string | undefined, isAsked: boolean, question: Question): Promise<string> {
    if (given === undefined) return isAsked ? this.asker.text(question) : "";
    const objection = question.check?.(given.trim());
    if (objection) throw new UsageError(`${question.flag}: ${objection}.`);
    return given.trim();
  }

  /** Says whether the config is to refer to the variable. Only a typed value replaces a saved one. */
  async #secret(variable: string, name: string, isOptional: boolean): Promise<boolean> {
    const isSaved = Boolean(this.saved[variable]);
    const fromEnv = this.env[variable]?.trim();
    const otherwise = isOptional ? "if there is none" : "to add it later";
    const hint = isSaved ? "keeps the saved one" : fromEnv ? `takes ${variable}` : otherwise;
    const value = (await this.asker.secret(`${name} (Enter ${hint})`)) || (isSaved ? undefined : fromEnv);
    if (value) this.#secrets[variable] = value;
    else if (!isSaved && isOptional) return false;
    else if (!isSaved) this.#missing.push(variable);
    return true;
  }
}
