import type { Finding } from "./findings.ts";
import { type Block, isBlock, type KeyPath, startsWith, valueAt } from "./key-path.ts";

/** An edit. Without `to` the key was removed; `superseded` says that the newer key was already set. */
export interface Change {
  from: KeyPath;
  to?: KeyPath;
  superseded?: boolean;
}

/** Key by key, so that an object which is used twice becomes two objects. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  return isBlock(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)])) : value;
}

/** An editable copy of a config as written. It remembers its edits, so that a message can name the user's own key. */
export class Draft {
  readonly root: Block;
  readonly changes: Change[] = [];
  readonly problems: Finding[] = [];

  constructor(written: Block) {
    this.root = copyOf(written) as Block;
  }

  get(path: KeyPath): unknown {
    return valueAt(this.root, path);
  }

  /** The paths that exist and match a dotted pattern, in which `*` is any key or index. */
  find(pattern: string, under: KeyPath = []): KeyPath[] {
    let paths = [under];
    for (const step of pattern.split(".")) {
      const deeper = paths.flatMap((path) => (step === "*" ? this.#keys(path) : [step]).map((key) => [...path, key]));
      paths = deeper.filter((path) => this.get(path) !== undefined);
    }
    return paths;
  }

  /** Does nothing, and says so, if something on the way is not an object: validation reports that. */
  set(path: KeyPath, value: unknown): boolean {
    const parentPath = path.slice(0, -1);
    if (this.get(parentPath) === undefined) this.set(parentPath, {});
    const parent = this.get(parentPath);
    if (!isBlock(parent)) return false;
    const property = { value, enumerable: true, writable: true, configurable: true };
    return Reflect.defineProperty(parent, String(path.at(-1)), property);
  }

  remove(path: KeyPath): void {
    this.#delete(path);
    this.changes.push({ from: path });
  }

  /** Moves a value, or a converted one. What is already at `to` wins. */
  move(from: KeyPath, to: KeyPath, value: unknown = this.get(from)): void {
    const inPlace = startsWith(to, from);
    const superseded = !inPlace && this.get(to) !== undefined;
    if (inPlace && to.length > from.length) this.set(from, {});
    if (!superseded && !this.set(to, value)) return;
    if (!inPlace) this.#delete(from);
    this.changes.push({ from, to, superseded });
  }

  /** Where the user wrote what is now at `path`. */
  writtenAt(path: KeyPath): KeyPath {
    return this.changes.reduceRight<KeyPath>(
      (now, { from, to, superseded }) =>
        to && !superseded && startsWith(now, to) ? [...from, ...now.slice(to.length)] : now,
      path,
    );
  }

  #keys(path: KeyPath): KeyPath {
    const value = this.get(path);
    if (Array.isArray(value)) return [...value.keys()];
    return isBlock(value) ? Object.keys(value) : [];
  }

  #delete(path: KeyPath): void {
    const parent = this.get(path.slice(0, -1));
    if (isBlock(parent)) Reflect.deleteProperty(parent, String(path.at(-1)));
  }
}
