import { enabledAccounts } from "../config/accounts.ts";
import { ConfigError } from "../config/findings.ts";
import type { LoadOptions } from "../config/load.ts";
import { resolveStateDir } from "../config/paths.ts";
import { type Installation, loadInstallation } from "../installation.ts";
import { redact } from "../log.ts";
import { readProxyVariables } from "../network.ts";
import { checkListener, checkOpenPolicies } from "./access.ts";
import { checkApprovals } from "./approvals.ts";
import { checkBindings } from "./bindings.ts";
import { checkAccount, checkSecretFiles } from "./credentials.ts";
import { type Finding, type Outcome, type Probe, type Probed, SEVERITIES, type Treatment } from "./finding.ts";
import { treatImports } from "./imports.ts";
import { checkSchedules } from "./schedules.ts";
import { checkSettings } from "./settings.ts";
import { treatSpellings } from "./spellings.ts";
import { checkStorage, pairedSenders, whyUnwritable } from "./storage.ts";
import { checkSpending, checkWriting, type Strangers, strangersOf } from "./strangers/reach.ts";
import { checkWorkspaces } from "./workspace.ts";

export interface Diagnosis extends Outcome {
  stateDir: string;
  /** Unset if there is none, or it cannot be loaded. */
  configFile?: string;
  /** What someone whom the config does not name can reach and spend. Unset if the config cannot be loaded. */
  strangers?: Strangers;
  /** Set if real requests were made. */
  probes?: Probe[];
}

async function checkInstallation(installation: Installation): Promise<Finding[]> {
  const { config, registry, env, stateDir } = installation;
  const accounts = enabledAccounts(config, registry, env);
  const credentials = await Promise.all(accounts.map((account) => checkAccount(installation, account)));
  const bindings = checkBindings(installation, accounts);
  // Start-up warns of some of the same bindings.
  const isRepeated = ({ problem }: Finding): boolean => {
    const [, binding] = /^(bindings\[\d+\])\S*: never matches/.exec(problem) ?? [];
    return bindings.some((finding) => finding.problem.startsWith(`${binding} `));
  };
  const settings = checkSettings(installation, (channel, accountId) => pairedSenders(stateDir, channel, accountId));
  return [
    ...settings.filter((finding) => !isRepeated(finding)),
    ...credentials.flat(),
    ...checkSecretFiles(installation),
    ...accounts.flatMap((account) => checkOpenPolicies(installation, account)),
    ...checkApprovals(installation),
    ...checkWorkspaces(installation),
    ...checkListener(config),
    ...bindings,
  ];
}

async function probeInstallation(installation: Installation, { onProgress }: Treatment): Promise<Probed> {
  onProgress("Asking each model and each account's platform…");
  const { probe } = await import("./probe/probe.ts");
  return probe(installation);
}

/** The gravest first, each once, and without credentials. */
function tidy(findings: readonly Finding[], secrets: readonly string[]): Finding[] {
  const byProblem = new Map(findings.map((finding) => [finding.problem, finding]));
  return [...byProblem.values()]
    .map((finding) => ({ ...finding, problem: redact(finding.problem, secrets), fix: redact(finding.fix, secrets) }))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** Makes every check. With `fix` it mends what it safely can, and reports what is left. */
export async function examine(
  source: Omit<LoadOptions, "channels">,
  treatment: Treatment & { probe?: boolean; skipsImport?: boolean },
): Promise<Diagnosis> {
  const stateDir = resolveStateDir(source.stateDirFlag, source.env);
  const storage = checkStorage(stateDir, treatment.onProgress);
  let installation: Installation;
  try {
    installation = await loadInstallation(source);
    readProxyVariables(installation.env);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fix = "Correct it there. Until then the gateway does not start, and --fix changes nothing.";
    const invalid = error.problems.map((problem): Finding => ({ severity: "error", check: "config", problem, fix }));
    return { stateDir, findings: [...invalid, ...storage], fixed: [] };
  }
  const spellings = treatSpellings(installation, treatment);
  if (spellings.fixed.length > 0) installation = await loadInstallation(source);
  const imports = treatment.skipsImport
    ? { findings: [], fixed: [] }
    : await treatImports(installation, { ...treatment, fix: treatment.fix && !whyUnwritable(stateDir) });
  const probed = treatment.probe ? await probeInstallation(installation, treatment) : undefined;
  const strangers = strangersOf(installation);
  const findings = [
    ...(probed?.findings ?? []),
    ...(await checkInstallation(installation)),
    ...checkSpending(strangers),
    ...checkWriting(strangers),
    ...storage,
    ...checkSchedules(installation, !whyUnwritable(stateDir)),
    ...imports.findings,
    ...spellings.findings,
  ];
  return {
    stateDir,
    configFile: installation.file,
    strangers,
    findings: tidy(findings, installation.secrets),
    fixed: [...spellings.fixed, ...imports.fixed],
    ...(probed && { probes: probed.probes }),
  };
}
