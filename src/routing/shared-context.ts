import { traitsOf } from "../../channels/registry.ts";
import { Account, accountIds } from "../config/accounts.ts";
import type { Config } from "../config/schema.ts";
import { linkedName } from "./identity-links.ts";
import { isSenderId } from "./last-route.ts";
import { routeMessage } from "./route.ts";
import { directPolicy, isOpenByDefault, senderList } from "./sender-list.ts";

const ANYONE = "*";

/** The sender IDs that pairing has approved on an account. */
type PairedSenders = (channel: string, accountId: string) => readonly string[];

interface Sharing {
  people: Set<string>;
  /** The keys to change. */
  scopeKeys: Set<string>;
}

function directSenders(config: Config, account: Account, paired: PairedSenders): string[] {
  const policy = account.get("dmPolicy").value;
  if (policy === "disabled" || account.layers.some(({ settings }) => settings.enabled === false)) return [];
  const traits = traitsOf(account.channel);
  const list = account.get("allowFrom").value;
  if (isOpenByDefault(traits, policy, list)) return [ANYONE];
  const allowed = senderList(config, traits, account.channel, list);
  return [
    ...[...allowed.ids].filter((id) => isSenderId(traits, id)),
    ...(allowed.anyone ? [ANYONE] : []),
    ...(directPolicy(traits, policy) === "pairing" ? paired(account.channel, account.id) : []),
  ];
}

/** Who reaches each main session from one channel. IDs on different channels may well be one person's. */
function mainSessions(config: Config, channel: string, paired: PairedSenders): Map<string, Sharing> {
  const traits = traitsOf(channel);
  const sessions = new Map<string, Sharing>();
  for (const accountId of accountIds(config, channel)) {
    for (const id of directSenders(config, new Account(config, channel, accountId), paired)) {
      const route = routeMessage(config, traits, { channel, accountId, peer: { kind: "direct", id } });
      if (route.dmScope !== "main") continue;
      const sharing = sessions.get(route.sessionKey) ?? { people: new Set(), scopeKeys: new Set() };
      sessions.set(route.sessionKey, sharing);
      const overridden = route.binding !== undefined && config.bindings?.[route.binding]?.session?.dmScope;
      sharing.people.add(linkedName(config, channel, id) ?? id);
      sharing.scopeKeys.add(overridden ? `${route.key}.session.dmScope` : "session.dmScope");
    }
  }
  return sessions;
}

/** Warns where several people's direct messages land in one session, so that each can draw out what the others said. */
export function sharedContextWarnings(config: Config, paired: PairedSenders = () => []): string[] {
  return Object.keys(config.channels).flatMap((channel) =>
    [...mainSessions(config, channel, paired)].flatMap(([sessionKey, { people, scopeKeys }]) => {
      if (people.size < 2 && !people.has(ANYONE)) return [];
      const who = people.has(ANYONE) ? "Anyone" : `${people.size} people`;
      return (
        `${who} can send direct messages on ${channel}, and they all share one context (${sessionKey}). ` +
        `Set ${[...scopeKeys].join(" and ")} to "per-channel-peer" to keep them apart.`
      );
    }),
  );
}
