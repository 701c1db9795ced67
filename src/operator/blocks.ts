import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import type { Sender } from "../../machines/message.ts";
import type { Block } from "../../storage/shared/blocks.ts";
import type { BanLists, BanTarget, Blocked, Unblocked } from "../../visualizations/console/block-protocol.ts";
import { placeInWords } from "../../visualizations/console/block-words.ts";
import { unknownChannel } from "../config/channel-blocks.ts";
import type { Config } from "../config/schema.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { SharedScope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { denyLists, idsOf } from "../rules/access/bans.ts";
import { isApprover } from "../rules/people.ts";
import { checkTarget, readTarget } from "./block-target.ts";
import { operation, type OperationPorts } from "./operation.ts";

const LONGEST_ID = 256;
const LONGEST_REASON = 500;
const LIST_HINT = "`chartroom blocks` lists the blocks.";

export function banLists(config: Config, blocks: Block[]): BanLists {
  const denyFrom = Object.keys(config.channels)
    .flatMap((channel) => denyLists(config, channel))
    .flatMap(({ entries, ...list }) => entries.map((senderId) => Object.assign({ senderId }, list)));
  return { blocks, denyFrom };
}

export const currentBans = async (ports: OperationPorts): Promise<BanLists> =>
  ports.reader.read([SHARED_SCOPE], () => banLists(ports.config(), ports.stores.shared.blocks.list()));

/** Blocking someone again keeps the date, and the reason unless there is a new one. Their pairing request frees its place. */
export function block({ blocks, pairing, records, now }: SharedScope, asked: Omit<Block, "blockedAt">): Blocked {
  const { channel, accountId } = asked;
  const ids = [asked.senderId, ...asked.aliases];
  const known = blocks.withAnyOf(channel, [asked.senderId]).find((one) => one.accountId === accountId);
  const senderId = known?.senderId ?? asked.senderId;
  const stored: Block = {
    channel,
    accountId,
    senderId,
    aliases: [...new Set([...(known?.aliases ?? []), ...ids])].filter((id) => id !== senderId),
    senderName: asked.senderName ?? known?.senderName ?? null,
    reason: asked.reason ?? known?.reason ?? null,
    blockedAt: known?.blockedAt ?? now,
  };
  records.push({ type: "block", block: stored });
  for (const request of pairing.waiting(channel, now)) {
    if (ids.includes(request.senderId) && request.accountId === (accountId ?? request.accountId))
      records.push({ type: "requestDropped", sender: request });
  }
  return { ...stored, wasBlocked: known !== undefined };
}

/** Returns the blocks that have one of the IDs, as those that it lifted and those that stay. */
export function unblock(
  { blocks, records }: SharedScope,
  { channel, accountId, ids }: Omit<BanTarget, "senderId"> & { ids: string[] },
): { lifted: Block[]; kept: Block[] } {
  const found = blocks.withAnyOf(channel, ids);
  const lifted = found.filter((one) => accountId === undefined || one.accountId === accountId);
  for (const one of lifted) records.push({ type: "unblock", block: one });
  return { lifted, kept: found.filter((one) => !lifted.includes(one)) };
}

function warningAbout(ports: OperationPorts, channel: string, sender: Sender, isKnown: boolean): string | undefined {
  const setup = { config: ports.config(), channels: ports.channels };
  if (isApprover(setup, () => ports.stores.shared.pairing.owners(), { channel, sender }))
    return "They are an approver, and are no longer asked or heard.";
  return isKnown ? undefined : "This gateway has no recent message from that ID, so check that it is right.";
}

async function blockSender(ports: OperationPorts, typed: BanTarget & { reason?: string }): Promise<Blocked> {
  const target = readTarget(ports, typed);
  checkTarget(ports, target);
  const { seen: known, ...ref } = target;
  const facts = {
    aliases: known?.aliases ?? [],
    senderName: known?.name ?? null,
    reason: typed.reason || null,
  };
  const blocked = await ports.writer.request(SHARED_SCOPE, block, { ...ref, ...facts });
  await ports.reader.read([SHARED_SCOPE], () => ports.stopBanned());
  const sender = known ?? { id: target.senderId };
  return { ...blocked, warning: warningAbout(ports, target.channel, sender, Boolean(known ?? blocked.senderName)) };
}

async function unblockSender(ports: OperationPorts, typed: BanTarget): Promise<Unblocked> {
  const target = readTarget(ports, typed);
  const { channel, accountId, senderId } = target;
  const ids = idsOf(target.seen ?? { id: senderId, aliases: [typed.senderId] });
  const asked = { channel, ids, accountId: typed.accountId === undefined ? undefined : accountId };
  const { lifted, kept } = await ports.writer.request(SHARED_SCOPE, unblock, asked);
  const aliases = [...ids, ...lifted.flatMap((one) => [one.senderId, ...one.aliases])];
  const applies = (ban: Pick<Block, "accountId">): boolean =>
    ban.accountId === null || ban.accountId === (accountId ?? ban.accountId);
  const lists = await ports.reader.read([SHARED_SCOPE], () =>
    ports.bans().listsNaming(channel, { id: senderId, aliases }),
  );
  const warning = [
    ...lists.filter(applies).map(({ key }) => `They are still banned by \`${key}\`. Take them off it in the config.`),
    ...kept.filter(applies).map((one) => `They are still blocked on ${placeInWords(one)}, by another block.`),
  ].join(" ");
  if (lifted.length > 0) return { blocks: lifted, ...(warning && { warning }) };
  const unknown = unknownChannel(ports.config(), ports.channels, channel);
  throw new UserError(unknown ?? `"${senderId}" has no block on ${placeInWords(target)}. ${warning || LIST_HINT}`);
}

const target = z.object({
  channel: z.string(),
  senderId: platformId.pipe(z.string().max(LONGEST_ID)),
  accountId: platformId.nullish(),
});

export const BLOCK_OPERATIONS = {
  block: operation(target.extend({ reason: z.string().trim().max(LONGEST_REASON).optional() }), blockSender),
  unblock: operation(target, unblockSender),
};
