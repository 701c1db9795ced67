import { PLATFORMS } from "../../../channels/registry.ts";
import { agentConfig, agentSetting, defaultAgentId } from "../agents.ts";
import type { Binding } from "../schema.ts";
import { idOnChannel } from "../sender-ids.ts";
import { holdsBackMore } from "./policies.ts";
import { adviceOn, type Flaw, type Survey } from "./survey.ts";

/** Whether the messages that it misses get more from the default agent, or share a session that it keeps apart. */
function confines({ config }: Survey, { agentId, session }: Binding): boolean {
  const other = defaultAgentId(config);
  const isReviewed = (id: string): boolean => agentSetting(config, id, ({ reviewReplies }) => reviewReplies) === true;
  const separates = (session?.dmScope ?? "main") !== "main" && (config.session?.dmScope ?? "main") === "main";
  const hasFewerTools = holdsBackMore(config, agentConfig(config, agentId).tools, agentConfig(config, other).tools);
  return separates || hasFewerTools || (isReviewed(agentId) && !isReviewed(other));
}

/** A binding is compared with the ID as the adapter gives it. */
function peerFlaw(survey: Survey, { channel, peer }: Binding["match"]): Flaw | undefined {
  const naming = survey.naming(channel);
  if (!naming || !peer || peer.id === "*") return undefined;
  const isDirect = peer.kind === "direct";
  if (!isDirect && PLATFORMS.get(channel)?.roomIdPattern?.test(peer.id)) return undefined;
  const form = isDirect ? naming.sender : naming.room;
  const bare = idOnChannel(peer.id, channel, survey.channels.traits(channel)) ?? peer.id;
  let id = form.spell(bare);
  if (isDirect && naming.masks) id = id && !id.includes("*") && !naming.masks.isClaimable(id) ? bare : undefined;
  if (form.keepsSpelling && id !== undefined) {
    const listed = survey.accountsOn(channel).flatMap((account) => Object.keys(account.get("groups").value ?? {}));
    const spellings = listed.filter((room) => form.spell(room) === id);
    id = spellings.includes(bare) ? bare : (spellings[0] ?? id);
  }
  if (id === peer.id) return undefined;
  const why = `${JSON.stringify(peer.id)} is not how ${channel} gives the ID of a ${isDirect ? "person" : "room"}`;
  return [why, id ? `Write "${id}"` : adviceOn({ ...form, advice: undefined })];
}

function fieldFlaw(survey: Survey, match: Binding["match"]): [key: string[], flaw: Flaw] | undefined {
  const { channel, peer } = match;
  if (!survey.naming(channel)) return undefined;
  const { bindingFields, rooms } = PLATFORMS.get(channel) ?? {};
  const guilds = rooms?.levels.find(({ of }) => of === "guild");
  for (const field of ["guildId", "roles", "teamId"] as const) {
    const ids = [match[field] ?? []].flat();
    const where = bindingFields?.[field];
    if (ids.length === 0) continue;
    if (!where || (where === "inRooms" && peer?.kind === "direct"))
      return [[field], [`those messages on ${channel} have no ${field}`, "Remove it"]];
    if (guilds && !ids.some((id) => guilds.idPattern.test(id)))
      return [[field], ["names are not matched", "Write the ID"]];
  }
  return undefined;
}

function flawOf(survey: Survey, { match }: Binding): [key: string[], flaw: Flaw] | undefined {
  const channel = survey.channelNamed(match.channel);
  if (channel === undefined) {
    const { flaw, isSlip } = survey.unknownChannel(match.channel);
    return isSlip ? [["channel"], flaw] : undefined;
  }
  if (survey.accountsOn(channel).length === 0) return undefined;
  if (channel !== match.channel) return [["channel"], ["it takes the channel's whole name", `Write "${channel}"`]];
  const declared = Object.keys(survey.config.channels[channel]?.accounts ?? {});
  const accounts = declared.length > 0 ? declared : ["default"];
  if (match.accountId !== undefined && ![...accounts, "*"].includes(match.accountId)) {
    return [["accountId"], [`${channel} has no such account`, `Write ${accounts.join(" or ")}, or "*"`]];
  }
  const flaw = peerFlaw(survey, match);
  return flaw ? [["peer", "id"], flaw] : fieldFlaw(survey, match);
}

/** Checks that each binding names a channel, an account and a chat that can be. */
export function checkBindingNames(survey: Survey): void {
  for (const [index, binding] of (survey.config.bindings ?? []).entries()) {
    const [key, flaw] = flawOf(survey, binding) ?? [];
    if (key && flaw) survey.report(["bindings", index, "match", ...key], flaw, confines(survey, binding));
  }
}
