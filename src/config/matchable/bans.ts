import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Account } from "../accounts.ts";
import { idOnChannel } from "../sender-ids.ts";
import { own } from "../setting.ts";
import { groupFlaw, groupNamed } from "./sender-lists.ts";
import { adviceOn, type Flaw, namingOf, type SettingsBlock, type Survey } from "./survey.ts";

/** Why a ban on one ID would keep nobody out of some of these accounts. */
export function banFlaw(
  channels: ChannelRegistry,
  channel: string,
  written: string,
  accounts: Account[],
): Flaw | undefined {
  const id = idOnChannel(written, channel, channels.traits(channel)) ?? written;
  if (id === "" || id === "*") return ["it is not one sender", "Write their ID"];
  const { sender, masks } = namingOf(channels, channel) ?? {};
  if (!sender) return undefined;
  const trustsNames = masks && accounts.every((account) => account.get(masks.trustKey).value === true);
  const isName = masks?.isClaimable(id) === true && !(trustsNames && /^[^!]+$/.test(id));
  if (sender.spell(id) !== undefined && !isName) return undefined;
  // A platform's own advice would offer masks, which a ban does not take.
  const fix = adviceOn(masks ? { ...sender, advice: undefined } : sender);
  return [`${JSON.stringify(id)} is not a sender's ID on ${channel}`, fix];
}

function checkGroup(survey: Survey, { channel, accounts }: SettingsBlock, name: string): void {
  const path = ["accessGroups", name, "members"];
  const members = own(survey.config.accessGroups, name)?.members ?? {};
  for (const [index, member] of (own(members, channel) ?? []).entries()) {
    const flaw: Flaw | undefined = /^accessGroup:|\$\{/.test(member)
      ? [`${JSON.stringify(member)} is not one sender`, "Write their ID"]
      : banFlaw(survey.channels, channel, member, accounts);
    if (flaw) survey.report([...path, channel, index], flaw, true);
  }
  for (const key of Object.keys(members)) {
    const isLost = key === "*" || (survey.channelNamed(key) === undefined && survey.unknownChannel(key).isSlip);
    if (isLost) survey.report([...path, key], ["members are looked up by their channel", `Write "${channel}"`], true);
  }
}

/** Checks each `denyFrom`, and the access groups that it names. */
export function checkBans(survey: Survey): void {
  for (const block of survey.blocks()) {
    // A plugin that has such a key of its own says what it may hold.
    if (survey.channels.get(block.channel)?.settings.shape.denyFrom) continue;
    for (const [index, entry] of (block.settings.denyFrom ?? []).entries()) {
      const name = groupNamed(entry);
      const flaw =
        name === undefined ? banFlaw(survey.channels, block.channel, entry, block.accounts) : groupFlaw(survey, name);
      if (flaw) survey.report([...block.path, "denyFrom", index], flaw, true);
      else if (name !== undefined) checkGroup(survey, block, name);
    }
  }
}
