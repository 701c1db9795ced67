import { resolveStateDir } from "../../config/paths.ts";
import { loadInstallation } from "../../installation.ts";
import type { Approval } from "../../operator/pairing.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions, table, timestamp } from "../output.ts";
import { pendingRequests } from "../reading.ts";
import { channels, checkChannel, sourceOf } from "../state.ts";

export async function list(channel: string, options: ReportOptions): Promise<void> {
  const id = channel.trim().toLowerCase();
  // Only a plugin's channel needs the config.
  if (!channels.get(id)) checkChannel(await loadInstallation(sourceOf(options)), id);
  const requests = pendingRequests(resolveStateDir(options.stateDir, process.env), id);
  const shown = requests.map(({ code, senderId, senderName, accountId, expiresAt }) => ({
    code,
    senderId,
    senderName,
    accountId,
    expiresAt,
  }));
  report(options, shown, (rows) => {
    if (rows.length === 0) return `Nobody is waiting to pair on ${channel}.`;
    const lines = rows.map((row) => [
      row.code,
      row.senderId,
      row.senderName ?? "",
      row.accountId,
      timestamp(row.expiresAt),
    ]);
    return table([["CODE", "SENDER", "NAME", "ACCOUNT", "EXPIRES"], ...lines]);
  });
}

const NOTIFIED = {
  sent: "They have been told.",
  queued: "They will be told once the gateway is running and the channel answers.",
  failed: "They could not be told.",
};

function inWords({ channel, accountId, senderId, owner, notified }: Approval): string {
  const approved = `Approved ${senderId} on ${channel} account "${accountId}".`;
  const madeOwner = owner && "There was no owner, so they are now one.";
  return [approved, madeOwner, notified && NOTIFIED[notified]].filter(Boolean).join(" ");
}

export async function approve(
  channel: string,
  code: string,
  options: ReportOptions & { account?: string; notify?: boolean },
): Promise<void> {
  const input = { channel, code, accountId: options.account, notify: options.notify };
  report(options, await operate(options, "pairing/approve", input), inWords);
}
