import type { Address } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig, agentName } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";

export interface ModelFacts {
  provider: string;
  /** The model's ID, without its provider. */
  id: string;
  thinkingLevel?: string;
}

export interface Prefix {
  /** Empty if there is no prefix. */
  value: string;
  /** The value still holds a placeholder for a model that is not known. A tool's send then goes without a prefix. */
  unresolved: boolean;
}

const PLACEHOLDER = /\{(model|modelFull|provider|thinkingLevel|think|identity\.name)\}/gi;

function modelValue(placeholder: string, { provider, id, thinkingLevel = "off" }: ModelFacts): string {
  if (placeholder === "model") return id;
  if (placeholder === "provider") return provider;
  return placeholder === "modelfull" ? `${provider}/${id}` : thinkingLevel;
}

/** What opens the replies that an agent sends through an account. */
export function responsePrefix(
  config: Config,
  agentId: string,
  { channel, accountId }: Pick<Address, "channel" | "accountId">,
  model?: ModelFacts,
): Prefix {
  const onChannel = new Account(config, channel, accountId).get("responsePrefix");
  const template = onChannel.value ?? config.messages?.responsePrefix ?? "";
  if (template === "auto") {
    const name = agentConfig(config, agentId).identity?.name?.trim();
    return { value: name ? `[${name}]` : "", unresolved: false };
  }

  let unresolved = false;
  const value = template.replace(PLACEHOLDER, (whole, name: string) => {
    const placeholder = name.toLowerCase();
    if (placeholder === "identity.name") return agentName(config, agentId);
    unresolved ||= model === undefined;
    return model ? modelValue(placeholder, model) : whole;
  });
  return { value: value.trim(), unresolved };
}
