import { isOwedAnswer } from "../../machines/session/context.ts";
import type { WriteEffect } from "../../machines/session/events.ts";
import type { MessageContent, StoredMessage } from "../../storage/agent/messages.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { TOLD } from "./notices.ts";
import type { Setups } from "./setups.ts";
import { senderKey, Turn } from "./turn.ts";

/** A person waits for its answer. */
export const isAwaited = ({ prompt }: MessageContent): boolean => isOwedAnswer(prompt) && !prompt?.origin;

type Told = keyof typeof TOLD;

/** A crowd causes these many times a second, and its answers would wait behind the notices. */
const SAID_SELDOM: readonly Told[] = ["queueFull", "behindApproval"];
const AGAIN_MS = 60_000;
/** That the answer will take time is no answer, so it has no part in the message's fate. */
const ASIDES: readonly Told[] = ["late", "awaitsApproval", "behindApproval"];

function wasJustTold(scope: Scope, source: string, notice: Told): boolean {
  const { entry, at = 0, turn = null } = scope.lastEntry("notice") ?? {};
  const isRecent = entry?.role === "notice" && entry.text === TOLD[notice] && Math.abs(scope.now - at) < AGAIN_MS;
  return isRecent && turn !== null && scope.contentOf(turn).source === source;
}

/** A job's chat has asked nothing, and the scheduler tells a reminder's sender of a run that was lost. */
function concerns({ prompt }: MessageContent, notice: Told): boolean {
  if (!prompt?.trigger) return isOwedAnswer(prompt);
  return notice === "handedOff";
}

/** Posts one notice in each conversation of these messages, at the newest there that addressed the bot. */
export function tell(scope: Scope, setups: Setups, ids: number[], notice: Told): void {
  // One that was dropped long ago may have been pruned.
  const messages = ids.filter((id) => scope.messageState(id)).map((id) => scope.contentOf(id));
  const newest = new Map(messages.filter((one) => concerns(one, notice)).map(({ source, id }) => [source, id]));
  for (const [source, id] of newest) {
    if (SAID_SELDOM.includes(notice) && wasJustTold(scope, source, notice)) continue;
    const turn = Turn.inScope(setups, scope, id);
    // A room is not told of an internal failure.
    if (notice === "crashed" && turn.inRoom) continue;
    if (!turn.muted) turn.postNotice(scope, TOLD[notice], ASIDES.includes(notice) ? "aside" : "notice");
  }
}

/** Nobody is told twice while they wait, and nobody is told who did not write the message. */
export function tellLate(
  scope: Scope,
  setups: Setups,
  { toldThrough, inRun }: Extract<WriteEffect, { type: "tellLate" }>,
): void {
  const { messages } = scope.stored;
  const isWaiting = (stored: StoredMessage): boolean => stored.fate !== "replying" && isAwaited(stored);
  const newer = messages.pending(scope.key, toldThrough).filter(isWaiting);
  const sources = [...new Set(newer.map(({ source }) => source))];
  const older = [
    ...messages.pendingIn(scope.key, sources, toldThrough).filter(isWaiting),
    // Those that were merged or steered have their final fate, and still wait.
    ...inRun.filter((id) => id <= toldThrough && scope.messageState(id)).map((id) => scope.contentOf(id)),
  ];
  const told = new Set(older.map(({ message }) => senderKey(message)));
  tell(
    scope,
    setups,
    newer.filter(({ message }) => !told.has(senderKey(message))).map(({ id }) => id),
    "late",
  );

  const reason = "its model keeps failing, so it waits for the provider";
  for (const { id, fate } of newer)
    if (fate === "running") setFate(scope, id, { fate, reason, key: "agents.defaults.outageWaitSeconds" });
}
