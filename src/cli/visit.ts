import { loadInstallation } from "../installation.ts";
import { createLog, stderrDestination } from "../log.ts";
import type { VisitOptions } from "../migration/visit.ts";
import { setUpNetwork } from "../network.ts";
import { sourceOf, type StateOptions } from "./state.ts";

/** For a command that reaches the host's storage itself, in the place of a gateway. */
export async function prepareVisit(options: StateOptions, level: "info" | "error" = "info"): Promise<VisitOptions> {
  const installation = await loadInstallation(sourceOf(options));
  await setUpNetwork(installation.env);
  const log = createLog({ level, secrets: installation.secrets, destination: await stderrDestination() });
  return { ...installation, log };
}
