import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { loadManuals } from "../../../channels/built-in.ts";
import { DEMO } from "../../agent/models/demo.ts";
import { resolveStateDir, resolveUserPath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { type Asker, nobody, person } from "../init/asker.ts";
import { configText, saveConfig, savedVariables, saveVariables } from "../init/files.ts";
import { type InitFlags, Interview } from "../init/interview.ts";
import type { Answers } from "../init/plan.ts";
import { print } from "../output.ts";
import type { StateOptions } from "../state.ts";

interface InitOptions extends StateOptions, InitFlags {
  force?: boolean;
  probe?: boolean;
  /** False with `--no-input`. */
  input: boolean;
}

const OPENCLAW_FILE = "openclaw.json";

/** A new config there would hide OpenClaw's, and the `.env` beside it is OpenClaw's too. */
function refuseOpenClawFiles(file: string, stateDir: string): void {
  const theirs = [join(stateDir, OPENCLAW_FILE), file].find(
    (path) => basename(path) === OPENCLAW_FILE && existsSync(path),
  );
  if (theirs === undefined) return;
  throw new UserError(
    `${theirs} is an OpenClaw config, which Chartroom reads as it is. To start afresh, choose another --state-dir or --config.`,
  );
}

function mentionOpenClaw(asker: Asker): void {
  const dir = resolveUserPath("~/.openclaw", process.env);
  if (!existsSync(join(dir, OPENCLAW_FILE))) return;
  asker.tell(
    `There is an OpenClaw config in ${dir}. To use it instead of a new one:\n  chartroom gateway --state-dir ~/.openclaw`,
  );
}

async function isReplaced(file: string, asker: Asker, force: boolean | undefined): Promise<boolean> {
  if (!existsSync(file)) return false;
  if (statSync(file).isDirectory()) throw new UserError(`${file} is a directory, where a config file should go.`);
  if (force || (await asker.confirm(`${file} exists. Replace it, and keep a copy?`))) return true;
  throw new UserError(`${file} exists, and is left as it is. With --force it is replaced, and a copy is kept.`);
}

const hasServer = ({ model, channel }: Answers): boolean => model !== `${DEMO}/${DEMO}` || channel !== undefined;

/** There is no point in it while a secret is missing. */
async function wantsProbe(answers: Answers, asker: Asker): Promise<boolean> {
  const isReady = answers.missing.length === 0;
  return hasServer(answers) && isReady && asker.confirm("Try it now, with one small real request to each server?");
}

async function nextSteps(
  { channel = "", missing }: Answers,
  envFile: string,
  suggestsProbe: boolean,
): Promise<string[]> {
  const plan = (await loadManuals()).find(({ id }) => id === channel);
  return [
    ...missing.map((name) => `Add a line ${name}=… to ${envFile}`),
    ...(plan?.next ? [plan.next] : []),
    ...(suggestsProbe ? ["Try it with real requests: chartroom doctor --probe"] : []),
    "Start it: chartroom gateway",
    plan
      ? `Write to it on ${plan.name}, and approve the code that you get: chartroom pairing approve ${channel} CODE`
      : "Open the link that it prints.",
  ];
}

export async function init(options: InitOptions): Promise<void> {
  const { env, stdin, stdout } = process;
  const stateDir = resolveStateDir(options.stateDir, env);
  const named = options.config || env.CHARTROOM_CONFIG_PATH;
  const file = named ? resolveUserPath(named, env) : join(stateDir, "chartroom.json5");
  const envFile = join(stateDir, ".env");
  const asker = options.input && stdin.isTTY && stdout.isTTY ? person : nobody(print);

  refuseOpenClawFiles(file, stateDir);
  mentionOpenClaw(asker);
  const replaces = await isReplaced(file, asker, options.force);
  const answers = await new Interview(asker, options, env, savedVariables(envFile)).run();
  const probes = options.probe === true || (await wantsProbe(answers, asker));
  saveVariables(envFile, answers.secrets);
  const backup = saveConfig(file, configText(answers), replaces);

  const saved = Object.keys(answers.secrets);
  const flags = [options.stateDir && "--state-dir", options.config && "--config"].filter(Boolean);
  const steps = await nextSteps(answers, envFile, !probes && hasServer(answers));
  const lines = [
    `Wrote ${file}`,
    backup && `The one before is now ${backup}`,
    saved.length > 0 && `Saved ${saved.join(", ")} in ${envFile}`,
    `\nNext${flags.length > 0 ? `, giving each command the same ${flags.join(" and ")}` : ""}:`,
    ...steps.map((step, index) => `  ${index + 1}. ${step}`),
  ];
  print(`${asker === person ? "\n" : ""}${lines.filter(Boolean).join("\n")}`);
  if (!probes) return;
  print("");
  const { doctor } = await import("./doctor.ts");
  await doctor({ stateDir, config: file, probe: true });
}
