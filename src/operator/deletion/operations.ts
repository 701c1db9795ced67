import { z } from "zod";
import { platformId } from "../../../channels/fields.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import { linkedName } from "../../routing/identity-links.ts";
import { operation, type OperationPorts } from "../operation.ts";
import { locateSession, NoSuchSessionError } from "../sessions.ts";
import type { Outcome } from "./deleter.ts";
import { exportPerson } from "./export.ts";
import { ownerRowsOf, pairingRowsOf } from "./record.ts";
import { firstTraces, type Found, type Who } from "./subject.ts";

export interface Forgotten extends Outcome {
  channel: string;
  senderId: string;
  /** Without it nothing has been changed. */
  isDone: boolean;
  /** Their requests and approvals. */
  pairings: number;
  /** Their pairing had made them an owner. */
  wasOwner: boolean;
  /** Their block stays, with their ID and the operator's note. */
  isBlocked: boolean;
  /** Their name in `session.identityLinks`, whose other IDs are not forgotten with this one. */
  linkedName?: string;
}

const who = z.object({ channel: z.string(), senderId: platformId, names: z.array(z.string()).optional() });

async function forget(ports: OperationPorts, { yes = false, ...asked }: Who & { yes?: boolean }): Promise<Forgotten> {
  const { deleter, stores } = ports;
  const first = firstTraces(ports, asked);
  const {
    channel,
    ids: [senderId = ""],
  } = first;
  let paired = { pairings: 0, wasOwner: false, isBlocked: false };
  const countPairing = ({ plan: { traces = first } }: Found): void => {
    const { pairing, blocks } = stores.shared;
    const pairings = unlessDamaged(() => pairingRowsOf(pairing, traces).length) ?? 0;
    const isBlocked = blocks.naming(channel, traces.ids).length > 0;
    paired = { pairings, isBlocked, wasOwner: ownerRowsOf(pairing, traces).length > 0 };
  };
  const outcome = await deleter[yes ? "delete" : "preview"]({ traces: first }, countPairing);
  return {
    channel,
    senderId,
    isDone: yes,
    ...paired,
    linkedName: linkedName(ports.config(), channel, senderId),
    ...outcome,
  };
}

async function deleteSession({ deleter, stores }: OperationPorts, { key: typed }: { key: string }): Promise<Outcome> {
  const { key } = locateSession(stores.stateDir, typed);
  const checkFound = ({ findings }: Found): void => {
    if (findings.length === 0) throw new NoSuchSessionError(typed);
  };
  return deleter.delete({ key }, checkFound);
}

export const DELETION_OPERATIONS = {
  "sessions/delete": operation(z.object({ key: z.string() }), deleteSession),
  "people/forget": operation(who.extend({ yes: z.boolean().optional() }), forget),
  "people/export": operation(who, async (ports, asked) => ports.reader.read("all", () => exportPerson(ports, asked))),
};
