import type { BanLists } from "../../../visualizations/console/block-protocol.ts";
import { blockInWords, unblockInWords } from "../../../visualizations/console/block-words.ts";
import { inOneLine } from "../../../visualizations/console/pairing-words.ts";
import { loadInstallation } from "../../installation.ts";
import { banLists } from "../../operator/blocks.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingShared } from "../reading.ts";
import { checkChannel, sourceOf } from "../state.ts";

type Options = ReportOptions & { channel: string; sender: string; account?: string };

export async function block(options: Options & { reason?: string }): Promise<void> {
  const { channel, sender: senderId, account: accountId, reason } = options;
  const done = await operate(options, "block", { channel, senderId, accountId, reason });
  report(options, done, () => inOneLine(blockInWords(done)));
}

export async function unblock(options: Options): Promise<void> {
  const { channel, sender: senderId, account: accountId } = options;
  const done = await operate(options, "unblock", { channel, senderId, accountId });
  report(options, done, () => inOneLine(unblockInWords(done)));
}

function inWords({ blocks, denyFrom }: BanLists): string {
  if (blocks.length + denyFrom.length === 0) return "Nobody is banned.";
  const place = ({ channel, accountId }: BanLists[keyof BanLists][number]): string[] => [channel, accountId ?? "(all)"];
  return table([
    ["CHANNEL", "ACCOUNT", "SENDER", "NAME", "SINCE", "REASON"],
    ...blocks.map((row) =>
      place(row).concat(row.senderId, row.senderName ?? "", timestamp(row.blockedAt), row.reason ?? ""),
    ),
    ...denyFrom.map((row) => place(row).concat(row.senderId, "", "", row.key)),
  ]);
}

export async function list(options: ReportOptions & { channel?: string }): Promise<void> {
  const installation = await loadInstallation(sourceOf(options));
  const only = options.channel?.trim().toLowerCase();
  if (only !== undefined) checkChannel(installation, only);
  const stored = readingShared(installation.stateDir, ({ blocks }) => blocks.list());
  const { blocks, denyFrom } = banLists(installation.config, stored);
  const isWanted = ({ channel }: { channel: string }): boolean => channel === (only ?? channel);
  report(options, { blocks: blocks.filter(isWanted), denyFrom: denyFrom.filter(isWanted) }, inWords);
}
