import type { Address } from "../../../machines/message.ts";
import { tryLockState } from "../../../storage/lock.ts";
import { resolveUserPath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import { runImportStep } from "../../legacy/importer.ts";
import { counted, type ImportStep, importSummary, type StoreReport } from "../../legacy/report.ts";
import { chooseStores } from "../../legacy/scope.ts";
import { importShared } from "../../legacy/shared/importer.ts";
import { sharedInWords, type SharedReport } from "../../legacy/shared/report.ts";
import { findSources } from "../../legacy/shared/sources.ts";
import { EXIT, report, type ReportOptions } from "../output.ts";
import { withProgress } from "../progress.ts";
import { sourceOf } from "../state.ts";

export interface SessionSqliteOptions extends ReportOptions {
  sessionSqlite?: ImportStep;
  sessionSqliteAgent?: string;
  sessionSqliteAllAgents?: boolean;
  sessionSqliteStore?: string;
}

const ALL_AGENTS = "Add --session-sqlite-all-agents to take them in.";

const RESULTS: Record<ImportStep, (store: StoreReport) => string> = {
  inspect: ({ standing: { new: fresh, changed, current, kept } }) =>
    `${fresh} not imported, ${current} imported, ${changed} changed since, ${kept} used here`,
  "dry-run": ({ events }) => `${counted(events, "event")} can be read. Nothing was written`,
  import: importSummary,
  validate: ({ validated, sessions }) => `${validated} of ${counted(sessions, "session")} match the database`,
};

function storeInWords(step: ImportStep, store: StoreReport): string {
  const { file, agentId, sessions, transcripts, bytes, ofOtherAgents, warnings, errors } = store;
  return [
    `${file} (agent ${agentId})`,
    `${counted(sessions, "session")}, ${counted(transcripts, "transcript")}, ${bytes.toLocaleString("en")} bytes`,
    RESULTS[step](store),
    ...(ofOtherAgents > 0 ? [`Other agents have ${counted(ofOtherAgents, "session")} in it. ${ALL_AGENTS}`] : []),
    ...warnings.lines().map((line) => `Warning: ${line}`),
    ...errors.lines().map((line) => `Error: ${line}`),
  ].join("\n  ");
}

function sharedStateInWords(step: ImportStep, report: SharedReport): string {
  const counts = sharedInWords(report);
  return [
    report.files.join(", "),
    counts
      ? `${step === "import" ? "Imported" : "Not imported yet:"} ${counts}`
      : "No paired sender or job is left to import",
    ...report.warnings.map((line) => `Warning: ${line}`),
    ...report.losses.map(({ what, nearest }) => `Warning: ${what} ${nearest}`),
    ...report.errors.map((line) => `Error: ${line}`),
  ].join("\n  ");
}

export async function sessionSqlite(step: ImportStep, options: SessionSqliteOptions): Promise<void> {
  const { sessionSqliteAgent: agent, sessionSqliteAllAgents: allAgents, sessionSqliteStore: named } = options;
  const installation = await loadInstallation(sourceOf(options));
  const { config, stateDir, env } = installation;
  const store = named === undefined ? undefined : resolveUserPath(named, env);
  const { stores, ignored, onlyAgent, otherAgents } = chooseStores(config, stateDir, { agent, allAgents, store });

  // Pairing and jobs belong to no one store, so a step for one agent or one file leaves them out.
  const takesShared = agent === undefined && store === undefined && findSources(stateDir).length > 0;
  const writes = step === "import" && (stores.length > 0 || takesShared);
  const lock = writes ? tryLockState(stateDir) : undefined;
  if (writes && !lock) throw new UserError(`A gateway is using ${stateDir}. Stop it before you import.`);
  const routes = new Map<string, Address>();
  const { reports, shared } = await withProgress(async (progress) => ({
    reports: await runImportStep(step, stores, { ...installation, onlyAgent, routes, ...progress }),
    shared: takesShared ? await importShared(step, { ...installation, routes }) : undefined,
  })).finally(() => lock?.release());

  const ok = reports.every(({ errors }) => errors.count === 0) && !shared?.errors.length;
  if (!ok) process.exitCode = EXIT.failed;
  report(options, { ok, step, stores: reports, shared, ignored, otherAgents }, () =>
    [
      ...reports.map((each) => storeInWords(step, each)),
      ...(reports.length === 0
        ? [`No sessions.json or openclaw-agent.sqlite was found${onlyAgent ? ` for ${onlyAgent}` : ""} in ${stateDir}.`]
        : []),
      ...(shared ? [sharedStateInWords(step, shared)] : []),
      ...ignored.map((why) => `Warning: ${why}`),
      ...(otherAgents.length > 0 ? [`Other agents have stores too: ${otherAgents.join(", ")}. ${ALL_AGENTS}`] : []),
    ].join("\n"),
  );
}
