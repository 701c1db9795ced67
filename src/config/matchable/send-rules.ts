import type { IdForm } from "../../../channels/naming.ts";
import { PLATFORMS } from "../../../channels/registry.ts";
import type { PeerKind } from "../../../machines/message.ts";
import type { Account } from "../accounts.ts";
import { agentIds } from "../agents.ts";
import { dmScopesInUse } from "../dm-scopes.ts";
import { DEFAULT_AGENT } from "../ids.ts";
import { blockOf } from "../key-path.ts";
import type { Config } from "../schema.ts";
import { adviceOn, type Flaw, type Survey } from "./survey.ts";

/** The kinds of room that can be admitted. Where rooms have a layout of their own, a group is a group DM. */
function roomKindsOf(survey: Survey, channel: string): readonly PeerKind[] {
  const kinds = survey.naming(channel)?.roomKinds;
  if (!kinds) return ["group", "channel"];
  const accounts = PLATFORMS.get(channel)?.rooms ? survey.accountsOn(channel) : [];
  const areOff = (account: Account): boolean => account.first(({ dm }) => blockOf(dm).groupEnabled) !== true;
  return accounts.length > 0 && accounts.every(areOff) ? kinds.filter((kind) => kind !== "group") : kinds;
}

/** The platform has the kind, and the config admits no chat of it. So a rule that denies it is already met. */
function isShutOut(survey: Survey, channel: string, kind: PeerKind): boolean {
  const kinds: readonly PeerKind[] = survey.naming(channel)?.roomKinds ?? [];
  return kinds.includes(kind) && !roomKindsOf(survey, channel).includes(kind);
}

function kindFlaw(survey: Survey, channel: string, kind: PeerKind): Flaw | undefined {
  const kinds = roomKindsOf(survey, channel);
  if (kind === "direct" || kinds.includes(kind)) return undefined;
  if (isShutOut(survey, channel, kind)) {
    const why = `on ${channel} a "${kind}" is a group DM, and those are not admitted`;
    return [why, `Write "${kinds[0]}" if you mean its rooms, or remove the rule`];
  }
  return [`no chat that ${channel} admits is of the kind "${kind}"`, `Write "${kinds[0]}"`];
}

function roomsShareMain({ session, bindings = [] }: Config): boolean {
  return session?.groupScope === "main" && !bindings.some((binding) => binding.session?.groupScope === "per-group");
}

/** A prefix may end anywhere in an ID, so it only has to be the start of one as keys spell it. */
function idFlaw(form: IdForm | undefined, rest: string): Flaw | undefined {
  const id = rest.replace(/:(?:(?:thread|topic)(?::.*)?)?$/s, "");
  if (!form || id === "") return undefined;
  const endings = Array.from({ length: form.example.length + 1 }, (_, at) => form.example.slice(at));
  const isId = (text: string): boolean => form.spell(text)?.toLowerCase() === text.toLowerCase();
  if (endings.some((ending) => isId(id + ending) || isId((id + ending).toUpperCase()))) return undefined;
  const spelled = form.spell(id);
  return [`no ID there begins with ${JSON.stringify(id)}`, spelled ? `Write "${spelled}"` : adviceOn(form)];
}

/** What follows the channel in a session's key. */
function flawAfterChannel(survey: Survey, channel: string, rest: string): Flaw | undefined {
  const scopes = dmScopesInUse(survey.config);
  const naming = survey.naming(channel);
  const accounts = scopes.has("per-account-channel-peer") ? survey.accountsOn(channel) : [];
  const direct = [...(scopes.has("per-channel-peer") ? [""] : []), ...accounts.map(({ id }) => `${id}:`)];
  const kinds = roomsShareMain(survey.config) ? [] : roomKindsOf(survey, channel);
  const heads = [...direct.map((account) => `${account}direct:`), ...kinds.map((kind) => `${kind}:`)];
  if (heads.length === 0) return [`every chat on ${channel} is in the main session`, "Match on channel and chatType"];
  const text = rest.replace(/^((?:[^:]+:)?)dm(?=:|$)/, "$1direct");
  if (heads.some((head) => head.startsWith(text))) return undefined;
  const head = heads.find((one) => text.startsWith(one));
  if (head === undefined) {
    const fix = /(?:^|:)direct(?::|$)/.test(text)
      ? 'Match on channel and chatType "direct", or set session.dmScope to "per-channel-peer"'
      : "Copy the key from chartroom sessions list";
    return [`the keys of sessions there go on with ${heads.map((one) => `"${one}"`).join(" or ")}`, fix];
  }
  const id = text.slice(head.length);
  if (!head.endsWith("direct:")) return idFlaw(naming?.room, id);
  const linked = Object.keys(survey.config.session?.identityLinks ?? {});
  // A key may end within a part of the sender's ID, or have the name that it is linked to.
  const isFree = naming?.masks || id.startsWith("uuid") || linked.some((name) => name.toLowerCase().startsWith(id));
  return isFree || (naming?.has === "phoneNumbers" && /[a-z@]/.test(id)) ? undefined : idFlaw(naming?.sender, id);
}

/** Programs may name sessions as they like, so only what begins as routing's keys do is judged. */
function flawAfterAgent(survey: Survey, rest: string): Flaw | undefined {
  const [, first, after = ""] = /^([^:]+):(.*)$/s.exec(rest) ?? [];
  if (first === undefined) return undefined;
  if (first === "direct" || first === "dm") {
    if (dmScopesInUse(survey.config).has("per-peer")) return undefined;
    return ['keys begin so only under the dmScope "per-peer"', 'Match on chatType "direct"'];
  }
  if (first === "group" || first === "channel") return ["a room's key begins with its channel", "Match on chatType"];
  const channel = survey.channelNamed(first);
  if (channel === undefined) {
    const { flaw, isSlip } = survey.unknownChannel(first);
    return isSlip ? flaw : undefined;
  }
  if (channel !== first) return ["keys have the channel's whole name", `Write "${channel}"`];
  return survey.accountsOn(channel).length > 0 ? flawAfterChannel(survey, channel, after) : undefined;
}

function prefixFlaw(survey: Survey, written: string, isRaw: boolean): Flaw | undefined {
  const { config } = survey;
  const prefix = written.trim().toLowerCase();
  if (prefix.includes("${")) return ["its variable is not set", "Set it"];
  if (/(?:^|:)\*|\*$/.test(prefix)) return ["a prefix is no pattern", "End it before the *"];
  const [, agent, rest] = /^agent:([^:]+):(.*)$/s.exec(prefix) ?? [];
  if (agent === undefined || rest === undefined) {
    if (prefix.startsWith("agent:") || "agent:".startsWith(prefix)) return undefined;
    return isRaw ? ['a whole key begins with "agent:<id>:"', "Use keyPrefix"] : flawAfterAgent(survey, prefix);
  }
  const agents = [...new Set([...agentIds(config), DEFAULT_AGENT])];
  // Where none is declared, a binding may name any agent.
  if (Object.keys(blockOf(config.agents?.entries)).length > 0 && !agents.includes(agent)) {
    return [`there is no agent "${agent}"`, `Name one of ${agents.join(", ")}`];
  }
  return flawAfterAgent(survey, rest);
}

/** Checks the rules of `session.sendPolicy`, and spells out their channels, in place. */
export function checkSendRules(survey: Survey): void {
  for (const [index, { action, match = {} }] of (survey.config.session?.sendPolicy?.rules ?? []).entries()) {
    const report = (key: string, flaw: Flaw | undefined, isMissed = true): void => {
      if (flaw)
        survey.report(["session", "sendPolicy", "rules", index, "match", key], flaw, isMissed && action === "deny");
    };
    const channel = match.channel === undefined ? undefined : survey.channelNamed(match.channel);
    if (channel !== undefined) match.channel = channel;
    else if (match.channel !== undefined) {
      const { flaw, isSlip } = survey.unknownChannel(match.channel);
      report("channel", flaw, isSlip);
    }
    const { chatType, keyPrefix, rawKeyPrefix } = match;
    if (channel !== undefined && chatType !== undefined)
      report("chatType", kindFlaw(survey, channel, chatType), !isShutOut(survey, channel, chatType));
    if (keyPrefix !== undefined) report("keyPrefix", prefixFlaw(survey, keyPrefix, false));
    if (rawKeyPrefix !== undefined) report("rawKeyPrefix", prefixFlaw(survey, rawKeyPrefix, true));
  }
}
