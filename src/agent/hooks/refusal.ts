import type { WriteEffect } from "../../../machines/session/events.ts";
import { setFate } from "../../decisions/fates.ts";
import type { Refused, Scope } from "../../decisions/scope.ts";
import type { Setups } from "../setups.ts";
import { isAwaited } from "../tell.ts";
import { Turn } from "../turn.ts";

/** Gives a message the fate that a hook decided, and tells whoever waits for its answer. */
export function refuseByHook(
  scope: Scope,
  { messageId, inRun = [] }: Extract<WriteEffect, { type: "refuseByHook" }>,
  refused: Refused | undefined,
  setups: Setups,
): void {
  if (!refused) throw new Error("The hook's refusal did not come with its event");
  const { notice, ...why } = refused;
  setFate(scope, messageId, { fate: "refused", ...why });
  // A debounced turn may end in chatter, behind the message that addressed the bot.
  const awaited = [...inRun, messageId].findLast((id) => scope.messageState(id) && isAwaited(scope.contentOf(id)));
  const turn = awaited === undefined ? undefined : Turn.inScope(setups, scope, awaited);
  if (turn && !turn.muted) turn.postNotice(scope, notice);
}
