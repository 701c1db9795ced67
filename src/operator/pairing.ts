import type { PairingRequest } from "../../storage/shared/pairing.ts";
import { defaultAgentId } from "../config/agents.ts";
import { normaliseAccountId } from "../config/ids.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { SharedScope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { findRequest, lacksOwner } from "../inbound/access/pairing.ts";
import type { Outcome } from "../outbound/deliveries.ts";
import { type SendPorts, sendTo } from "./send.ts";

export interface ApprovalRequest {
  channel: string;
  code: string;
  accountId?: string;
  notify?: boolean;
}

export interface Approval extends Pick<PairingRequest, "channel" | "accountId" | "senderId" | "senderName"> {
  /** There was no owner, so this sender became one. */
  owner: boolean;
  notified?: Outcome["status"];
}

export function approve(
  { pairing, records, now }: SharedScope,
  { code, ...where }: ApprovalRequest,
  ports: Pick<SendPorts, "config">,
): { request: PairingRequest; owner: boolean } {
  const channel = where.channel.trim().toLowerCase();
  const onlyAccount = where.accountId === undefined ? undefined : normaliseAccountId(where.accountId);
  const pending = pairing.requests(channel, now).filter(({ accountId }) => accountId === (onlyAccount ?? accountId));
  const request = findRequest(pending, code, now);
  if (!request) {
    const hint = `Codes last one hour; \`chartroom pairing list ${channel}\` shows those that are waiting.`;
    throw new UserError(
      `No pairing request on ${channel}${onlyAccount ? ` account "${onlyAccount}"` : ""} has the code "${code}". ${hint}`,
    );
  }
  records.push({ type: "approval", request, at: now });
  const owner = lacksOwner(ports.config(), pairing.owners());
  if (owner) records.push({ type: "owner", owner: `${channel}:${request.senderId}` });
  return { request, owner };
}

export async function approvePairing(ports: SendPorts, { notify, ...asked }: ApprovalRequest): Promise<Approval> {
  const { request, owner } = await ports.writer.request(SHARED_SCOPE, approve, asked);
  const { channel, accountId, senderId, senderName, replyTo } = request;
  const text = "You have been approved. Send a message to begin.";
  const sent = notify
    ? await sendTo(ports, defaultAgentId(ports.config()), { channel, accountId, to: replyTo }, text)
    : undefined;
  return { channel, accountId, senderId, senderName, owner, notified: sent?.status };
}
