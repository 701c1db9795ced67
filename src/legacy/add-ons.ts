import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../agent/workspace/disk.ts";
import { agentIds } from "../config/agents.ts";
import { blockOf } from "../config/key-path.ts";
import type { LoadedConfig } from "../config/load.ts";
import { workspaceDir } from "../config/paths.ts";
import { readTextFile } from "../config/text-file.ts";

// The skills and plugins that a user gave OpenClaw by putting them in a folder.

type Place = Pick<LoadedConfig, "config" | "stateDir">;

/** None if the folder is missing or cannot be read. */
export const namesIn = (dir: string): string[] =>
  entriesOf(dir).flatMap(({ name }) => (name.startsWith(".") ? [] : name));

const workspaces = ({ config, stateDir }: Place): string[] =>
  agentIds(config).map((agentId) => workspaceDir(config, stateDir, agentId));

const sorted = (names: string[]): string[] => [...new Set(names)].sort();

/** A skill is a folder with a `SKILL.md`, which may lie in a folder that groups several. */
function skillsIn(dir: string, depth = 2): string[] {
  return namesIn(dir).flatMap((name) => {
    if (existsSync(join(dir, name, "SKILL.md"))) return name;
    return depth > 1 ? skillsIn(join(dir, name), depth - 1) : [];
  });
}

export function installedSkills(place: Place): string[] {
  const { config, stateDir } = place;
  const dirs = [
    ...workspaces(place).flatMap((workspace) => [join(workspace, "skills"), join(workspace, ".agents", "skills")]),
    join(stateDir, "skills"),
    ...agentIds(config).map((agentId) => join(stateDir, "agents", agentId, "agent", "workshop-skills")),
  ];
  return sorted(dirs.flatMap((dir) => skillsIn(dir)));
}

/** Each plugin from npm has a project of its own, which depends on it. */
function packagesOf(project: string): string[] | undefined {
  try {
    return Object.keys(blockOf(blockOf(JSON.parse(readTextFile(join(project, "package.json")))).dependencies));
  } catch {
    return undefined;
  }
}

export function installedPlugins(place: Place): string[] {
  const { stateDir } = place;
  const projects = join(stateDir, "npm", "projects");
  const dirs = [
    join(stateDir, "extensions"),
    join(stateDir, "git"),
    ...workspaces(place).map((workspace) => join(workspace, ".openclaw", "extensions")),
  ];
  return sorted([
    ...dirs.flatMap(namesIn),
    ...namesIn(projects).flatMap((name) => packagesOf(join(projects, name)) ?? name),
  ]);
}
