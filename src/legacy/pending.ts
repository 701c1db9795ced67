import { AgentStore } from "../../storage/agent/store.ts";
import { removeLeftCopies } from "../../storage/legacy/copy-folder.ts";
import { Imports } from "../../storage/legacy/imports.ts";
import type { Reader } from "../decisions/decision.ts";
import { outboxScope, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { messageOf } from "../errors.ts";
import { NO_IMPORT_INTO_COPY } from "../host/state.ts";
import type { Log } from "../log.ts";
import { BY_NAME, findLegacyStores, fingerprintOf, type LegacyStore } from "./discovery.ts";
import type { ImportOptions } from "./importer.ts";
import { importSummary } from "./report.ts";
import { runningOpenClaw, stillRunning } from "./running.ts";
import type { SharedOptions } from "./shared/context.ts";
import { isSharedPending } from "./shared/pending.ts";
import { sharedInWords } from "./shared/report.ts";
import { findSources } from "./shared/sources.ts";

/** Whether a store is new, or has changed since it was imported. It is not opened to find out. */
export function isPending(store: LegacyStore, stateDir: string): boolean {
  let agent: AgentStore | undefined;
  try {
    agent = new AgentStore(stateDir, store.agentId, "read");
    return !new Imports(agent).isDone(store.file, fingerprintOf(store));
  } catch {
    // The import creates a database that is missing, and reports one that cannot be opened.
    return true;
  } finally {
    agent?.db.close();
  }
}

async function importStores(stores: LegacyStore[], options: SharedOptions, log: Log): Promise<void> {
  const { runImportStep } = await import("./importer.ts");
  const onProgress = (message: string): void => log.info(`Importing ${message}`);
  for (const report of await runImportStep("import", stores, { ...options, onProgress })) {
    log.info(importSummary(report));
    for (const warning of report.warnings.lines()) log.warn(warning);
    for (const error of report.errors.lines()) log.error(`Not imported: ${error}`);
  }
}

async function importTheRest(options: SharedOptions, log: Log): Promise<void> {
  const { importShared } = await import("./shared/importer.ts");
  const report = await importShared("import", options);
  const counts = sharedInWords(report);
  if (counts) log.info(`Imported ${counts} from OpenClaw`);
  for (const warning of report.warnings) log.warn(warning);
  for (const { what, nearest } of report.losses) log.warn(`${what} ${nearest}`);
  for (const error of report.errors) log.error(`Not imported: ${error}`);
}

/** For start-up, under the state directory's lock. A failure is logged, and tried again at the next start. */
export async function importPending(options: SharedOptions, log: Log): Promise<void> {
  const { config, stateDir } = options;
  removeLeftCopies(stateDir, { isLocked: true });
  const { stores, ignored } = findLegacyStores(config, stateDir);
  for (const warning of ignored) log.warn(`${warning}. ${BY_NAME}`);
  const pid = runningOpenClaw(stateDir);
  if (pid !== undefined) log.warn(stillRunning(pid));
  const pending = stores.filter((store) => isPending(store, stateDir));
  if (pending.length > 0) await importStores(pending, options, log);
  if (isSharedPending(stateDir)) await importTheRest(options, log);
  if (pending.length > 0)
    log.warn("Not all of OpenClaw carries over. To see what is lost, and its keys: chartroom migrate --dry-run");
}

/** For the start of a host that takes no imports. What has been imported is noted with the agent's own sends. */
export async function warnOfPending(
  { config, stateDir }: Pick<ImportOptions, "config" | "stateDir">,
  reader: Reader,
  log: Log,
): Promise<void> {
  try {
    const { stores } = findLegacyStores(config, stateDir);
    const scopes = stores.map(({ agentId }) => outboxScope(agentId));
    for (const { file } of await reader.read(scopes, () => stores.filter((store) => isPending(store, stateDir))))
      log.warn(`${file} has sessions that are left out. ${NO_IMPORT_INTO_COPY}`);
    if (findSources(stateDir).length > 0 && (await reader.read([SHARED_SCOPE], () => isSharedPending(stateDir))))
      log.warn(`OpenClaw has paired senders or jobs that may be left out. ${NO_IMPORT_INTO_COPY}`);
  } catch (error) {
    log.warn(`could not tell whether OpenClaw's sessions have been imported: ${messageOf(error)}`);
  }
}
