import { statSync } from "node:fs";
import { resolveStateDir } from "../config/paths.ts";
import { UsageError } from "../errors.ts";
import type { StateOptions } from "./state.ts";

/** Refuses a file, which read-only commands would treat as an empty state directory. */
export function checkStateDir(options: StateOptions): void {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  if (statSync(stateDir, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new UsageError(`${stateDir} is a file, where the state directory should be. A config goes with --config.`);
}
