import { join } from "node:path";
import type { Context } from "./context.ts";
import { readFiles } from "./files.ts";
import { importHistory } from "./history.ts";
import { DATABASE } from "./sources.ts";
import { type LegacyState, readDatabase } from "./state.ts";

/** All of `first`, and of `second` what has another key. */
const joined = <T>(first: T[], second: T[], keyOf: (item: T) => string): T[] => [
  ...first,
  ...second.filter((item) => !first.some((other) => keyOf(other) === keyOf(item))),
];

/**
 * The database replaced the files, but in steps. Beside an early one, pairing is still in files, and so are the jobs
 * and cursors that OpenClaw had yet to move.
 */
export async function readState(context: Context, sources: string[], dir: string): Promise<LegacyState> {
  const { stateDir, report } = context;
  if (!sources.includes(DATABASE)) return readFiles(context, sources);
  report.files = [join(stateDir, DATABASE)];
  const database = await readDatabase(stateDir, dir, report, (copy) => importHistory(context, copy));
  if (!database.isEarly) return database;
  report.files = sources.map((source) => join(stateDir, source));
  const files = readFiles(context, sources);
  return {
    ...files,
    jobs: joined(database.jobs ?? [], files.jobs ?? [], ({ id }) => id),
    cursors: joined(database.cursors, files.cursors, ({ channel, accountId }) => `${channel}/${accountId}`),
    unfinished: database.unfinished,
  };
}
