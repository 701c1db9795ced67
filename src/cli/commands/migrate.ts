import { tmpdir } from "node:os";
import { tryLockState } from "../../../storage/lock.ts";
import { examine } from "../../doctor/examine.ts";
import { whyUnwritable } from "../../doctor/storage.ts";
import { checkWorkspaces } from "../../doctor/workspace.ts";
import { UserError } from "../../errors.ts";
import { isOriginal, NO_IMPORT_INTO_COPY } from "../../host/state.ts";
import { type Installation, loadInstallation } from "../../installation.ts";
import { findCredentials } from "../../legacy/credentials/import.ts";
import { type Move, takeStep } from "../../legacy/move.ts";
import { runningOpenClaw, stillRunning } from "../../legacy/running.ts";
import { person } from "../init/asker.ts";
import { findOpenClaw, type Found } from "../migrate/find.ts";
import { contentsInWords, endInWords, keysInWords, type Migration, resultInWords } from "../migrate/words.ts";
import { EXIT, print, report, type ReportOptions } from "../output.ts";
import { withProgress } from "../progress.ts";

interface Options extends ReportOptions {
  dryRun?: boolean;
  /** Unset, the user is asked. */
  keys?: boolean;
}

type Say = (text: string) => void;

async function agreesToKeys({ keys, json }: Options, file: string): Promise<boolean> {
  if (keys !== undefined || json || !process.stdin.isTTY || !process.stdout.isTTY) return keys === true;
  return person.confirm(`Copy these to ${file}, which only you can read?`);
}

/** A database that cannot be read has failed for its sessions already. */
function withProblems(move: Move, problems: string[]): Move {
  const others = problems.filter((problem) => !move.errors.some((error) => problem.includes(error)));
  return { ...move, errors: [...move.errors, ...others] };
}

async function preview(
  installation: Installation,
  options: Options,
  say: Say,
): Promise<Omit<Migration, "ok" | "next">> {
  const move = await withProgress((progress) => takeStep("dry-run", { ...installation, ...progress }));
  const { credentials, problems, file } = await findCredentials(installation, tmpdir());
  say(contentsInWords(move));
  say(keysInWords(credentials, options.keys));
  return { ...withProblems(move, problems), dryRun: true, keys: { file, credentials, copied: [] }, toDo: [] };
}

async function carryOver(
  { source }: Found,
  before: Installation,
  options: Options,
  say: Say,
): ReturnType<typeof preview> {
  const { stateDir } = before;
  say(
    contentsInWords(
      await withProgress((progress) => takeStep("inspect", { ...before, ...progress, copyDir: stateDir })),
    ),
  );
  const { credentials, problems, file, ...found } = await findCredentials(before, stateDir);
  say(keysInWords(credentials, options.keys));
  const hasNew = credentials.some(({ status }) => status === "new");
  const copied = hasNew && (await agreesToKeys(options, file)) ? found.copy() : [];
  // A bot's token may be among them, and its read position goes by that.
  const installation = copied.length > 0 ? await loadInstallation(source) : before;
  const move = await withProgress((progress) => takeStep("import", { ...installation, ...progress }));
  const { findings } = await examine(source, { fix: false, onProgress: () => undefined, skipsImport: true });
  const toDo = [
    ...findings.filter(({ severity }) => severity === "error"),
    ...checkWorkspaces(installation).filter(({ severity }) => severity === "warning"),
  ];
  const migration = { ...withProblems(move, problems), dryRun: false, keys: { file, credentials, copied }, toDo };
  say(resultInWords(migration));
  return migration;
}

export async function migrate(options: Options): Promise<void> {
  const found = findOpenClaw(options, process.env);
  const installation = await loadInstallation(found.source);
  const { stateDir, file } = installation;
  if (!isOriginal(stateDir)) throw new UserError(NO_IMPORT_INTO_COPY);
  const pid = runningOpenClaw(stateDir);
  if (pid !== undefined && !options.dryRun) throw new UserError(stillRunning(pid));
  const whyNot = options.dryRun ? undefined : whyUnwritable(stateDir);
  if (whyNot) throw new UserError(`Chartroom keeps its databases in ${stateDir}, and cannot write there: ${whyNot}`);
  const lock = options.dryRun ? undefined : tryLockState(stateDir);
  if (!options.dryRun && !lock) throw new UserError(`A gateway is using ${stateDir}. Stop it before you migrate.`);

  const say: Say = (text) => {
    if (!options.json && text !== "") print(`${text}\n`);
  };
  say(`State:  ${stateDir}\nConfig: ${file ?? "none"}`);
  const work = lock ? carryOver(found, installation, options, say) : preview(installation, options, say);
  const done = await work.finally(() => lock?.release());
  const ok = done.errors.length === 0;
  if (!ok) process.exitCode = EXIT.failed;
  const next = `chartroom ${done.dryRun ? "migrate" : "gateway"}${found.flags}`;
  report(options, { ok, ...done, next }, (migration) => endInWords(migration, found.flags));
}
