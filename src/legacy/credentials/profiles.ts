import { jsonIn } from "../../../channels/json.ts";
import { type Block, blockOf, isBlock, listOf, valueAt } from "../../config/key-path.ts";

/** A key, a reference to one, or why it is of no use here. */
export type Content = { key: string } | { reference: Block } | { flaw: string };

/** One of OpenClaw's auth profiles. */
export interface Profile {
  id: string;
  provider: string;
  /** Set if only this agent uses it. */
  agentId?: string;
  content: Content;
  /** The IDs that its store allows for the provider, first choice first. */
  order?: unknown[];
}

/** Their tokens are subscriptions, which their APIs do not take as keys. */
const SUBSCRIPTIONS = new Set(["anthropic", "openai", "openai-codex", "github-copilot"]);

const KEY_TYPES = new Set<unknown>(["api_key", "apiKey", "token"]);

const LOGIN = { flaw: "It is an OAuth or subscription login, which Chartroom cannot use." };

function contentOf(provider: string, entry: Block): Content {
  const type = entry.type ?? entry.mode ?? "api_key";
  const given = type === "token" ? (entry.tokenRef ?? entry.token) : (entry.keyRef ?? entry.key ?? entry.apiKey);
  const key = typeof given === "string" ? given.trim() : "";
  if (type === "oauth" || key.startsWith("sk-ant-oat")) return LOGIN;
  if (type === "token" && SUBSCRIPTIONS.has(provider) && !key.startsWith("sk-ant-api")) return LOGIN;
  if (type === "token" && entry.expires !== undefined) return { flaw: "It is a token that expires." };
  if (!KEY_TYPES.has(type)) return { flaw: "It is of a kind that is not known." };
  if (valueAt(entry, ["setup", "replacement"])) return { flaw: "It was saved, but never put to use." };
  if (isBlock(given) && typeof given.source === "string" && typeof given.id === "string") return { reference: given };
  const variable = /^\$\{?([A-Z][A-Z0-9_]*)\}?$/.exec(key)?.[1];
  if (variable) return { reference: { source: "env", id: variable } };
  return key ? { key } : { flaw: "It holds no key in plain text." };
}

function parseObject(json: string): Block {
  // The parser's message would quote the keys.
  const parsed = jsonIn(json);
  if (isBlock(parsed)) return parsed;
  throw new Error("its auth profiles are not a JSON object");
}

/** Reads a store's JSON. The oldest files are only a map from providers to keys. */
export function parseProfiles(json = "{}", stateJson = "{}", agentId?: string): Profile[] {
  const store = parseObject(json);
  const orders = { ...blockOf(store.order), ...blockOf(parseObject(stateJson).order) };
  const isFlat = !("profiles" in store || "version" in store);
  return Object.entries(isFlat ? store : blockOf(store.profiles)).map(([name, value]) => {
    const entry = blockOf(value);
    const provider = (typeof entry.provider === "string" ? entry.provider : name.replace(/:.*/s, ""))
      .trim()
      .toLowerCase();
    const order = Object.hasOwn(orders, provider) ? listOf(orders[provider]) : undefined;
    return { id: isFlat ? `${provider}:default` : name, provider, agentId, content: contentOf(provider, entry), order };
  });
}
