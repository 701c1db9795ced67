import { resolveStateDir } from "../../config/paths.ts";
import { failuresIn } from "../../operator/failures.ts";
import type { Retried } from "../../operator/retry.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { operate } from "../operate.ts";
import { excerpt, print, report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingAgents } from "../reading.ts";

export async function list(options: ReportOptions & { limit: number }): Promise<void> {
  const failures = await readingAgents(options, (stores) => failuresIn(stores, options.limit));
  report(options, failures, () => {
    if (failures.length === 0)
      return `Nothing in ${resolveStateDir(options.stateDir, process.env)} has failed, or been dropped or set aside.`;
    const rows = failures.map(({ id, kind, at, channel, to, text, reason, startedBy }) => [
      id,
      kind,
      timestamp(at),
      startedBy && channel === WEBCHAT ? "none" : `${channel}:${to}`,
      `${excerpt(text, 30)}${startedBy ? ` from ${startedBy}` : ""}`,
      reason,
    ]);
    return table([["ID", "WHAT", "TIME", "CHAT", "TEXT", "WHY"], ...rows]);
  });
}

function inWords(id: string, { id: copy, verdict, caveat }: Retried): string {
  const as = copy === id ? "" : ` as ${copy}`;
  const isOver = verdict?.fate === "history" || verdict?.fate === "refused";
  const outcome = isOver
    ? `was tried again${as}, and ended as ${verdict.fate}: ${verdict.reason}`
    : `is back in line${as}`;
  return [`${id} ${outcome}.`, caveat].filter(Boolean).join(" ");
}

/** Each is reported as it is taken, so that a wrong ID does not hide which ones went before it. */
export async function retry(ids: string[], options: ReportOptions): Promise<void> {
  const retried = [];
  for (const id of ids) {
    const result = await operate(options, "failed/retry", { id });
    retried.push(result);
    if (!options.json) print(inWords(id, result));
  }
  report(options, retried, () => "A running gateway takes that up now, and a stopped one when it starts.");
}
