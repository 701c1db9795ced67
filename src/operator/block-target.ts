import { exactSender } from "../../channels/fields.ts";
import type { Sender } from "../../machines/message.ts";
import { lastSeenAs } from "../../storage/agent/senders.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { BlockRef } from "../../storage/shared/blocks.ts";
import type { BanTarget } from "../../visualizations/console/block-protocol.ts";
import { placeInWords } from "../../visualizations/console/block-words.ts";
import { Account, accountIdFor, accountIds } from "../config/accounts.ts";
import { unknownChannel } from "../config/channel-blocks.ts";
import { banFlaw } from "../config/matchable/bans.ts";
import { namingOf } from "../config/matchable/survey.ts";
import { ACCESS_GROUP, idOnChannel } from "../config/sender-ids.ts";
import { UserError } from "../errors.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { idsOf } from "../rules/access/bans.ts";
import type { OperationPorts } from "./operation.ts";

// Whom an operator means by what they typed after `block` or `unblock`.

const LONGEST_NAME = 100;

export interface Target extends BlockRef {
  /** What their last message said of them, if this gateway has it. */
  seen?: Sender;
}

/** A name that passes for an ID is left out, since anyone can take it. */
function seenAs({ stores }: OperationPorts, channel: string, senderId: string): Sender | undefined {
  const [seen] = stores.openAll().flatMap(({ db }) => unlessDamaged(() => lastSeenAs(db, channel, senderId)) ?? []);
  if (!seen) return undefined;
  const name = typeof seen.name === "string" ? seen.name : undefined;
  const isStable = (id: string): boolean => id === seen.id || id.toLowerCase() !== name?.toLowerCase();
  const aliases = new Set(idsOf(seen).filter((id) => id !== senderId && isStable(id)));
  return { id: senderId, name: name?.slice(0, LONGEST_NAME), aliases: [...aliases] };
}

/** The ID may have its channel's prefix, and any spelling that the config allows. */
export function readTarget(ports: OperationPorts, typed: BanTarget): Target {
  const channel = typed.channel.trim().toLowerCase();
  const accountId = typeof typed.accountId === "string" ? accountIdFor(ports.config(), channel, typed.accountId) : null;
  const written = idOnChannel(typed.senderId, channel, ports.channels.traits(channel)) ?? typed.senderId;
  const spelled = namingOf(ports.channels, channel)?.sender.spell(written) ?? written;
  const seen = seenAs(ports, channel, written) ?? (spelled === written ? undefined : seenAs(ports, channel, spelled));
  return { channel, accountId, senderId: seen?.id ?? spelled, seen };
}

function flawOf(ports: OperationPorts, { channel, senderId }: Target, accounts: string[]): string | undefined {
  if (senderId.startsWith(ACCESS_GROUP)) return `it is for one sender. Put the group in channels.${channel}.denyFrom`;
  const settings = accounts.map((id) => new Account(ports.config(), channel, id));
  const pattern = exactSender.safeParse(senderId).error?.issues[0]?.message;
  return pattern ?? banFlaw(ports.channels, channel, senderId, settings)?.join(". ");
}

/** A block with a slip in it would look right, and keep nobody out. An ID that has written is real, whatever its form. */
export function checkTarget(ports: OperationPorts, target: Target): void {
  const { channel, accountId, seen } = target;
  const config = ports.config();
  if (channel === WEBCHAT)
    throw new UserError("WebChat admits whoever has the gateway's token or password. Change that to keep someone out.");
  const unknown = unknownChannel(config, ports.channels, channel);
  if (unknown) throw new UserError(unknown);
  const accounts = accountIds(config, channel);
  if (accountId !== null && !accounts.includes(accountId))
    throw new UserError(`There is no ${placeInWords(target)}. Its accounts are ${accounts.join(", ")}.`);
  const flaw = seen ? undefined : flawOf(ports, target, accountId === null ? accounts : [accountId]);
  if (flaw) throw new UserError(`That block would keep nobody out: ${flaw}.`);
}
