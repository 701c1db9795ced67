import type { PairingRequest } from "../../../storage/shared/pairing.ts";
import {
  approvalInWords,
  inOneLine,
  rejectionInWords,
  revocationInWords,
} from "../../../visualizations/console/pairing-words.ts";
import { resolveStateDir } from "../../config/paths.ts";
import { loadInstallation } from "../../installation.ts";
import { approvedOn } from "../../operator/pairing-lists.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingPairing } from "../reading.ts";
import { channels, checkChannel, sourceOf } from "../state.ts";

type Options = ReportOptions & { account?: string };

function reportRequests(options: ReportOptions, requests: PairingRequest[], ifNone: string): void {
  const shown = requests.map(({ code, senderId, senderName, accountId, expiresAt }) => ({
    code,
    senderId,
    senderName,
    accountId,
    expiresAt,
  }));
  report(options, shown, (rows) => {
    if (rows.length === 0) return ifNone;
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

function listApproved(options: ReportOptions, stateDir: string, channel: string): void {
  const approved = readingPairing(stateDir, (pairing) => approvedOn(pairing, channel));
  report(options, approved, (rows) => {
    if (rows.length === 0) return `Nobody is approved on ${channel}.`;
    const lines = rows.map((row) => [
      row.senderId,
      row.senderName ?? "",
      row.accountId,
      timestamp(row.approvedAt),
      row.owner ? "yes" : "",
    ]);
    return table([["SENDER", "NAME", "ACCOUNT", "APPROVED", "OWNER"], ...lines]);
  });
}

export async function list(
  channel: string,
  options: ReportOptions & { approved?: boolean; rejected?: boolean },
): Promise<void> {
  const id = channel.trim().toLowerCase();
  // Only a plugin's channel needs the config.
  if (!channels.get(id)) checkChannel(await loadInstallation(sourceOf(options)), id);
  const stateDir = resolveStateDir(options.stateDir, process.env);
  if (options.approved) return listApproved(options, stateDir, id);
  const { rejected = false } = options;
  const requests = readingPairing(stateDir, (pairing) => pairing.requests(id, Date.now()));
  const wanted = requests.filter(({ rejectedAt }) => (rejectedAt !== undefined) === rejected);
  reportRequests(options, wanted, `Nobody is ${rejected ? "rejected" : "waiting to pair"} on ${channel}.`);
}

export async function approve(channel: string, code: string, options: Options & { notify?: boolean }): Promise<void> {
  const input = { channel, code, accountId: options.account, notify: options.notify };
  report(options, await operate(options, "pairing/approve", input), (done) => inOneLine(approvalInWords(done)));
}

export async function reject(channel: string, code: string, options: Options): Promise<void> {
  const input = { channel, code, accountId: options.account };
  report(options, await operate(options, "pairing/reject", input), (done) => inOneLine(rejectionInWords(done)));
}

export async function revoke(channel: string, senderId: string, options: Options): Promise<void> {
  const input = { channel, senderId, accountId: options.account };
  report(options, await operate(options, "pairing/revoke", input), (done) => inOneLine(revocationInWords(done)));
}
