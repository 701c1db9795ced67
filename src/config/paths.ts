import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../../channels/contract.ts";
import { agentConfig, defaultAgentId } from "./agents.ts";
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

/** `agents.defaults.workspace` serves the default agent alone, so that no two agents share one by accident. */
export function workspaceDir(config: Config, stateDir: string, agentId: string): string {
  const fallback =
    agentId === defaultAgentId(config) ? config.agents?.defaults?.workspace || "workspace" : `workspace-${agentId}`;
  return resolvePath(agentConfig(config, agentId).workspace || fallback, stateDir);
}
