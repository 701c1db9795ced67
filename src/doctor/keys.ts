import { tmpdir } from "node:os";
import { storeVariable } from "../config/secrets/imported.ts";
import type { Installation } from "../installation.ts";
import { wasUsedByOpenClaw } from "../legacy/losses.ts";
import { advisory, type Finding } from "./finding.ts";

/** A database is read from a copy, and a routine check should not have to copy gigabytes. */
const MOST_BYTES = 32 * 1024 * 1024;

/** What lacks a key that it needs has a finding of its own. */
const about = (problem: string, fix: string): Finding =>
  advisory({ severity: "warning", check: "import", problem, fix });

/** No repair copies a key, since that needs the user's agreement. */
export async function checkKeys(installation: Installation): Promise<Finding[]> {
  const { stateDir, storeNames, warnings } = installation;
  if (!wasUsedByOpenClaw(stateDir)) return [];
  const { findCredentials, storedBytes } = await import("../legacy/credentials/import.ts");
  if (storedBytes(installation) > MOST_BYTES) {
    const problem = "OpenClaw's databases are large, and were not searched for keys.";
    return [{ severity: "note", check: "import", problem, fix: "To list them, run chartroom migrate --dry-run." }];
  }
  const { credentials, problems } = await findCredentials(installation, tmpdir());
  // The config warns of a reference that has no value.
  const isReferredTo = (variable: string): boolean =>
    storeNames.map(storeVariable).includes(variable) || warnings.some((warning) => warning.includes(variable));
  const ofKeys = credentials.flatMap(({ what, status, variable = "", note = "" }) => {
    if (status === "left") return about(`${what} cannot be taken from OpenClaw.`, note);
    return status === "new" && !isReferredTo(variable)
      ? about(`${what} is only in OpenClaw's store.`, "Run chartroom migrate --keys.")
      : [];
  });
  return [...problems.map((problem) => about(problem, "Give any key that is needed in .env.")), ...ofKeys];
}
