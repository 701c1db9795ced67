import { tryLockState } from "../../../storage/lock.ts";
import { resolveUserPath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import { runImportStep } from "../../legacy/importer.ts";
import { counted, type ImportStep, importSummary, type StoreReport } from "../../legacy/report.ts";
import { chooseStores } from "../../legacy/scope.ts";
import { EXIT, printProgress, report, type ReportOptions } from "../output.ts";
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
    `${fresh} not imported, ${current} imported, ${changed} changed since, ${kept} used here and so kept`,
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

export async function sessionSqlite(step: ImportStep, options: SessionSqliteOptions): Promise<void> {
  const { sessionSqliteAgent: agent, sessionSqliteAllAgents: allAgents, sessionSqliteStore: named } = options;
  const { config, registry, stateDir, env } = await loadInstallation(sourceOf(options));
  const store = named === undefined ? undefined : resolveUserPath(named, env);
  const { stores, ignored, onlyAgent, otherAgents } = chooseStores(config, stateDir, { agent, allAgents, store });

  const writes = step === "import" && stores.length > 0;
  const lock = writes ? tryLockState(stateDir) : undefined;
  if (writes && !lock) throw new UserError(`A gateway is using ${stateDir}. Stop it before you import.`);
  const importing = { config, registry, stateDir, onlyAgent, onProgress: printProgress };
  const reports = await runImportStep(step, stores, importing).finally(() => lock?.release());

  const ok = reports.every(({ errors }) => errors.count === 0);
  if (!ok) process.exitCode = EXIT.failed;
  report(options, { ok, step, stores: reports, ignored, otherAgents }, () =>
    [
      ...reports.map((each) => storeInWords(step, each)),
      ...(reports.length === 0
        ? [`No sessions.json was found${onlyAgent ? ` for ${onlyAgent}` : ""} in ${stateDir}.`]
        : []),
      ...ignored.map((why) => `Warning: ${why}`),
      ...(otherAgents.length > 0 ? [`Other agents have stores too: ${otherAgents.join(", ")}. ${ALL_AGENTS}`] : []),
    ].join("\n"),
  );
}
