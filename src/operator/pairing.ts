import { reasonInWords } from "../../machines/fate.ts";
import type { InboundMessage } from "../../machines/message.ts";
import type { PairingRequest, SenderRef } from "../../storage/shared/pairing.ts";
import type { Approval, Rejection, Revocation } from "../../visualizations/console/protocol.ts";
import { defaultAgentId } from "../config/agents.ts";
import { accountIdFor } from "../config/accounts.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { SharedScope } from "../decisions/scope.ts";
import { messageOf, UserError } from "../errors.ts";
import { findRequest, lacksOwner, REJECTION_MS } from "../inbound/access/pairing.ts";
import { isBan } from "../rules/access/bans.ts";
import { checkAccess } from "../rules/access/check-access.ts";
import type { Access } from "../rules/access/members.ts";
import type { OperationPorts } from "./operation.ts";
import { ownerName } from "./pairing-lists.ts";
import { type SendPorts, sendTo } from "./send.ts";

/** As an operator typed it. With no account, any of the channel's. */
export interface Where {
  channel: string;
  accountId?: string;
}

type ByCode = Where & { code: string };
type BySender = Where & { senderId: string };
type Ports = Pick<SendPorts, "config">;

function readPlace(
  where: Where,
  ports: Ports,
): { channel: string; inWords: string; holds: (row: SenderRef) => boolean } {
  const channel = where.channel.trim().toLowerCase();
  const only = where.accountId === undefined ? undefined : accountIdFor(ports.config(), channel, where.accountId);
  const inWords = only ? `${channel} account "${only}"` : channel;
  return { channel, inWords, holds: ({ accountId }) => accountId === (only ?? accountId) };
}

/** A rejected request is found too, so that an operator can change their mind. */
function requestWith({ pairing, now }: SharedScope, { code, ...where }: ByCode, ports: Ports): PairingRequest {
  const { channel, inWords, holds } = readPlace(where, ports);
  const request = findRequest(pairing.requests(channel, now).filter(holds), code, now);
  if (request) return request;
  const hint = `Codes last one hour; \`chartroom pairing list ${channel}\` shows those that are waiting.`;
  throw new UserError(`No pairing request on ${inWords} has the code "${code}". ${hint}`);
}

export function approve(scope: SharedScope, asked: ByCode, ports: Ports): { request: PairingRequest; owner: boolean } {
  const { pairing, records, now } = scope;
  const request = requestWith(scope, asked, ports);
  records.push({ type: "approval", request, at: now });
  const owner = lacksOwner(ports.config(), pairing.owners()) && pairing.mayMakeOwner();
  if (owner) records.push({ type: "owner", owner: ownerName(request) });
  return { request, owner };
}

export function reject(scope: SharedScope, asked: ByCode, ports: Ports): Rejection {
  const { channel, accountId, senderId, senderName } = requestWith(scope, asked, ports);
  const sender = { channel, accountId, senderId };
  const until = scope.now + REJECTION_MS;
  scope.records.push({ type: "rejection", sender, at: scope.now, until });
  return { ...sender, senderName, until };
}

/** An owner that pairing made is one in rooms too, so that ends with their last approval on the channel. */
export function revoke({ pairing, records }: SharedScope, { senderId, ...where }: BySender, ports: Ports): Revocation {
  const { channel, inWords, holds } = readPlace(where, ports);
  const approvals = pairing.senders(channel).filter((sender) => sender.senderId === senderId.trim());
  const revoked = approvals.filter(holds);
  const [first] = revoked;
  if (!first) {
    const hint = `\`chartroom pairing list ${channel} --approved\` shows who is.`;
    throw new UserError(`"${senderId}" is not approved on ${inWords}. ${hint}`);
  }
  for (const sender of revoked) records.push({ type: "revocation", sender });
  const owner = ownerName(first);
  const wasOwner = revoked.length === approvals.length && pairing.owners().includes(owner);
  if (wasOwner) records.push({ type: "formerOwner", owner });
  const owners = pairing.owners().filter((other) => !wasOwner || other !== owner);
  return {
    channel,
    accountIds: revoked.map(({ accountId }) => accountId),
    senderId: first.senderId,
    senderName: first.senderName,
    wasOwner,
    lacksOwner: lacksOwner(ports.config(), owners) && pairing.mayMakeOwner(),
  };
}

/** What would become of the sender's next direct message. */
function accessOf(ports: OperationPorts, { channel, accountId, senderId: id }: SenderRef, paired: boolean): Access {
  const message: InboundMessage = { channel, accountId, peer: { kind: "direct", id }, sender: { id } };
  const ban = ports.bans().of(message);
  if (ban) return { outcome: "refuse", ...ban };
  return checkAccess(ports.config(), ports.channels.traits(channel), message, { paired });
}

async function tell(ports: SendPorts, request: PairingRequest): Promise<Pick<Approval, "notified" | "notifyError">> {
  const { channel, accountId, replyTo: to } = request;
  const text = "You have been approved. Send a message to begin.";
  try {
    const sent = await sendTo(ports, defaultAgentId(ports.config()), { channel, accountId, to }, text);
    return sent.status === "failed" ? { notified: "failed", notifyError: sent.error } : { notified: sent.status };
  } catch (error) {
    // The approval stands, so this must not look as if it had failed.
    return { notified: "failed", notifyError: messageOf(error) };
  }
}

export async function approvePairing(
  ports: OperationPorts,
  { notify, ...asked }: ByCode & { notify?: boolean },
): Promise<Approval> {
  const { request, owner } = await ports.writer.request(SHARED_SCOPE, approve, asked);
  const { channel, accountId, senderId, senderName } = request;
  const approval = { channel, accountId, senderId, senderName, owner };
  const { outcome, reason, key } = accessOf(ports, request, true);
  if (outcome === "admit") return { ...approval, ...(notify && (await tell(ports, request))) };
  const limit = isBan({ reason }) ? "lifts no ban" : 'counts only while dmPolicy is "pairing"';
  const warning = `Their messages are still refused: ${reasonInWords({ reason, key })}. An approval ${limit}.`;
  // The notice would invite them to write.
  return { ...approval, warning, ...(notify && { notified: "failed", notifyError: "they cannot write yet" }) };
}

export function rejectPairing({ writer }: SendPorts, asked: ByCode): Promise<Rejection> {
  return writer.request(SHARED_SCOPE, reject, asked);
}

export async function revokePairing(ports: OperationPorts, asked: BySender): Promise<Revocation> {
  const revocation = await ports.writer.request(SHARED_SCOPE, revoke, asked);
  const admitted = revocation.accountIds
    .map((accountId) => accessOf(ports, { ...revocation, accountId }, false))
    .find(({ outcome }) => outcome === "admit");
  if (!admitted) return revocation;
  return { ...revocation, warning: `They can still write: ${reasonInWords(admitted)}.` };
}
