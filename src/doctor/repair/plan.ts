import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import JSON5 from "json5";
import { type ConfigFile, readConfigFile } from "../../config/config-file.ts";
import { type Change, Draft } from "../../config/draft.ts";
import { blockOf, isBlock, type KeyPath, startsWith } from "../../config/key-path.ts";
import { migrate, MIGRATIONS } from "../../config/migrations.ts";
import { readTextFile } from "../../config/text-file.ts";
import { commentsOf, reprint } from "./reprint.ts";

const GLOBAL_PREFIX = ["messages", "responsePrefix"];

export interface Edit extends Change {
  /** The key at `from` stays as well. */
  isCopy?: boolean;
}

export interface Plan {
  /** The new text of each file that changes, by its real path. */
  texts: Map<string, string>;
  edits: Edit[];
  /** What cannot be done safely, mostly because an `$include` is in the way. */
  byHand: Edit[];
}

/** A file, and where in the config its content stands. */
interface Mount {
  file: string;
  at: KeyPath;
}

type Texts = ReadonlyMap<string, string>;

const nested = (at: KeyPath, content: unknown): unknown =>
  at.reduceRight(
    (inner, key) => (typeof key === "number" ? Object.assign([], { [key]: inner }) : { [key]: inner }),
    content,
  );

/** Works out the migration of a valid config. Each step is kept only if the files together still mean the same. */
class Planner {
  #texts: Texts = new Map();
  readonly #goal: Draft;

  constructor(
    private readonly file: string,
    private readonly includeRoots: readonly string[],
    private readonly isChannel: (id: string) => boolean,
  ) {
    this.#goal = this.#meaning(this.#read());
  }

  plan(): Plan {
    const wanted = this.#outstanding();
    if (wanted.length === 0) return { texts: new Map(), edits: [], byHand: [] };
    this.#step((draft) => migrate(draft));
    // So that one migration which an `$include` blocks does not hold up the others.
    if (this.#outstanding().some(({ isCopy }) => !isCopy))
      for (const migration of MIGRATIONS) this.#step((draft) => migrate(draft, [migration]));
    const config = this.#read();
    const merged = new Draft(blockOf(config.raw));
    this.#step((draft, file) => {
      for (const key of this.#lackingPrefix(merged))
        if (realpathSync(config.fileOf(key)) === file) draft.set(key, merged.get(GLOBAL_PREFIX));
    });
    const byHand = this.#outstanding();
    const edits = wanted.filter((edit) => !byHand.some((left) => isDeepStrictEqual(left, edit)));
    return { texts: new Map(this.#texts), edits, byHand };
  }

  #textOf(file: string, texts = this.#texts): string {
    return texts.get(realpathSync(file)) ?? readTextFile(file);
  }

  #read(texts = this.#texts): ConfigFile {
    return readConfigFile(this.file, this.includeRoots, (file) => this.#textOf(file, texts));
  }

  #lackingPrefix(draft: Draft): KeyPath[] {
    if (typeof draft.get(GLOBAL_PREFIX) !== "string") return [];
    return draft
      .find("channels.*")
      .filter((path) => this.isChannel(String(path[1])) && isBlock(draft.get(path)))
      .map((path) => [...path, "responsePrefix"])
      .filter((key) => draft.get(key) === undefined);
  }

  #meaning({ raw }: ConfigFile): Draft {
    const draft = new Draft(blockOf(raw));
    migrate(draft);
    for (const to of this.#lackingPrefix(draft)) {
      const copy: Edit = { from: GLOBAL_PREFIX, to, isCopy: true };
      draft.set(to, draft.get(GLOBAL_PREFIX));
      draft.changes.push(copy);
    }
    return draft;
  }

  /** Leaves out the removal of a block that a move has emptied. */
  #outstanding(): Edit[] {
    const { changes } = this.#meaning(this.#read());
    return changes.filter((edit) => edit.to || !changes.some(({ from, to }) => to && startsWith(from, edit.from)));
  }

  #mounts(file: string, at: KeyPath): Mount[] {
    const within = (value: unknown, path: KeyPath): Mount[] => {
      if (Array.isArray(value)) return value.flatMap((item, index) => within(item, [...path, index]));
      return Object.entries(blockOf(value)).flatMap(([key, item]) =>
        key === "$include"
          ? [item].flat().flatMap((name) => this.#mounts(resolve(dirname(file), String(name)), path))
          : within(item, [...path, key]),
      );
    };
    return [{ file: realpathSync(file), at }, ...within(JSON5.parse(this.#textOf(file)), at)];
  }

  /** Some edits hold only if all files make them, as with two parts of one list. Others hold in some files only. */
  #step(edit: (draft: Draft, file: string) => void): void {
    const changed = this.#mounts(this.file, []).flatMap(({ file, at }) => {
      const written = blockOf(nested(at, JSON5.parse(this.#textOf(file))));
      const draft = new Draft(written);
      edit(draft, file);
      return isDeepStrictEqual(draft.root, written) || draft.get(at) === undefined ? [] : [{ file, at, draft }];
    });
    if (changed.length > 0 && !this.#adopt(changed)) for (const one of changed) this.#adopt([one]);
  }

  #adopt(changed: readonly (Mount & { draft: Draft })[]): boolean {
    const texts = new Map(this.#texts);
    const agents = (draft: Draft): KeyPath[] => draft.find("agents.entries.*");
    try {
      for (const { file, at, draft } of changed) texts.set(file, reprint(this.#textOf(file), draft, at));
      const meaning = this.#meaning(this.#read(texts));
      const isSame =
        isDeepStrictEqual([meaning.root, agents(meaning)], [this.#goal.root, agents(this.#goal)]) &&
        changed.every(({ file }) =>
          isDeepStrictEqual(commentsOf(this.#textOf(file, texts)), commentsOf(this.#textOf(file))),
        );
      if (isSame) this.#texts = texts;
      return isSame;
    } catch {
      // An `$include` has moved out of reach, or the syntax tree's parser refuses a bare key such as `null`.
      return false;
    }
  }
}

export function planRepair(file: string, includeRoots: readonly string[], isChannel: (id: string) => boolean): Plan {
  return new Planner(file, includeRoots, isChannel).plan();
}
