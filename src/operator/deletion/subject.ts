import type { ChannelRegistry } from "../../../channels/registry.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import { type Mark, type Plan, REMEMBERED_MS, type Traces } from "../../../storage/shared/deletions.ts";
import type { Stores } from "../../decisions/stores.ts";
import { UserError } from "../../errors.ts";
import { senderDigest, sessionDigest } from "../../inbound/deleted.ts";
import { namingOf } from "../../config/matchable/survey.ts";
import { idOnChannel } from "../../config/sender-ids.ts";
import { erasureOf } from "./erasure.ts";
import { type Finding, partFinding, wholeFinding } from "./findings.ts";
import { pairingRowsOf } from "./record.ts";
import { sharesOf, survey } from "./survey.ts";
import { storedAgentIds } from "../../../storage/agent/store.ts";
import { agentOfScope } from "../../decisions/scope-keys.ts";

/** Somebody, as an operator names them. */
export interface Who {
  channel: string;
  senderId: string;
  /** For entries that have a name and no ID: imported ones, and direct messages that release 0.1.0 stored. */
  names?: string[];
}

/** What is to be deleted: a person, or one session. */
export type Subject = { traces: Traces } | { key: string };

export interface Found {
  plan: Plan;
  findings: Finding[];
  marks: Mark[];
}

/** All that is known of a person before any session is read. */
export function firstTraces({ stores, channels }: { stores: Stores; channels: ChannelRegistry }, who: Who): Traces {
  const channel = who.channel.trim().toLowerCase();
  const typed = who.senderId.trim();
  const id = idOnChannel(typed, channel, channels.traits(channel)) ?? typed;
  const ids = [...new Set([id, namingOf(channels, channel)?.sender.spell(id) ?? id])];
  if (id === "" || id === "*")
    throw new UserError("Give the ID of one sender. `chartroom why` shows it for a message.");
  const paired = unlessDamaged(() => pairingRowsOf(stores.shared.pairing, { channel, ids })) ?? [];
  const names = [...(who.names ?? []), ...paired.map(({ senderName }) => senderName)].flatMap(
    (name) => name?.trim() || [],
  );
  const chats = new Set(ids.flatMap((one) => [one, channels.get(channel)?.directTarget?.(one) ?? one]));
  return { channel, ids, names: [...new Set(names)], chats: [...chats], tasks: [], postKeys: [], posts: [] };
}

function findSession(stores: Stores, key: string, now: number): Found {
  const store = storedAgentIds(stores.stateDir).includes(agentOfScope(key)) ? stores.ofSession(key) : undefined;
  const findings = store?.erasing.hasRows(key) ? [wholeFinding(key, store.erasing.rowsOf(key), now)] : [];
  const marks = [{ digest: sessionDigest(key), until: now + REMEMBERED_MS }];
  return { plan: { scopes: findings.map(({ scope }) => scope) }, findings, marks };
}

/** Works out what deleting it would do, and changes nothing. */
export async function find(stores: Stores, subject: Subject, now: number): Promise<Found> {
  if ("key" in subject) return findSession(stores, subject.key, now);
  const { scopes, traces } = await survey(stores, subject.traces);
  const findings: Finding[] = [];
  for await (const share of sharesOf(stores, scopes, traces)) {
    const erasure = share.isWhole ? undefined : erasureOf(share);
    if (share.isWhole) findings.push(wholeFinding(share.key, share.rows, now, share.jobs));
    else if (erasure) findings.push(partFinding(share, erasure, now));
  }
  const marks = traces.ids.map((id) => ({ digest: senderDigest(traces.channel, id), until: now + REMEMBERED_MS }));
  return { plan: { scopes: findings.map(({ scope }) => scope), traces }, findings, marks };
}
