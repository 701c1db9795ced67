import { backUp, restoreBackup } from "../../../storage/backup.ts";
import { resolveStateDir, resolveUserPath } from "../../config/paths.ts";
import { type OutputOptions, report } from "../output.ts";
import type { StateOptions } from "../state.ts";

type Options = StateOptions & OutputOptions;

export async function backup(dir: string, options: Options): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const to = resolveUserPath(dir, process.env);
  const { databases } = await backUp(stateDir, to);
  report(options, { dir: to, databases }, () => `Backed up ${stateDir} to ${to}. It holds secrets: keep it private.`);
}

export async function restore(dir: string, options: Options & { force?: boolean }): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const result = await restoreBackup(resolveUserPath(dir, process.env), stateDir, options.force === true);
  report(options, result, ({ createdAt, replaced }) =>
    [`Restored the backup of ${createdAt} to ${stateDir}.`, replaced && `What was there is now in ${replaced}.`]
      .filter(Boolean)
      .join(" "),
  );
}
