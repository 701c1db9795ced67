import { backUp, restoreBackup } from "../../../storage/backup.ts";
import { resolveStateDir, resolveUserPath } from "../../config/paths.ts";
import { catchUp } from "../catch-up.ts";
import { report, type ReportOptions } from "../output.ts";

export async function backup(dir: string, options: ReportOptions): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const to = resolveUserPath(dir, process.env);
  await catchUp(options);
  const { databases } = await backUp(stateDir, to);
  report(options, { dir: to, databases }, () => `Backed up ${stateDir} to ${to}. It holds secrets: keep it private.`);
}

export async function restore(dir: string, options: ReportOptions & { force?: boolean }): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const result = await restoreBackup(resolveUserPath(dir, process.env), stateDir, options.force === true);
  const movedAside = result.replaced ? ` What was there is now in ${result.replaced}.` : "";
  report(options, result, () => `Restored the backup of ${result.createdAt} to ${stateDir}.${movedAside}`);
}
