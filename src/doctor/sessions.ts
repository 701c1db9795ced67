import { tryLockState } from "../../storage/lock.ts";
import { isOriginal, NO_IMPORT_INTO_COPY } from "../host/state.ts";
import type { Installation } from "../installation.ts";
import { findLegacyStores } from "../legacy/discovery.ts";
import { isPending } from "../legacy/pending.ts";
import { importSummary } from "../legacy/report.ts";
import type { Finding, Outcome, Treatment } from "./finding.ts";

function about(severity: Finding["severity"], problem: string, fix: string): Finding {
  return { severity, check: "import", problem, fix };
}

/** Reports OpenClaw's sessions that are not in the databases yet, or imports them. */
export async function treatSessions(installation: Installation, { fix, onProgress }: Treatment): Promise<Outcome> {
  const { config, registry, stateDir } = installation;
  const { stores, ignored } = findLegacyStores(config, stateDir);
  const findings = ignored.map((why) => about("warning", `${why}.`, "To import it, put a readable copy in its place."));
  const pending = stores.filter((store) => isPending(store, stateDir));
  if (!isOriginal(stateDir)) {
    // A copy may lack the note that they were imported.
    const advice = `The gateway warns at its start if it has. ${NO_IMPORT_INTO_COPY}`;
    for (const { file } of pending)
      findings.push(about("warning", `${file} may have sessions that are left out.`, advice));
    return { findings, fixed: [] };
  }
  const lock = fix && pending.length > 0 ? tryLockState(stateDir) : undefined;
  if (!lock) {
    const advice = fix
      ? "A gateway is using the state directory. Restart it, or stop it and run this again."
      : "Run chartroom doctor --fix, or start the gateway.";
    for (const { file } of pending)
      findings.push(about(fix ? "error" : "warning", `${file} is not wholly imported yet.`, advice));
    return { findings, fixed: [] };
  }
  try {
    const { runImportStep } = await import("../legacy/importer.ts");
    const options = { config, registry, stateDir, onProgress: (message: string) => onProgress(`Importing ${message}`) };
    const reports = await runImportStep("import", pending, options);
    for (const { warnings, errors } of reports) {
      for (const line of warnings.lines())
        findings.push(about("note", line, "None is needed: the rest is imported, and OpenClaw's files still have it."));
      for (const line of errors.lines())
        findings.push(about("error", `Not imported: ${line}`, "Mend that file or move it away, and run this again."));
    }
    const worked = reports.filter(({ imported, errors }) => imported > 0 || errors.count === 0);
    return { findings, fixed: worked.map(importSummary) };
  } finally {
    lock.release();
  }
}
