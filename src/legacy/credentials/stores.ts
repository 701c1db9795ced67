import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readAgentCredentials, readSharedCredentials, type StoredSecret } from "../../../storage/legacy/credentials.ts";
import { defaultAgentId } from "../../config/agents.ts";
import { ConfigError } from "../../config/findings.ts";
import { DEFAULT_AGENT, normaliseAgentId } from "../../config/ids.ts";
import { blockOf, listOf, valueAt } from "../../config/key-path.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { resolvePath } from "../../config/paths.ts";
import { readTextFile } from "../../config/text-file.ts";
import { substitute } from "../../config/variables.ts";
import { messageOf } from "../../errors.ts";
import { DATABASE_NAME } from "../discovery.ts";
import { DATABASE } from "../shared/sources.ts";
import { parseProfiles, type Profile } from "./profiles.ts";

export interface Stored {
  /** The default agent's own, then the shared ones, then those of other agents. */
  profiles: Profile[];
  secrets: StoredSecret[];
  /** One line for each file that could not be read. */
  problems: string[];
}

/** Where OpenClaw keeps each agent's keys, by agent. */
function agentDirs({ stateDir, env }: LoadedConfig, written: unknown): Map<string, string> {
  const root = join(stateDir, "agents");
  const names = statSync(root, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(root).sort() : [];
  const dirs = new Map(names.map((name) => [name, join(root, name, "agent")]));
  const { entries, list } = blockOf(valueAt(written, ["agents"]));
  const listed = listOf(list).map((agent) => [String(blockOf(agent).id), agent] as const);
  for (const [name, agent] of [...listed, ...Object.entries(blockOf(entries))]) {
    const { agentDir } = blockOf(agent);
    if (typeof agentDir === "string" && agentDir !== "")
      dirs.set(normaliseAgentId(name), resolvePath(substitute(agentDir, env).text, stateDir, env.HOME || undefined));
  }
  return dirs;
}

/** The size of the databases that `readStores` would copy. */
export function databaseBytes(loaded: LoadedConfig, written: unknown): number {
  const ofAgents = [...agentDirs(loaded, written).values()].map((folder) => join(folder, DATABASE_NAME));
  return [join(loaded.stateDir, DATABASE), ...ofAgents]
    .flatMap((file) => [file, `${file}-wal`])
    .reduce((sum, file) => sum + (existsSync(file) ? statSync(file).size : 0), 0);
}

/** Everything that OpenClaw stored. Its databases are copied to `dir` while they are read. */
export async function readStores(loaded: LoadedConfig, written: unknown, dir: string): Promise<Stored> {
  const stored: Stored = { profiles: [], secrets: [], problems: [] };
  async function read(file: string, profilesIn: (file: string) => Profile[] | Promise<Profile[]>): Promise<Profile[]> {
    try {
      return existsSync(file) ? await profilesIn(file) : [];
    } catch (error) {
      const why = error instanceof ConfigError ? error.problems.join() : `${file}: ${messageOf(error)}`;
      stored.problems.push(`No keys were read from ${why}.`);
      return [];
    }
  }

  const shared = await read(join(loaded.stateDir, DATABASE), async (file) => {
    const { profiles, state, secrets } = await readSharedCredentials(file, dir);
    stored.secrets = secrets;
    return parseProfiles(profiles, state);
  });
  const all = [...shared];
  for (const [agentId, folder] of agentDirs(loaded, written)) {
    // Before there was a shared store, every agent fell back on the keys of `main`.
    const owner = agentId === DEFAULT_AGENT && shared.length === 0 ? undefined : agentId;
    const current = await read(join(folder, DATABASE_NAME), async (file) => {
      const { profiles, state } = await readAgentCredentials(file, dir);
      return parseProfiles(profiles, state, owner);
    });
    const older = await read(join(folder, "auth-profiles.json"), (file) =>
      parseProfiles(readTextFile(file, { allowsUtf16: true }), undefined, owner),
    );
    // An OpenClaw that has keys in a database no longer reads the file.
    const isSuperseded = ({ provider }: Profile): boolean =>
      [...current, ...shared].some((other) => other.provider === provider);
    all.push(...current, ...older.filter((profile) => !isSuperseded(profile)));
  }
  const rank = ({ agentId }: Profile): number =>
    agentId === defaultAgentId(loaded.config) ? 0 : agentId === undefined ? 1 : 2;
  return { ...stored, profiles: all.sort((a, b) => rank(a) - rank(b)) };
}
