import { createHmac, randomBytes } from "node:crypto";
import { firstItems } from "../../../machines/key-list.ts";

/** The fields whose strings are the machines' own words. Any other is private, so a new field starts out hidden. */
const VOCABULARY = new Set(["type", "kind", "mode", "drop", "visibleReplies", "purpose", "effect", "failure", "phase"]);
/** The router lists every session that is awake in each snapshot. */
const LONGEST_LIST = 50;

export type Disguise = (text: string) => string;

/** Gives equal strings equal aliases. The key is random, since a phone number could be found from a plain hash. */
export function createAliases(): Disguise {
  const key = randomBytes(32);
  return (text) => {
    const agent = /^agent:[\w-]+:/.exec(text)?.[0] ?? "";
    return `${agent}~${createHmac("sha256", key).update(text).digest("hex").slice(0, 10)}`;
  };
}

/** A copy of an event or a context with its private strings disguised and its long lists cut. */
export function redacted<T>(data: T, disguise: Disguise): T {
  const replace = (field: string, value: unknown): unknown => {
    if (typeof value === "string") return VOCABULARY.has(field) ? value : disguise(value);
    return Array.isArray(value) ? firstItems(value as string[], LONGEST_LIST) : value;
  };
  return JSON.parse(JSON.stringify(data, replace)) as T;
}
