import { setFate } from "../../decisions/fates.ts";
import type { Refused, Scope } from "../../decisions/scope.ts";
import type { Setups } from "../setups.ts";
import { isAwaited } from "../tell.ts";
import { Turn } from "../turn.ts";

/** Gives a message the fate that a hook decided, and tells whoever waits for its answer. */
export function refuseByHook(scope: Scope, messageId: number, refused: Refused | undefined, setups: Setups): void {
  if (!refused) throw new Error("The hook's refusal did not come with its event");
  const { notice, ...why } = refused;
  setFate(scope, messageId, { fate: "refused", ...why });
  const turn = Turn.inScope(setups, scope, messageId);
  if (isAwaited(scope.contentOf(messageId)) && !turn.muted) turn.postNotice(scope, notice);
}
