import type { SessionPorts } from "../agent/ports.ts";
import { postNotice } from "../agent/tasks/approvers.ts";
import { countTold, isFirstTold } from "../agent/usage/told.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Alert } from "./alerts.ts";

/** For each agent. They are counted apart from the jobs' alerts, which a busy caller would otherwise crowd out. */
const MOST_PER_HOUR = 5;
/** For this long after a failure, its alert counts towards the limit and is not given again. */
export const REMEMBERED_MS = 3_600_000;
const LAST = "\n\nYou may not hear of further webhooks for an hour. The log names each that fails.";

/** A decision of the agent's own outbox. */
export function alertOfWebhook(scope: Scope, alert: Alert, { setups }: SessionPorts): void {
  const { markdown, addresses, about, at } = alert;
  const earlier = countTold(scope, "webhook");
  if (earlier >= MOST_PER_HOUR || !isFirstTold(scope, { kind: "webhook", about, until: at + REMEMBERED_MS })) return;
  const notice = { markdown: markdown + (earlier + 1 === MOST_PER_HOUR ? LAST : "") };
  for (const address of addresses) postNotice(scope, setups.current, address, notice);
}
