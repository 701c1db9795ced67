import type { Sender } from "../../../machines/message.ts";
import type { Trigger } from "../../../storage/agent/messages.ts";
import { waitInWords } from "../../../visualizations/console/usage-words.ts";
import { asLines, quotedLines, senderLabel, token } from "./escape.ts";
import { timeInWords } from "./header.ts";
import { scheduledMarker, webhookMarker } from "./markers.ts";

/** Less than this is on time. */
const LATE_MS = 60_000;

export interface TriggerFacts {
  trigger: Trigger;
  /** Who set a reminder. */
  sender?: Sender;
  now: number;
  timeZone?: string;
}

function lateness({ trigger: { dueAt, hasMissed }, now, timeZone }: TriggerFacts): string {
  if (dueAt === undefined || now - dueAt < LATE_MS) return "";
  const minutes = Math.round((now - dueAt) / LATE_MS);
  const missed = hasMissed ? " This one turn also stands for the repeats that were missed since." : "";
  return ` It was due on ${timeInWords(dueAt, timeZone)}, and is ${waitInWords(minutes * LATE_MS)} late.${missed}`;
}

/** The text of a turn that nobody typed. Only what an operator wrote is left as it is. */
export function frameTrigger(text: string, facts: TriggerFacts): string {
  const { kind, name = "" } = facts.trigger;
  const called = name === "" ? "" : ` "${token(name).replaceAll('"', "'")}"`;
  if (kind === "webhook" || kind === "wake") return `${webhookMarker(called)}\n${quotedLines(text)}`;
  const what = {
    job: `the job${called} has fallen due.`,
    heartbeat: "a heartbeat.",
    reminder: `a reminder that ${senderLabel(facts.sender)} set earlier has fallen due. Carry it out now.`,
  }[kind];
  return `${scheduledMarker(what + lateness(facts))}\n${kind === "reminder" ? asLines(text) : text}`;
}
