import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, parse, sep } from "node:path";
import { databaseFingerprint } from "../../storage/legacy/database-copy.ts";
import { agentIdFor, agentIds, defaultAgentId } from "../config/agents.ts";
import { isGarbled } from "../config/ids.ts";
import { isInside, resolvePath } from "../config/paths.ts";
import type { Config } from "../config/schema.ts";

const PLACEHOLDER = "{agentId}";
export const STORE_NAME = "sessions.json";
export const DATABASE_NAME = "openclaw-agent.sqlite";

/** The way to a store that is ignored. */
export const BY_NAME =
  "To import it, name the file itself: chartroom doctor --session-sqlite import --session-sqlite-store FILE";

export const isDatabase = (file: string): boolean => file.endsWith(".sqlite");

/** Where OpenClaw keeps sessions: an agent's database, or in older versions a `sessions.json`. */
export interface LegacyStore {
  file: string;
  /** The agent that its keys belong to, unless they name another. */
  agentId: string;
  /** Nothing outside this directory is read on the store's behalf. */
  root: string;
  /** Its path names no agent, so it holds the sessions of all. */
  isShared?: boolean;
}

/** `absent`, or why a file may not be read, or nothing if it may. */
export function obstacleTo(file: string, root: string): string | undefined {
  try {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return "is a symbolic link";
    if (!stats.isFile()) return "is not a regular file";
    return isInside(realpathSync(root), realpathSync(file)) ? undefined : `leads outside ${root}`;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" || code === "ENOTDIR" ? "absent" : `cannot be reached (${code})`;
  }
}

/** What stands for the agent in the names in `root`. One that cannot be listed is reported for its configured agents. */
function namesIn(root: string, pattern: string): string[] {
  const [before = "", after = ""] = pattern.split(PLACEHOLDER);
  try {
    return readdirSync(root).map((name) => name.slice(before.length, name.length - after.length));
  } catch {
    return [];
  }
}

function candidatesFor(template: string, config: Config): LegacyStore[] {
  const steps = template.split(sep);
  const varying = steps.findIndex((step) => step.includes(PLACEHOLDER));
  if (varying < 0)
    return [{ file: template, agentId: defaultAgentId(config), root: dirname(template), isShared: true }];
  const root = steps.slice(0, varying).join(sep) || sep;
  // Under a template such as `{agentId}.json`, any file at all would pass for a former agent's store.
  const onDisk = [STORE_NAME, DATABASE_NAME].includes(basename(template)) ? namesIn(root, steps[varying] ?? "") : [];
  return [...new Set([...agentIds(config), ...onDisk.filter(Boolean).sort()])].map((name) => ({
    file: template.replaceAll(PLACEHOLDER, () => name),
    agentId: agentIdFor(config, name),
    root,
  }));
}

/** A store's path, and after it those of the databases that OpenClaw now keeps in its place. */
function withDatabases(template: string): string[] {
  if (isDatabase(template)) return [template];
  const { dir, base, name } = parse(template);
  const agentDir = dirname(dir);
  if (base === STORE_NAME && basename(dir) === "sessions" && basename(dirname(agentDir)) === "agents")
    return [template, join(agentDir, "agent", DATABASE_NAME)];
  const stem = join(dir, base === STORE_NAME ? parse(DATABASE_NAME).name : name);
  return [template, `${stem}.sqlite`, ...(template.includes(PLACEHOLDER) ? [] : [`${stem}.${PLACEHOLDER}.sqlite`])];
}

/** The stores under `agents/` and where `session.store` points, also those of agents that have left the config. */
export function findLegacyStores(config: Config, stateDir: string): { stores: LegacyStore[]; ignored: string[] } {
  const custom = config.session?.store?.trim();
  const templates = [
    ...(custom ? [resolvePath(custom, stateDir)] : []),
    join(stateDir, "agents", PLACEHOLDER, "sessions", STORE_NAME),
  ].flatMap(withDatabases);
  const stores = new Map<string, LegacyStore>();
  const ignored = new Set<string>();
  for (const store of templates.flatMap((template) => candidatesFor(template, config))) {
    // Such as a copy of an agent's folder, which would otherwise be merged into that agent.
    const unnamed = isGarbled(store.agentId) ? "is in a folder whose name is no agent's ID" : undefined;
    const obstacle = obstacleTo(store.file, store.root) ?? unnamed;
    if (obstacle !== undefined && obstacle !== "absent") ignored.add(`${store.file} ${obstacle}, so it is ignored`);
    if (obstacle === undefined && !stores.has(realpathSync(store.file))) stores.set(realpathSync(store.file), store);
  }
  return { stores: [...stores.values()], ignored: [...ignored] };
}

/** OpenClaw rewrites the store on every turn, so this changes whenever one of its transcripts does. */
export function fingerprintOf({ file }: LegacyStore): string {
  if (isDatabase(file)) return databaseFingerprint(file);
  const { size, mtimeMs } = statSync(file);
  return `${size}:${mtimeMs}`;
}
