import { loadInstallation } from "../../installation.ts";
import { createLog, stderrDestination } from "../../log.ts";
import { exportAsIs, exportFromCluster } from "../../migration/export.ts";
import { importIntoCluster } from "../../migration/import.ts";
import { migrateCluster } from "../../migration/migrate.ts";
import { type VisitOptions, withCopy } from "../../migration/visit.ts";
import { setUpNetwork } from "../../network.ts";
import { report, type ReportOptions } from "../output.ts";
import { sourceOf, type StateOptions } from "../state.ts";

async function prepare(options: StateOptions, level: "info" | "error" = "info"): Promise<VisitOptions> {
  const installation = await loadInstallation(sourceOf(options));
  await setUpNetwork(installation.env);
  const log = createLog({ level, secrets: installation.secrets, destination: await stderrDestination() });
  return { ...installation, log };
}

export async function clusterImport(options: ReportOptions): Promise<void> {
  const result = await importIntoCluster(await prepare(options));
  const imported = `Imported ${result.sessions} sessions, in ${result.rows} rows.`;
  report(options, result, () => `${imported} The old databases are in ${result.keptIn}. Now start the gateways.`);
}

export async function clusterMigrate(options: ReportOptions): Promise<void> {
  const result = await migrateCluster(await prepare(options));
  const kept = result ? ` A copy of the old data is in ${result.keptIn}.` : "";
  report(options, result ?? {}, () => `The cluster has today's format.${kept} Now start the gateways.`);
}

export async function clusterExport(options: ReportOptions & { asIs?: boolean }): Promise<void> {
  const visit = await prepare(options);
  const { stateDir } = visit;
  if (options.asIs) exportAsIs(stateDir);
  else await exportFromCluster(visit);
  const next = "Remove the config's cluster block to go on alone, or import it into a new cluster.";
  report(options, { stateDir }, () => `${stateDir} is now an ordinary state directory. ${next}`);
}

/** For a state directory whose gateway is not running. */
export async function catchUpAlone(options: StateOptions): Promise<void> {
  await withCopy(await prepare(options, "error"), ({ reader }) => reader.read("all", () => {}));
}
