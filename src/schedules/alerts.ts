import { reasonInWords } from "../../machines/fate.ts";
import type { Address } from "../../machines/message.ts";
import type { Job, JobRun } from "../../storage/agent/jobs.ts";
import { counted } from "../../visualizations/console/usage-words.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Setup } from "../agent/setups.ts";
import { postNotice, reachOwners } from "../agent/tasks/approvers.ts";
import { countTold, isFirstTold } from "../agent/usage/told.ts";
import type { Config } from "../config/schema.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { codeSpan } from "../outbound/text/code-span.ts";
import { hasFailed, isDone } from "./end-run.ts";
import { ownerAddress, reachableTarget } from "./place.ts";

const DEFAULT_AFTER = 2;
/** For each agent and kind. When a provider is down every job fails, and the owner's own answers would wait behind the alerts. */
const MOST_PER_HOUR = 5;
/** For this long after a failure, its alert counts towards the limit and is not given again. */
export const ALERT_MEMORY_MS = 3_600_000;
const WHERE_THE_REST_ARE = { job: "`chartroom cron list` shows them all", webhook: "The log names each that fails" };

export interface Alert {
  kind: keyof typeof WHERE_THE_REST_ARE;
  markdown: string;
  addresses: Address[];
  /** The same alert is not given twice. */
  about: unknown;
  at: number;
}

/** What the owners should hear of a run: the start of an incident and its end, and not each failure in between. */
export function newsOf({ cron }: Config, job: Job, last: JobRun, after: Job | undefined): string | undefined {
  const { enabled = true, after: threshold = DEFAULT_AFTER } = cron?.failureAlert ?? {};
  const name = `The ${job.kind} ${job.kind === "job" ? codeSpan(job.name) : `\`${job.id}\``}`;
  const why = `\`chartroom why ${agentOfScope(job.sessionKey)}/${last.messageId}\` says: ${codeSpan(reasonInWords(last))}`;
  if (!after || last.messageId === undefined) return undefined;
  if (isDone(last)) return enabled && job.failures >= threshold ? `${name} works again.` : undefined;
  if (job.running?.isManual) return undefined;
  if (job.schedule.kind === "at")
    return `${name} did not succeed. \`chartroom cron run ${job.id}\` tries it again. ${why}`;
  if (!hasFailed(last)) return undefined;
  const failed = `${name} has failed ${counted(after.failures, "time")} in a row`;
  if (after.disabled !== job.disabled) return `${failed}, and is off until \`chartroom cron enable ${job.id}\`. ${why}`;
  return enabled && after.failures === threshold ? `${failed}, and now waits longer between runs. ${why}` : undefined;
}

/** The chat that the config names, or else the owners. */
export function alertAddresses({ stores, log }: { stores: Stores; log: Log }, setup: Setup): Address[] {
  const { channel, to, accountId } = setup.config.cron?.failureAlert ?? {};
  try {
    if (to !== undefined) return [reachableTarget(setup, { channel, to, accountId })];
  } catch (error) {
    log.warn(`cron.failureAlert.to: ${messageOf(error)} The owners are told instead.`);
  }
  const { addresses } = reachOwners(setup, () => stores.shared.pairing.owners());
  return addresses.length > 0 ? addresses : [ownerAddress({ stores }, setup) ?? []].flat();
}

/** A decision of the agent's own outbox, where all its alerts can be counted. */
export function alertOwners(scope: Scope, alert: Alert, { setups }: SessionPorts): void {
  const { kind, markdown, addresses, about, at } = alert;
  const earlier = countTold(scope, kind);
  if (earlier >= MOST_PER_HOUR || !isFirstTold(scope, { kind, about, until: at + ALERT_MEMORY_MS })) return;
  const last = `\n\nYou may not hear of further ${kind}s for an hour. ${WHERE_THE_REST_ARE[kind]}.`;
  const notice = { markdown: markdown + (earlier + 1 === MOST_PER_HOUR ? last : "") };
  for (const address of addresses) postNotice(scope, setups.current, address, notice);
}
