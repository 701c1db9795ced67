import type { GroupDmSettings } from "../../../channels/room-layout.ts";
import type { Account } from "../accounts.ts";
import { blockOf, type KeyPath } from "../key-path.ts";
import { roomEntries } from "../room-entries.ts";
import { ACCESS_GROUP, idOnChannel } from "../sender-ids.ts";
import { own } from "../setting.ts";
import { adviceOn, type Flaw, type SettingsBlock, type Survey } from "./survey.ts";

/** Why no sender on a channel has an ID. */
export function senderFlaw(survey: Survey, channel: string, written: string): Flaw | undefined {
  const form = survey.naming(channel)?.sender;
  const id = idOnChannel(written, channel, survey.channels.traits(channel)) ?? written;
  if (!form || form.spell(id) !== undefined) return undefined;
  return [`${JSON.stringify(id)} is not a sender's ID on ${channel}`, adviceOn(form)];
}

/** Why an ID grants nothing, though it can restrict: anyone can take it, as with a bare IRC nick. */
export function claimFlaw(survey: Survey, channel: string, written: string, accounts: Account[]): Flaw | undefined {
  const { masks, sender } = survey.naming(channel) ?? {};
  const id = idOnChannel(written, channel, survey.channels.traits(channel)) ?? written;
  if (!sender || !masks?.isClaimable(id)) return undefined;
  if (!id.includes("*") && accounts.some((account) => account.get(masks.trustKey).value === true)) return undefined;
  return [`anyone can call themselves ${JSON.stringify(id)}`, adviceOn(sender)];
}

function grantFlaw(survey: Survey, channel: string, entry: string, accounts: Account[]): Flaw | undefined {
  // A variable that is not set has a warning of its own.
  if (entry.includes("${")) return undefined;
  return senderFlaw(survey, channel, entry) ?? claimFlaw(survey, channel, entry, accounts);
}

export function groupFlaw({ config }: Survey, name: string): Flaw | undefined {
  const group = own(config.accessGroups, name);
  if (!group) return [`accessGroups has no ${JSON.stringify(name)}`, "Correct the name, or add that group"];
  if (group.type === "message.senders") return undefined;
  return [`a group of the type ${JSON.stringify(group.type)} has no members here`, 'Use the type "message.senders"'];
}

export const groupNamed = (entry: string): string | undefined =>
  entry.startsWith(ACCESS_GROUP) ? entry.slice(ACCESS_GROUP.length).trim() : undefined;

function entryFlaw(survey: Survey, channel: string, entry: string, accounts: Account[]): Flaw | undefined {
  const name = groupNamed(entry);
  if (name === undefined) return entry === "*" ? undefined : grantFlaw(survey, channel, entry, accounts);
  if (own(own(survey.config.accessGroups, name)?.members, channel)) return groupFlaw(survey, name);
  const noMembers: Flaw = [`the group has no members on ${channel}`, `Set accessGroups.${name}.members.${channel}`];
  return groupFlaw(survey, name) ?? noMembers;
}

/** A list that names nobody admits nobody, so a flaw in one only ever allows less. */
function warnOfEach(
  survey: Survey,
  path: KeyPath,
  list: readonly string[] | undefined,
  flawOf: (entry: string) => Flaw | undefined,
): void {
  for (const [index, entry] of (list ?? []).entries()) {
    const flaw = flawOf(entry);
    if (flaw) survey.report([...path, index], flaw, false);
  }
}

function checkBlock(survey: Survey, { channel, path, settings, accounts }: SettingsBlock): void {
  const ofSender = (entry: string): Flaw | undefined => entryFlaw(survey, channel, entry, accounts);
  const room = survey.naming(channel)?.room;
  // A role's ID has the form of a room's, and both are compared as they are written.
  const exactly = (what: string) => (id: string) =>
    room && room.spell(id) !== id ? ([`${JSON.stringify(id)} is not ${what}`, adviceOn(room)] as const) : undefined;
  for (const key of ["allowFrom", "groupAllowFrom", "reactionAllowlist"] as const) {
    warnOfEach(survey, [...path, key], settings[key], ofSender);
  }
  const { groupChannels }: GroupDmSettings = room ? blockOf(settings.dm) : {};
  warnOfEach(survey, [...path, "dm", "groupChannels"], groupChannels, (id) =>
    id === "*" ? undefined : exactly("a room's ID")(id),
  );
  for (const entry of roomEntries(channel, settings, path)) {
    warnOfEach(survey, [...entry.path, "allowFrom"], entry.settings.allowFrom, ofSender);
    warnOfEach(survey, [...entry.path, "users"], entry.settings.users, ofSender);
    warnOfEach(survey, [...entry.path, "roles"], entry.settings.roles, exactly("a role's ID"));
  }
}

/**
 * Files each list of a map under its channel's ID, where it is looked up. The list of a misspelt channel would give
 * way to that of `"*"`.
 */
function fileByChannel(survey: Survey, path: KeyPath, lists: Record<string, string[]>, fallsBack: boolean): void {
  for (const [name, list] of Object.entries(lists)) {
    const channel = name === "*" ? name : survey.channelNamed(name);
    if (channel === undefined) {
      const { flaw, isSlip } = survey.unknownChannel(name);
      survey.report([...path, name], flaw, isSlip && fallsBack && !list.includes("*"));
    } else if (channel !== name) {
      lists[channel] = [...(own(lists, channel) ?? []), ...list];
      Reflect.deleteProperty(lists, name);
    }
  }
}

/** For a list that holds on every channel. An entry has to fit one of those that run. */
function flawEverywhere(survey: Survey, entry: string): Flaw | undefined {
  const named = survey.channelNamed(entry.split(":", 1)[0] ?? "");
  const running = survey.accounts.map(({ channel }) => channel).filter((channel) => channel === (named ?? channel));
  const flaws = running.map((channel) => entryFlaw(survey, channel, entry, survey.accountsOn(channel)));
  return flaws.includes(undefined) ? undefined : flaws[0];
}

function checkCommandLists(survey: Survey): void {
  const path = ["commands", "allowFrom"];
  const lists = survey.config.commands?.allowFrom ?? {};
  fileByChannel(survey, path, lists, own(lists, "*") !== undefined);
  for (const [channel, list] of Object.entries(lists)) {
    if (channel === "webchat" && !list.includes("*")) {
      survey.report([...path, channel], ["whoever is signed in to WebChat is an owner", "Remove the list"], true);
    }
    warnOfEach(survey, [...path, channel], list, (entry) =>
      channel === "*" ? flawEverywhere(survey, entry) : entryFlaw(survey, channel, entry, survey.accountsOn(channel)),
    );
  }
}

function checkAccessGroups(survey: Survey): void {
  for (const [name, { members = {} }] of Object.entries(survey.config.accessGroups ?? {})) {
    const path = ["accessGroups", name, "members"];
    fileByChannel(survey, path, members, false);
    for (const [channel, list] of Object.entries(members)) {
      if (channel === "*") {
        const flaw = ["the same ID on another platform is another person", "List the members by channel"] as const;
        survey.report([...path, channel], flaw, false);
      }
      warnOfEach(survey, [...path, channel], list, (entry) => {
        if (groupNamed(entry) !== undefined) return ["a group cannot hold another", "List that group's members here"];
        return entry === "*" ? undefined : grantFlaw(survey, channel, entry, survey.accountsOn(channel));
      });
    }
  }
}

/** For an entry of the form `<channel>:<id>`. */
function qualifiedFlaw(survey: Survey, entry: string): Flaw | undefined {
  if (entry.includes("${")) return undefined;
  const [, prefix = "", id = ""] = /^([^:]+):(.*)$/s.exec(entry) ?? [];
  const channel = survey.channelNamed(prefix);
  if (channel !== undefined && id.trim() !== "*") return grantFlaw(survey, channel, entry, survey.accountsOn(channel));
  if (channel === undefined && prefix !== "" && groupNamed(entry) === undefined)
    return survey.unknownChannel(prefix).flaw;
  return [`${JSON.stringify(entry)} is not one person on one channel`, 'Write "<channel>:<id>"'];
}

/** Checks the lists that let senders in or give them a say. */
export function checkSenderLists(survey: Survey): void {
  const { commands, approvals, budgets } = survey.config;
  checkAccessGroups(survey);
  for (const block of survey.blocks()) checkBlock(survey, block);
  checkCommandLists(survey);
  const ofPerson = (entry: string): Flaw | undefined => qualifiedFlaw(survey, entry);
  warnOfEach(survey, ["commands", "ownerAllowFrom"], commands?.ownerAllowFrom, ofPerson);
  warnOfEach(survey, ["approvals", "approvers"], approvals?.approvers, ofPerson);
  warnOfEach(survey, ["budgets", "exempt"], budgets?.exempt, ofPerson);
}
