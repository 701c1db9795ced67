import type { Address } from "../../machines/message.ts";
import { tryLockState } from "../../storage/lock.ts";
import { isOriginal, NO_IMPORT_INTO_COPY } from "../host/state.ts";
import type { Installation } from "../installation.ts";
import { BY_NAME, findLegacyStores, type LegacyStore } from "../legacy/discovery.ts";
import { isPending } from "../legacy/pending.ts";
import { importSummary } from "../legacy/report.ts";
import { runningOpenClaw, stillRunning } from "../legacy/running.ts";
import { sharedInWords } from "../legacy/shared/report.ts";
import { findSources } from "../legacy/shared/sources.ts";
import { advisory, type Finding, type Outcome, type Treatment, withFix } from "./finding.ts";
import { checkKeys } from "./keys.ts";

const MEND = "Remove the cause, and run this again. To go without what a file holds, move it away.";

function about(severity: Finding["severity"], problem: string, fix: string): Finding {
  return { severity, check: "import", problem, fix };
}

function warningFrom(message: string): Finding {
  return { severity: "warning", check: "import", ...withFix(message, "None: the rest of it is imported.") };
}

async function importSessions(
  installation: Installation,
  stores: LegacyStore[],
  treatment: Treatment,
): Promise<Outcome> {
  const { runImportStep } = await import("../legacy/importer.ts");
  const onProgress = (message: string): void => treatment.onProgress(`Importing ${message}`);
  const reports = await runImportStep("import", stores, { ...installation, onProgress });
  const findings = reports.flatMap(({ warnings, errors }) => [
    ...warnings
      .lines()
      .map((line) => about("note", line, "None is needed: the rest is imported, and OpenClaw's files still have it.")),
    ...errors.lines().map((line) => about("error", `Not imported: ${line}`, MEND)),
  ]);
  const worked = reports.filter(({ imported, errors }) => imported > 0 || errors.count === 0);
  return { findings, fixed: worked.map(importSummary) };
}

/** Some jobs answer where their session last did, which only OpenClaw knows until that is imported. */
async function routesIn(installation: Installation, stores: LegacyStore[]): Promise<Map<string, Address>> {
  const { runImportStep } = await import("../legacy/importer.ts");
  const routes = new Map<string, Address>();
  await runImportStep("inspect", stores, { ...installation, routes, onProgress: () => undefined });
  return routes;
}

/** OpenClaw's paired senders and jobs. What is lost of them is reported for as long as its files are there. */
async function treatShared(
  installation: Installation,
  pending: LegacyStore[] = [],
  notYet?: (what: string) => Finding,
): Promise<Outcome> {
  if (findSources(installation.stateDir).length === 0) return { findings: [], fixed: [] };
  const { importShared } = await import("../legacy/shared/importer.ts");
  const routes = await routesIn(installation, pending);
  const report = await importShared(notYet ? "dry-run" : "import", { ...installation, routes });
  const counts = sharedInWords(report);
  const findings = [
    ...(counts && notYet ? [notYet(`OpenClaw has ${counts} to be imported.`)] : []),
    ...report.losses.map(({ what, nearest }) => advisory(about("warning", what, nearest))),
    ...report.warnings.map(warningFrom).map(advisory),
    ...report.errors.map((line) => about("error", `Not imported: ${line}`, MEND)),
  ];
  return { findings, fixed: counts && !notYet ? [`Imported ${counts}`] : [] };
}

/** Reports what OpenClaw has stored that is not in the databases yet, or imports it. */
export async function treatImports(installation: Installation, treatment: Treatment): Promise<Outcome> {
  const { config, stateDir } = installation;
  const { fix } = treatment;
  const { stores, ignored } = findLegacyStores(config, stateDir);
  const pid = runningOpenClaw(stateDir);
  const findings = [
    ...ignored.map((why) => about("warning", `${why}.`, BY_NAME)),
    ...(pid === undefined ? [] : [warningFrom(stillRunning(pid))]),
    ...(await checkKeys(installation)),
  ];
  const pending = stores.filter((store) => isPending(store, stateDir));
  if (!isOriginal(stateDir)) {
    // A copy may lack the note that they were imported.
    const advice = `The gateway warns at its start if it has. ${NO_IMPORT_INTO_COPY}`;
    for (const { file } of pending)
      findings.push(about("warning", `${file} may have sessions that are left out.`, advice));
    return { findings, fixed: [] };
  }
  const lock = fix && pending.length + findSources(stateDir).length > 0 ? tryLockState(stateDir) : undefined;
  if (!lock) {
    const advice = fix
      ? "A gateway is using the state directory. Restart it, or stop it and run this again."
      : "Run chartroom migrate or chartroom doctor --fix, or start the gateway.";
    const notYet = (problem: string): Finding => about(fix ? "error" : "warning", problem, advice);
    findings.push(...pending.map(({ file }) => notYet(`${file} is not wholly imported yet.`)));
    return { findings: [...findings, ...(await treatShared(installation, pending, notYet)).findings], fixed: [] };
  }
  try {
    const outcomes = [await importSessions(installation, pending, treatment), await treatShared(installation)];
    return {
      findings: [...findings, ...outcomes.flatMap((outcome) => outcome.findings)],
      fixed: outcomes.flatMap(({ fixed }) => fixed),
    };
  } finally {
    lock.release();
  }
}
