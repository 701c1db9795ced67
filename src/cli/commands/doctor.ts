import { type Diagnosis, examine } from "../../doctor/examine.ts";
import { type Finding, SEVERITIES } from "../../doctor/finding.ts";
import { strangersInWords } from "../../doctor/strangers/words.ts";
import { UsageError } from "../../errors.ts";
import { counted } from "../../legacy/report.ts";
import { EXIT, printProgress, report, table } from "../output.ts";
import { sourceOf } from "../state.ts";
import type { SessionSqliteOptions } from "./session-sqlite.ts";

type Options = SessionSqliteOptions & { fix?: boolean; strict?: boolean; probe?: boolean };

/** Findings in a row that have one fix say it once. */
function findingInWords({ severity, check, problem, fix }: Finding, index: number, all: readonly Finding[]): string {
  const line = `${severity} (${check}): ${problem}`;
  return all[index + 1]?.fix === fix ? line : `${line}\n  Fix: ${fix}\n`;
}

function inWords({ configFile, stateDir, strangers, findings, fixed, probes = [] }: Diagnosis): string {
  const counts = SEVERITIES.map((severity) =>
    counted(findings.filter((each) => each.severity === severity).length, severity),
  );
  return [
    ...(configFile === undefined ? [] : [`Config: ${configFile}`]),
    `State:  ${stateDir}\n`,
    ...(fixed.length > 0 ? [...fixed, ""] : []),
    ...(probes.length > 0 ? [table(probes.map(({ status, name, detail }) => [status, name, detail])), ""] : []),
    ...(strangers ? [strangersInWords(strangers), ""] : []),
    ...findings.map(findingInWords),
    findings.length === 0 ? "Nothing is wrong." : `${counts.join(", ")}.`,
  ].join("\n");
}

function exitCodeFor({ findings }: Diagnosis, { strict }: Options): number {
  const errors = findings.filter(({ severity }) => severity === "error");
  if (errors.length > 0) return errors.some(({ check }) => check === "config") ? EXIT.misused : EXIT.failed;
  return strict && findings.some(({ severity, isAdvisory }) => severity === "warning" && !isAdvisory)
    ? EXIT.failed
    : EXIT.ok;
}

export async function doctor(options: Options): Promise<void> {
  if (options.sessionSqlite) return (await import("./session-sqlite.ts")).sessionSqlite(options.sessionSqlite, options);
  if ((options.sessionSqliteAgent ?? options.sessionSqliteAllAgents ?? options.sessionSqliteStore) !== undefined)
    throw new UsageError("Say which step to take with --session-sqlite: inspect, dry-run, import or validate.");
  const treatment = { fix: options.fix === true, probe: options.probe, onProgress: printProgress };
  const diagnosis = await examine(sourceOf(options), treatment);
  process.exitCode = exitCodeFor(diagnosis, options);
  report(options, { ok: process.exitCode === EXIT.ok, ...diagnosis }, inWords);
}
