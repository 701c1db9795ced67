import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Address } from "../../machines/message.ts";
import { entriesOf } from "../agent/workspace/disk.ts";
import { agentIds } from "../config/agents.ts";
import { lossInWords } from "../config/losses/loss.ts";
import { workspaceDir } from "../config/paths.ts";
import { PRIVATE_FILES, SHARED_FILES } from "../config/workspace-files.ts";
import { BY_NAME, findLegacyStores } from "./discovery.ts";
import { type ImportOptions, runImportStep } from "./importer.ts";
import { configLosses, type Installation, unaskedLosses, wasUsedByOpenClaw } from "./losses.ts";
import type { ImportStep, StoreReport } from "./report.ts";
import { importShared } from "./shared/importer.ts";
import type { Loss, SharedReport } from "./shared/report.ts";

/** It is used where it is. */
export interface Workspace {
  agentId: string;
  dir: string;
  files: string[];
  /** How many files `memory/` has. */
  notes: number;
}

/** One step of the import of all that OpenClaw has stored but its keys. */
export interface Move {
  stateDir: string;
  stores: StoreReport[];
  shared: SharedReport;
  workspaces: Workspace[];
  losses: Loss[];
  /** What was passed over. */
  warnings: string[];
  /** What could not be imported, and is tried again. */
  errors: string[];
}

export const hasOpenClawState = (stateDir: string): boolean =>
  wasUsedByOpenClaw(stateDir) || existsSync(join(stateDir, "openclaw.json"));

function workspacesOf({ config, stateDir }: Installation): Workspace[] {
  return agentIds(config).flatMap((agentId) => {
    const dir = workspaceDir(config, stateDir, agentId);
    const files = [...SHARED_FILES, ...PRIVATE_FILES].filter((name) => existsSync(join(dir, name)));
    const memory = join(dir, "memory");
    const notes = entriesOf(memory).filter(({ name }) => name.endsWith(".md")).length;
    return files.length + notes > 0 ? { agentId, dir, files, notes } : [];
  });
}

/** Only `import` writes, and its caller must hold the state directory's lock. */
export async function takeStep(step: ImportStep, options: Installation & ImportOptions): Promise<Move> {
  const { config, stateDir } = options;
  const { stores: found, ignored } = findLegacyStores(config, stateDir);
  const routes = new Map<string, Address>();
  const stores = await runImportStep(step, found, { ...options, routes });
  const shared = await importShared(step, { ...options, routes });
  const features = [...configLosses(options), ...unaskedLosses(options)];
  return {
    stateDir,
    stores,
    shared,
    workspaces: workspacesOf(options),
    losses: [
      ...ignored.map((what) => ({ what, nearest: BY_NAME })),
      ...shared.losses,
      ...features.map((loss) => ({ what: lossInWords(loss), nearest: loss.nearest })),
    ],
    warnings: [...stores.flatMap(({ warnings }) => warnings.lines()), ...shared.warnings],
    errors: [...stores.flatMap(({ errors }) => errors.lines()), ...shared.errors],
  };
}
