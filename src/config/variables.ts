import type { Environment } from "../../channels/contract.ts";
import { blockOf } from "./key-path.ts";
import { isImportedVariable } from "./secrets/imported.ts";
import { own } from "./setting.ts";

const REFERENCE = /\$(\$?)\{([A-Z_][A-Z0-9_]*)\}/g;
const CREDENTIAL_NAME = /(^|_)(TOKEN|API_KEY|SECRET|PASSWORD)$/;

export interface Substitution {
  text: string;
  /** The values that were put in. */
  used: string[];
  /** The variables that are unset or empty. Their references stay in the text. */
  missing: string[];
}

export function substitute(template: string, env: Environment): Substitution {
  const used: string[] = [];
  const missing: string[] = [];
  const text = template.replace(REFERENCE, (reference, escaped: string, name: string) => {
    if (escaped) return reference.slice(1);
    const value = own(env, name);
    if (value) used.push(value);
    else missing.push(name);
    return value || reference;
  });
  return { text, used, missing };
}

/** Adds the variables of `lower` that `upper` leaves unset or empty. */
export function layOver(upper: Environment, lower: Environment): Environment {
  return { ...upper, ...Object.fromEntries(Object.entries(lower).filter(([name]) => !own(upper, name))) };
}

/** Adds the config's `env.vars`. One that needs a missing variable stays unset. */
export function withConfigVars(env: Environment, vars: unknown): Environment {
  const resolved = Object.entries(blockOf(vars)).flatMap(([name, value]): [string, string][] => {
    if (typeof value !== "string") return [];
    const { text, missing } = substitute(value, env);
    return missing.length === 0 ? [[name, text]] : [];
  });
  return layOver(env, Object.fromEntries(resolved));
}

/** Whether a key or variable gives a proxy's URL with a login in it. */
export function isProxyLogin(name: unknown, value: string): boolean {
  return /(^|_)proxy$/i.test(String(name)) && value.includes("@");
}

/** Adapters and providers read credentials such as `OPENAI_API_KEY` without any key in the config. */
export function credentialsIn(env: Environment): string[] {
  const isCredential = (name: string, value: string): boolean =>
    CREDENTIAL_NAME.test(name) || isImportedVariable(name) || isProxyLogin(name, value);
  return Object.entries(env).flatMap(([name, value]) => (value && isCredential(name, value) ? [value] : []));
}
