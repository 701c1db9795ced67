import { type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isInside } from "../../config/paths.ts";

const MOST_LINKS = 40;
/** A file's times are too coarse to show a second change within this long. */
const SETTLING_MS = 2000;

/** Nothing if it is not there, or cannot be looked at. A link is not followed. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Where a path leads with every link followed, also if that, or a folder on the way, does not exist yet. */
export function realOf(path: string, links = { left: MOST_LINKS }): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
    const placed = join(realOf(dirname(path), links), basename(path));
    if (!statsOf(placed)?.isSymbolicLink() || links.left-- <= 0) return placed;
    return realOf(resolve(dirname(placed), readlinkSync(placed)), links);
  }
}

/** Equal for the spellings that some file system takes for one name. */
export const folded = (path: string): string =>
  path
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toUpperCase()
    .toLowerCase()
    .replace(/(?<=[^./\\])(?:[. ]+|::\$data)(?=$|[/\\])/g, "");

/** The folded names that lead from a folder to a path, if that is inside it. */
export function namesWithin(folder: string, path: string): string[] | undefined {
  const [root, file] = [folded(folder), folded(path)];
  return isInside(root, file) ? relative(root, file).split(sep) : undefined;
}

const MOST_WALKED = 20_000;

/** Whether any of the paths, or anything below one, passes the test. With too much to look at, it has to assume so. */
export function someBelow(paths: readonly string[], test: (path: string, kind: Stats | Dirent) => boolean): boolean {
  const waiting = paths.map((path): [string, Stats | Dirent | undefined] => [path, statsOf(path)]);
  for (const [path, kind] of waiting) {
    if (waiting.length > MOST_WALKED || (kind && test(path, kind))) return true;
    if (kind?.isDirectory()) for (const entry of entriesOf(path)) waiting.push([path + sep + entry.name, entry]);
  }
  return false;
}

/** Whether a file that has several names has one of them at or below these paths. */
export const isLinkedBelow = (paths: readonly string[], { ino, dev }: Stats): boolean =>
  someBelow(paths, (path) => {
    const other = statsOf(path);
    return other?.ino === ino && other.dev === dev;
  });

/** A path and the folders that hold it, as far as they are below `root`. */
export function stepsBelow(root: string, path: string): string[] {
  if (path === root || !isInside(root, path)) return [];
  const names = relative(root, path).split(sep);
  return names.map((_name, at) => join(root, ...names.slice(0, at + 1)));
}

export const versionOf = (stats: Stats | undefined): string =>
  stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : "";

/** The version to keep beside what was read of a file, unless the file could change and still have it. */
export const settledVersion = (stats: Stats): string | undefined =>
  Math.abs(Date.now() - stats.ctimeMs) > SETTLING_MS ? versionOf(stats) : undefined;
