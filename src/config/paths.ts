import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../../channels/contract.ts";
import { agentConfig, agentIds, defaultAgentId } from "./agents.ts";
import type { Config } from "./schema.ts";

/** An absolute path, with a leading `~` expanded. */
export function resolvePath(path: string, base: string, home: string = homedir()): string {
  return /^~($|[/\\])/.test(path) ? join(home, path.slice(1)) : resolve(base, path);
}

export function isInside(root: string, file: string): boolean {
  const path = relative(root, file);
  return path.split(sep)[0] !== ".." && !isAbsolute(path);
}

/** A path from a flag or a variable, which is relative to the working directory. */
export function resolveUserPath(path: string, env: Environment): string {
  return resolvePath(path, process.cwd(), env.HOME || undefined);
}

export function resolveStateDir(flag: string | undefined, env: Environment): string {
  return resolveUserPath(flag || env.CHARTROOM_STATE_DIR || "~/.chartroom", env);
}

/**
 * `agents.defaults.workspace` serves the default agent alone, so that no two agents share one by accident. Where there
 * are several agents OpenClaw puts a workspace elsewhere, and that one is used if only it has an `AGENTS.md`.
 */
export function workspaceDir(config: Config, stateDir: string, agentId: string): string {
  const { workspace } = agentConfig(config, agentId);
  if (workspace) return resolvePath(workspace, stateDir);
  const shared = config.agents?.defaults?.workspace;
  const own = `workspace-${agentId}`;
  const usual = resolvePath(agentId === defaultAgentId(config) ? shared || "workspace" : own, stateDir);
  if (agentIds(config).length < 2) return usual;
  const openClaws = shared ? join(resolvePath(shared, stateDir), agentId) : join(stateDir, own);
  const hasInstructions = (dir: string): boolean => existsSync(join(dir, "AGENTS.md"));
  return openClaws !== usual && hasInstructions(openClaws) && !hasInstructions(usual) ? openClaws : usual;
}
