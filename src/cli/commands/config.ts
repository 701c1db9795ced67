import { ModelCatalog } from "../../agent/models/catalog.ts";
import { priceErrors } from "../../agent/usage/prices.ts";
import { systemClock } from "../../clock.ts";
import { ConfigError } from "../../config/findings.ts";
import { listenerProblem } from "../../config/listener.ts";
import { loadInstallation } from "../../installation.ts";
import { readProxyVariables } from "../../network.ts";
import { configWarnings } from "../../warnings.ts";
import { EXIT, report, type ReportOptions } from "../output.ts";
import { sourceOf, type StateOptions } from "../state.ts";

interface Verdict {
  problems: readonly string[];
  warnings: string[];
  /** Unset if there is none, or it could not be loaded. A problem names its own file. */
  file?: string;
}

/** Every check that the gateway makes of its config before it opens a store. */
async function examine(options: StateOptions): Promise<Verdict> {
  try {
    const loaded = await loadInstallation(sourceOf(options));
    readProxyVariables(loaded.env);
    const problem = listenerProblem(loaded);
    const catalog = new ModelCatalog(loaded.config, loaded.env, systemClock);
    const warnings = configWarnings(loaded, catalog, () => []);
    return {
      file: loaded.file,
      problems: [...(problem === undefined ? [] : [problem]), ...priceErrors(loaded.config, catalog)],
      warnings,
    };
  } catch (error) {
    if (error instanceof ConfigError) return { problems: error.problems, warnings: [] };
    throw error;
  }
}

function inWords({ file, problems, warnings }: Verdict): string {
  const valid = file === undefined ? "There is no config file, so the defaults apply." : `${file} is valid.`;
  const verdict = problems.length > 0 ? new ConfigError(problems).message : valid;
  return [verdict, ...warnings.map((warning) => `Warning: ${warning}`)].join("\n");
}

export async function validate(file: string | undefined, options: ReportOptions & { strict?: boolean }): Promise<void> {
  const verdict = await examine({ ...options, config: file ?? options.config });
  const valid = verdict.problems.length === 0;
  report(options, { valid, ...verdict }, inWords);
  if (!valid) process.exitCode = EXIT.misused;
  else if (options.strict && verdict.warnings.length > 0) process.exitCode = EXIT.failed;
}

export async function schema(): Promise<void> {
  const { default: shipped } = await import("../../../chartroom.schema.json", { with: { type: "json" } });
  report({ json: true }, shipped, String);
}
