import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp, readFile, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { z } from "zod";
import { agentSchema } from "./agent/schema.ts";
import { agentDatabaseFile, storedAgentIds } from "./agent/store.ts";
import { Database, type Schema, StateError } from "./database.ts";
import { faultInWords } from "./faults.ts";
import { LOCK_FILE, SPARE_LOCK_FILE, tryLockState } from "./lock.ts";
import { lossUnderGateway, OPEN_FILES } from "./open-files.ts";
import { RUNNING_MARK } from "./running-mark.ts";
import { sharedDatabaseFile, sharedSchema } from "./shared/store.ts";
import { syncPath, syncTree } from "./sync.ts";

const MANIFEST = "chartroom-backup.json";
const manifestSchema = z.object({ format: z.literal(1), createdAt: z.string(), databases: z.array(z.string()) });
export type Manifest = z.output<typeof manifestSchema>;

/** What belongs to one process or one restore, rather than to the state. */
const isTransient = (name: string): boolean =>
  [LOCK_FILE, SPARE_LOCK_FILE, OPEN_FILES, RUNNING_MARK].includes(name) ||
  /^(?:gateway\.url$|[^/]+\.json\.new$|re(?:placed|storing)-)/.test(name);

/** A socket, a FIFO or a device holds no data, and a file may have gone since it was listed. */
function isCopyable(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
}

/** A copy of the directory would lack what the gateway has in a file that is no longer there. */
function checkNothingIsLost(stateDir: string): void {
  const loss = lossUnderGateway(stateDir);
  if (loss) throw new StateError(faultInWords({ ...loss, fix: "No backup was made. Run chartroom status." }));
}

/** The shared one comes first: a cursor that is newer than the messages beside it would skip some. */
export function databasesIn(dir: string): { path: string; schema: Schema }[] {
  return [
    { file: sharedDatabaseFile(dir), schema: sharedSchema },
    ...storedAgentIds(dir).map((agentId) => ({ file: agentDatabaseFile(dir, agentId), schema: agentSchema })),
  ]
    .filter(({ file }) => existsSync(file))
    .map(({ file, schema }) => ({ path: relative(dir, file), schema }));
}

export function inspecting<T>(file: string, schema: Schema, use: (db: Database) => T): T {
  const db = new Database(file, schema, "inspect");
  try {
    return use(db);
  } finally {
    db.close();
  }
}

/** Puts the name of `path` on disk, and those of the directories that were made for it, from `firstMade` on. */
function syncNames(path: string, firstMade: string): void {
  syncPath(dirname(path));
  if (path.length > firstMade.length) syncNames(dirname(path), firstMade);
}

/** Copies a state directory, each database as of one moment. The copy appears whole or not at all. */
export async function backUp(stateDir: string, to: string): Promise<Manifest> {
  checkNothingIsLost(stateDir);
  const databases = databasesIn(stateDir);
  if (databases.length === 0) throw new StateError(`There is no Chartroom state in ${stateDir} to back up.`);
  if (existsSync(to) && readdirSync(to).length > 0) throw new StateError(`${to} is not empty. Name a new directory.`);
  const firstMade = await mkdir(dirname(to), { recursive: true });
  const from = await realpath(stateDir);
  if (`${await realpath(dirname(to))}${sep}`.startsWith(from + sep))
    throw new StateError(`${to} is inside the state directory. Name one outside it.`);

  const draft = await mkdtemp(`${to}.partial-`);
  try {
    const isDatabase = (path: string): boolean =>
      /(?:^|[/\\])chartroom(?:-agent)?\.sqlite(?:-wal|-shm|\.damaged)?$/.test(path);
    const filter = (path: string): boolean =>
      !isTransient(relative(from, path)) && !isDatabase(path) && isCopyable(path);
    await cp(from, draft, { recursive: true, verbatimSymlinks: true, filter });
    for (const { path, schema } of databases)
      inspecting(join(from, path), schema, (db) => db.copyTo(join(draft, path)));
    const paths = databases.map(({ path }) => path);
    const manifest: Manifest = { format: 1, createdAt: new Date().toISOString(), databases: paths };
    await writeFile(join(draft, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
    syncTree(draft);
    checkNothingIsLost(stateDir);
    await rename(draft, to);
    syncNames(to, firstMade ?? to);
    return manifest;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function checkedManifest(dir: string): Promise<Manifest> {
  const manifest = await readFile(join(dir, MANIFEST), "utf8")
    .then((text) => manifestSchema.parse(JSON.parse(text)))
    .catch(() => {
      throw new StateError(`${dir} is not a backup that this Chartroom can read: it has no usable ${MANIFEST}.`);
    });
  const missing = manifest.databases.find((path) => !existsSync(join(dir, path)));
  if (missing) throw new StateError(`The backup in ${dir} lacks ${missing}.`);
  for (const { path, schema } of databasesIn(dir)) {
    const file = join(dir, path);
    // To SQLite an empty file is a sound database.
    const [problem] = statSync(file).size === 0 ? ["it is empty"] : inspecting(file, schema, (db) => db.damage());
    if (problem) throw new StateError(`${file} is damaged: ${problem}`);
  }
  return manifest;
}

/** Checks a backup and puts it in place. Whatever was there is moved aside, never deleted. */
export async function restoreBackup(
  from: string,
  stateDir: string,
  mayReplace: boolean,
): Promise<Manifest & { replaced?: string }> {
  const manifest = await checkedManifest(from);
  const firstMade = await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const lock = tryLockState(stateDir);
  if (!lock) throw new StateError(`A gateway is using ${stateDir}. Stop it before you restore.`);
  const draft = await mkdtemp(join(stateDir, "restoring-"));
  try {
    const present = readdirSync(stateDir).filter((name) => !isTransient(name));
    if (present.length > 0 && !mayReplace)
      throw new StateError(`${stateDir} is not empty. Add --force to move what it holds aside.`);
    const filter = (path: string): boolean => basename(path) !== MANIFEST && isCopyable(path);
    await cp(await realpath(from), draft, { recursive: true, verbatimSymlinks: true, filter });
    syncTree(draft);
    const replaced = present.length > 0 ? await mkdtemp(join(stateDir, "replaced-")) : undefined;
    if (replaced) for (const name of present) await rename(join(stateDir, name), join(replaced, name));
    if (replaced) syncPath(replaced);
    for (const name of readdirSync(draft)) await rename(join(draft, name), join(stateDir, name));
    syncPath(stateDir);
    if (firstMade) syncNames(stateDir, firstMade);
    return { ...manifest, replaced };
  } finally {
    await rm(draft, { recursive: true, force: true });
    lock.release();
  }
}
