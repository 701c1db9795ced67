import type { Environment } from "../../../channels/contract.ts";
import type { LoadOptions } from "../../config/load.ts";
import { resolveStateDir, resolveUserPath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { hasOpenClawState } from "../../legacy/move.ts";
import { shellWord } from "../../shell-word.ts";
import type { StateOptions } from "../state.ts";

export interface Found {
  source: Omit<LoadOptions, "channels">;
  /** What another command needs to find the same directory and config. Each begins with a space. */
  flags: string;
}

/** The state directory that was named, or else the one that OpenClaw would use. */
export function findOpenClaw(options: StateOptions, env: Environment): Found {
  const named = options.stateDir || env.CHARTROOM_STATE_DIR;
  const profile = env.OPENCLAW_PROFILE && env.OPENCLAW_PROFILE !== "default" ? `-${env.OPENCLAW_PROFILE}` : "";
  const stateDir = resolveStateDir(named || env.OPENCLAW_STATE_DIR || `~/.openclaw${profile}`, env);
  const config = options.config || (named || env.CHARTROOM_CONFIG_PATH ? undefined : env.OPENCLAW_CONFIG_PATH);
  if (!config && !hasOpenClawState(stateDir))
    throw new UserError(`${stateDir} holds nothing of OpenClaw's. Name its state directory with --state-dir.`);
  const flags = [
    stateDir === resolveStateDir(undefined, env) ? "" : ` --state-dir ${shellWord(stateDir)}`,
    config ? ` --config ${shellWord(resolveUserPath(config, env))}` : "",
  ];
  return { source: { configFlag: config, stateDirFlag: stateDir, env }, flags: flags.join("") };
}
