import { loadInstallation } from "../../installation.ts";
import { createLog, stderrDestination } from "../../log.ts";
import { setUpNetwork } from "../../network.ts";
import { importIntoCluster } from "../cluster-import.ts";
import { report, type ReportOptions } from "../output.ts";
import { sourceOf } from "../state.ts";

export async function clusterImport(options: ReportOptions): Promise<void> {
  const installation = await loadInstallation(sourceOf(options));
  await setUpNetwork(installation.env);
  const log = createLog({ level: "info", secrets: installation.secrets, destination: await stderrDestination() });
  const result = await importIntoCluster({ ...installation, log });
  const imported = `Imported ${result.sessions} sessions, in ${result.rows} rows.`;
  report(options, result, () => `${imported} The old databases are in ${result.keptIn}. Now start the gateways.`);
}
