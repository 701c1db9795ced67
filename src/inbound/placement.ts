import type { Verdict } from "../../machines/fate.ts";
import type { InboundMessage, Incoming } from "../../machines/message.ts";
import type { MessageRef, Refusal } from "../../storage/agent/messages.ts";
import { addMessage } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Route } from "../routing/route.ts";
import { isBan } from "../rules/access/bans.ts";
import type { SenderUsage } from "./commands/usage.ts";
import { originalOf } from "./dedupe.ts";
import { excerptOf } from "./excerpt.ts";
import { makeRoomFor } from "./refusals.ts";
import type { Screened } from "./screening.ts";

/** One agent's copy of a message. */
export interface Placement {
  message: InboundMessage;
  route: Route;
  screened: Screened;
  /** The agents whose names count as a mention. */
  listeners: readonly string[];
  /** Set when several agents get it. Only the first answers a command, and one that it does not name sits out. */
  broadcast?: { participants?: number; isFirst: boolean; sitsOut: boolean; after?: MessageRef };
  /** For `/usage`. A decision cannot wait for what other gateways have counted, so the intake reads it first. */
  usage?: SenderUsage;
  /** An operator asked for it again, so it is no redelivery. */
  isRetry?: true;
}

export interface Receipt {
  /** For a redelivery, the ID of the first copy. */
  id: number;
  duplicate: boolean;
}

/** Stores a message that goes no further. Anyone can send those, so both their size and their number are limited. */
export function addExcerpt(scope: Scope, excerpt: Incoming, verdict: Verdict & Pick<Refusal, "fate">): number {
  const { id, source } = addMessage(scope, { message: excerpt }, verdict);
  const { peer, sender } = excerpt;
  const { fate, key = null } = verdict;
  makeRoomFor(
    scope,
    { fate, key, isDirect: peer.kind === "direct", source, senderId: sender?.id ?? null },
    isBan(verdict),
  );
  return id;
}

/** If the message has come before, stores it as a duplicate. */
export function asDuplicate(scope: Scope, message: Incoming): Receipt | undefined {
  const original = originalOf(scope.stored, message, scope.now);
  if (original === undefined) return undefined;
  const verdict = { fate: "duplicate", reason: "the platform delivered it again", into: original } as const;
  addExcerpt(scope, excerptOf(message), verdict);
  return { id: original, duplicate: true };
}

/** Stores an event that changes nothing. */
export function turnAway(scope: Scope, event: Incoming, verdict: Verdict & Pick<Refusal, "fate">): Receipt {
  return { id: addExcerpt(scope, excerptOf(event), verdict), duplicate: false };
}
