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

/** A crowd overflows a room's queue many times a second, and its answers would wait behind the notices. */
const FULL_AGAIN_MS = 60_000;

function wasJustToldFull(scope: Scope, source: string): boolean {
  const { entry, at = 0, turn = null } = scope.lastEntry("notice") ?? {};
  const isRecent =
    entry?.role === "notice" && entry.text === TOLD.queueFull && Math.abs(scope.now - at) < FULL_AGAIN_MS;
  return isRecent && turn !== null && scope.contentOf(turn).source === source;
}

/** Posts one notice in each conversation of these messages, at the newest there that addressed the bot. */
export function tell(scope: Scope, setups: Setups, ids: number[], notice: keyof typeof TOLD): void {
  // One that was dropped long ago may have been pruned.
  const messages = ids.filter((id) => scope.messageState(id)).map((id) => scope.contentOf(id));
  const newest = new Map(messages.filter(({ prompt }) => isOwedAnswer(prompt)).map(({ source, id }) => [source, id]));
  for (const [source, id] of newest) {
    if (notice === "queueFull" && wasJustToldFull(scope, source)) continue;
    const turn = Turn.inScope(setups, scope, id);
    // A room is not told of an internal failure.
    if (notice === "crashed" && turn.inRoom) continue;
    // That the answer is late is no answer, so it has no part in the message's fate.
    if (!turn.muted) turn.postNotice(scope, TOLD[notice], notice === "late" ? "aside" : "notice");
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
