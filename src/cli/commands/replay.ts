import { writeFile } from "node:fs/promises";
import { leavesOf } from "../../../visualizations/console/protocol.ts";
import { UserError } from "../../errors.ts";
import { anonymised, recordingOf, type Replay, replay } from "../../operator/replay.ts";
import { report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingSession } from "../reading.ts";

function inWords({ steps, mismatch }: Replay): string {
  if (steps.length === 0) return "The journal has nothing to replay. It is kept for retention.journalDays.";
  const rows = steps.map(({ id, event, previous, value, context }) => [
    String(id),
    timestamp(event.at),
    event.type,
    [...new Set([previous, value].map((state) => leavesOf(state).join("/")))].join(" → "),
    String(context.queue.length),
  ]);
  const ending = mismatch ? "" : `\n\n${steps.length} events lead to the stored snapshot.`;
  return table([["ID", "TIME", "EVENT", "STATE", "WAITING"], ...rows]) + ending;
}

export async function replayCommand(
  key: string,
  options: ReportOptions & { last?: number; export?: string | true },
): Promise<void> {
  const recording = await readingSession(options, key, (store, session) =>
    recordingOf(store, session.key, options.last),
  );
  if (options.export === true) return report({ json: true }, anonymised(recording), String);
  if (options.export !== undefined) {
    await writeFile(options.export, `${JSON.stringify(anonymised(recording), null, 2)}\n`);
    const written = { file: options.export, events: recording.entries.length };
    return report(options, written, ({ file, events }) => `Wrote ${events} events to ${file}.`);
  }
  const result = replay(recording);
  report(options, result, inWords);
  if (result.mismatch) throw new UserError(`The check failed: ${result.mismatch}.`);
}
