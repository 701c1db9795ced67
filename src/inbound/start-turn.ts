import { type Address, type Incoming, sourceKey, type TurnOrigin } from "../../machines/message.ts";
import type { Directives, ThinkingLevel } from "../../machines/settings.ts";
import type { Prompt, Trigger } from "../../storage/agent/messages.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { resetBeforeTrigger } from "../agent/resets.ts";
import { isFromGuest } from "../agent/turn.ts";
import type { Scope } from "../decisions/scope.ts";
import { touchSession } from "../decisions/session.ts";
import { UserError } from "../errors.ts";
import { handOver } from "./admit.ts";
import { textExcess } from "./limits.ts";
import type { Receipt } from "./placement.ts";

/** A turn that nobody typed. Its text is never a command, and no sender's access is checked. */
export interface TurnRequest {
  origin: Exclude<TurnOrigin, "chat">;
  /** The text, and the conversation whose settings apply. With an `id`, a repeat is recognised. */
  message: Incoming & { Body: string };
  /** Where the replies go, if not to that conversation. */
  address?: Address;
  trigger?: Trigger;
  thinking?: ThinkingLevel;
}

export function promptOf({ origin, message, address, trigger, thinking }: TurnRequest, ports: SessionPorts): Prompt {
  const directives: Directives = {
    // It waits for a turn of its own, and never interrupts a person's.
    // The queue must not drop it: a webhook's caller has been told that it is stored, and a job has moved on.
    queue: { mode: "followup", ...((trigger || origin === "webhook") && { cap: Number.MAX_SAFE_INTEGER }) },
    ...(trigger && { reasoning: "off", verbose: "off" }),
    ...(thinking && { thinking }),
  };
  const prompt: Prompt = { kind: "request", text: message.Body, directives, mentioned: true, origin, address, trigger };
  return { ...prompt, ...(trigger && { guest: isFromGuest(ports.setups.current, { message, prompt }) }) };
}

function reasonFor({ origin, trigger }: TurnRequest): string {
  if (trigger?.jobId === undefined) return `its origin is the ${origin}`;
  return `the ${trigger.kind} ${trigger.jobId} ${trigger.dueAt === undefined ? "was run by an operator" : "fell due"}`;
}

export function startTurn(scope: Scope, request: TurnRequest, ports: SessionPorts): Receipt {
  const { message, trigger } = request;
  const excess = textExcess(message);
  if (excess) throw new UserError(`The turn cannot start: ${excess.reason}.`);
  // Unlike a platform's ID, a caller's is never given to another message.
  const first =
    message.id === undefined ? undefined : scope.stored.messages.original(sourceKey(message), message.id, 0);
  if (first !== undefined) {
    if (scope.contentOf(first).message.Body === message.Body) return { id: first, duplicate: true };
    throw new UserError("The turn cannot start: its idempotencyKey has been used for another text.");
  }
  if (trigger) resetBeforeTrigger(scope, ports.setups.current);
  else if (!scope.session()) touchSession(scope, {});
  return handOver(scope, { message, prompt: promptOf(request, ports) }, reasonFor(request), ports);
}
