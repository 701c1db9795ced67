import type { MessageContent } from "../../storage/agent/messages.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { TOLD } from "./notices.ts";
import type { Setups } from "./setups.ts";
import { senderKey, Turn } from "./turn.ts";

const isOwedAnswer = ({ prompt }: MessageContent): boolean => prompt?.kind === "request" || prompt?.kind === "compact";

/** Posts one notice in each conversation of these messages, at the newest there that addressed the bot. */
export function tell(scope: Scope, setups: Setups, ids: number[], notice: keyof typeof TOLD): void {
  // One that was dropped long ago may have been pruned.
  const messages = ids.filter((id) => scope.messageState(id)).map((id) => scope.contentOf(id));
  const newest = new Map(messages.filter(isOwedAnswer).map(({ source, id }) => [source, id]));
  for (const id of newest.values()) {
    const turn = Turn.inScope(setups, scope, id);
    // A room is not told of an internal failure.
    if (notice === "crashed" && turn.inRoom) continue;
    // That the answer is late is no answer, so it has no part in the message's fate.
    if (!turn.muted) turn.postNotice(scope, TOLD[notice], notice === "late" ? "aside" : "notice");
  }
}

/** Nobody is told twice while they wait, and nobody is told who did not write the message. */
export function tellLate(scope: Scope, setups: Setups, toldThrough: number): void {
  const waiting = scope
    .pendingMessages()
    .filter((stored) => stored.fate !== "replying" && isOwedAnswer(stored) && !stored.prompt?.origin);
  const reason = "its model keeps failing, so it waits for the provider";
  for (const { id, fate } of waiting)
    if (fate === "running" && id > toldThrough)
      setFate(scope, id, { fate, reason, key: "agents.defaults.outageWaitSeconds" });
  const told = new Set(waiting.filter(({ id }) => id <= toldThrough).map(({ message }) => senderKey(message)));
  const untold = waiting.filter(({ message }) => !told.has(senderKey(message))).map(({ id }) => id);
  tell(scope, setups, untold, "late");
}
