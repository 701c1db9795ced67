import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { databasesIn } from "../../../storage/backup.ts";
import { storedAgentIds } from "../../../storage/agent/store.ts";
import { resolvePath } from "../../config/paths.ts";
import type { Config } from "../../config/schema.ts";

// What else a state directory can hold of people's words.

/** Something that a deletion has left as it was. */
export interface Unreached {
  path: string;
  why: string;
}

const KEPT_BY_COMMANDS = /^(?:before-cluster|before-migration|replaced)-/;
const HALF_DONE = /^(?:importing$|migrating$|restoring-)/;
const LIVE_DATABASE = /^chartroom(?:-agent)?\.sqlite(?:-wal|-shm|\.damaged)?$/;
const OF_OPENCLAW = ["media/inbound", "media/outbound", "memory", "logs", "delivery-queue", "cron", "state"];
const PAIRING_FILE = /-(?:pairing|allowFrom)\.json$/;

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

/** The earlier state directories that an import, a migration or a restore has kept inside this one. */
export function copiesIn(stateDir: string): string[] {
  return readdirSync(stateDir, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && KEPT_BY_COMMANDS.test(entry.name))
    .map(({ name }) => join(stateDir, name));
}

export const hasDatabases = (dir: string): boolean => databasesIn(dir).length > 0;

/** The files that no deletion changes. They are not searched, so they may have nothing of the person. */
export function unreachedIn(stateDir: string, config: Config): Unreached[] {
  const inFolder = (folder: string, test: (name: string) => boolean): string[] =>
    namesIn(join(stateDir, folder)).flatMap((name) => (test(name) ? join(stateDir, folder, name) : []));
  const store = config.session?.store?.trim();
  const agents = namesIn(join(stateDir, "agents"));
  const ofOpenClaw = [
    ...agents.map((id) => join(stateDir, "agents", id, "sessions")),
    ...(store ? agents.map((id) => resolvePath(store, stateDir).replaceAll("{agentId}", id)) : []),
    ...OF_OPENCLAW.map((path) => join(stateDir, path)),
    ...inFolder("credentials", (name) => PAIRING_FILE.test(name)),
  ].filter((path) => existsSync(path));
  const databases = [".", ...storedAgentIds(stateDir).map((id) => join("agents", id, "agent"))].flatMap((folder) =>
    inFolder(folder, (name) => name.includes(".sqlite") && !LIVE_DATABASE.test(name)),
  );
  const each = (paths: string[], why: string): Unreached[] => [...new Set(paths)].map((path) => ({ path, why }));
  return [
    ...each(ofOpenClaw, "it is OpenClaw's, and Chartroom never changes that"),
    ...each(databases, "it is a database that was rescued or moved aside, or is not Chartroom's"),
    ...each(
      inFolder(".", (name) => HALF_DONE.test(name)),
      "it is from a move or a restore that did not finish",
    ),
  ];
}
