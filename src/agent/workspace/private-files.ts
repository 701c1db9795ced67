import type { Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { holdsAny } from "../../config/paths.ts";
import { PRIVATE_FILES } from "../../config/workspace-files.ts";
import { entriesOf, folded, isLinkedBelow, namesWithin, realOf, someBelow, stepsBelow } from "./disk.ts";

/**
 * At the top of a workspace: the two files with any copy that is left beside them, the daily notes, and what OpenClaw
 * derives from those or keeps for single users.
 */
const AT_THE_TOP = /^(?:\.?(?:user|memory|dreams)\.md.*|memory|users|\.openclaw-repair)$/;

/** Whether a name from the top of a workspace is private, wherever it leads. */
export const isPrivateName = (name: string): boolean => AT_THE_TOP.test(folded(name).split("/")[0] ?? "");

/** Such as those of an agent that the config no longer has, or in a copy of a workspace. */
const holdsNotes = (folder: string): boolean =>
  basename(folder) === "memory" && holdsAny(dirname(folder), [...PRIVATE_FILES, "SOUL.md"]);

/** The files that are for owners' direct chats alone. One agent's workspace may hold another's, so it goes by them all. */
export class PrivateFiles {
  readonly #roots: string[];
  /** Their real paths, and where the links below those lead. */
  readonly #places: string[];

  constructor(workspaces: readonly string[]) {
    this.#roots = workspaces.map((dir) => realOf(dir));
    const tops = this.#roots.flatMap((root) =>
      entriesOf(root).flatMap(({ name }) => (isPrivateName(name) ? realOf(join(root, name)) : [])),
    );
    this.#places = [...tops];
    someBelow(tops, (path, kind) => {
      if (kind.isSymbolicLink()) this.#places.push(realOf(path));
      return false;
    });
  }

  has(path: string): boolean {
    return (
      PRIVATE_FILES.includes(basename(path)) ||
      this.#roots.some((root) => AT_THE_TOP.test(namesWithin(root, path)?.[0] ?? "")) ||
      this.#roots.some((root) => stepsBelow(root, path).some(holdsNotes)) ||
      this.#places.some((target) => namesWithin(target, path))
    );
  }

  /** Whether a file that has several names is one of them under another. */
  hasLinkTo(stats: Stats): boolean {
    return isLinkedBelow(this.#places, stats);
  }
}
