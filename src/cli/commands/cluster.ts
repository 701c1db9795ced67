import { exportAsIs, exportFromCluster } from "../../migration/export.ts";
import { importIntoCluster } from "../../migration/import.ts";
import { migrateCluster } from "../../migration/migrate.ts";
import { report, type ReportOptions } from "../output.ts";
import { prepareVisit } from "../visit.ts";

export async function clusterImport(options: ReportOptions): Promise<void> {
  const result = await importIntoCluster(await prepareVisit(options));
  const imported = `Imported ${result.sessions} sessions, in ${result.rows} rows.`;
  report(options, result, () => `${imported} The old databases are in ${result.keptIn}. Now start the gateways.`);
}

export async function clusterMigrate(options: ReportOptions): Promise<void> {
  const result = await migrateCluster(await prepareVisit(options));
  const kept = result ? ` A copy of the old data is in ${result.keptIn}.` : "";
  report(options, result ?? {}, () => `The cluster has today's format.${kept} Now start the gateways.`);
}

export async function clusterExport(options: ReportOptions & { asIs?: boolean }): Promise<void> {
  const visit = await prepareVisit(options);
  const { stateDir } = visit;
  if (options.asIs) exportAsIs(stateDir);
  else await exportFromCluster(visit);
  const next = "Remove the config's cluster block to go on alone, or import it into a new cluster.";
  report(options, { stateDir }, () => `${stateDir} is now an ordinary state directory. ${next}`);
}
