import type { Address } from "../../machines/message.ts";
import { Account } from "../config/accounts.ts";
import { agentConfig, agentName } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { Setting } from "../config/setting.ts";

export interface ModelFacts {
  provider: string;
  /** The model's ID, without its provider. */
  id: string;
  thinkingLevel?: string;
}

/** Its value is empty if there is no prefix. */
export interface Prefix extends Setting<string> {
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
  const shared = { value: config.messages?.responsePrefix, key: "messages.responsePrefix" };
  const { value: template = "", key } = onChannel.value === undefined ? shared : onChannel;
  if (template === "auto") {
    const name = agentConfig(config, agentId).identity?.name?.trim();
    return { value: name ? `[${name}]` : "", key, unresolved: false };
  }

  let unresolved = false;
  const value = template.replace(PLACEHOLDER, (whole, name: string) => {
    const placeholder = name.toLowerCase();
    if (placeholder === "identity.name") return agentName(config, agentId);
    unresolved ||= model === undefined;
    return model ? modelValue(placeholder, model) : whole;
  });
  return { value: value.trim(), key, unresolved };
}
