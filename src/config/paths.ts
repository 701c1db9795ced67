import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../../channels/contract.ts";
import { agentConfig, agentIds, defaultAgentId } from "./agents.ts";
import type { Config } from "./schema.ts";
import { getOrCreate, oncePer } from "./setting.ts";
import { PRIVATE_FILES, SHARED_FILES } from "./workspace-files.ts";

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

export const holdsAny = (dir: string, names: readonly string[]): boolean =>
  names.some((name) => existsSync(join(dir, name)));
const AGENTS_OWN = [...SHARED_FILES, ...PRIVATE_FILES, "memory"];

/** Where OpenClaw keeps the files of one of several agents that names no workspace, if it has left any there. */
export function openClawsWorkspace(config: Config, stateDir: string, agentId: string): string | undefined {
  if (agentConfig(config, agentId).workspace || agentIds(config).length < 2) return undefined;
  const base = config.agents?.defaults?.workspace;
  const dir = base ? join(resolvePath(base, stateDir), agentId) : resolve(stateDir, `workspace-${agentId}`);
  return holdsAny(dir, AGENTS_OWN) ? dir : undefined;
}

/** `agents.defaults.workspace` serves the default agent alone, so that no two agents share one by accident. */
function chooseWorkspace(config: Config, stateDir: string, agentId: string): string {
  const fallback =
    agentId === defaultAgentId(config) ? config.agents?.defaults?.workspace || "workspace" : `workspace-${agentId}`;
  const ours = resolvePath(agentConfig(config, agentId).workspace || fallback, stateDir);
  const theirs = openClawsWorkspace(config, stateDir, agentId);
  // One that is in use stays: files that people sent would be out of a deletion's reach in a forgotten inbox.
  return theirs === undefined || holdsAny(ours, [...AGENTS_OWN, "inbox"]) ? ours : theirs;
}

const chosen = oncePer((_config: Config) => new Map<string, string>());

/** It stays the same for as long as a config is in force. */
export const workspaceDir = (config: Config, stateDir: string, agentId: string): string =>
  getOrCreate(chosen(config), `${stateDir}\0${agentId}`, () => chooseWorkspace(config, stateDir, agentId));
