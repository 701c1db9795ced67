import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import JSON5 from "json5";
import { messageOf } from "../errors.ts";
import { ConfigError } from "./findings.ts";
import { blockOf, formatPath, isBlock, type KeyPath, valueAt } from "./key-path.ts";
import { isInside } from "./paths.ts";
import { readTextFile } from "./text-file.ts";

const MAX_DEPTH = 10;

/** A value, with the file that each part of it came from. */
type Node = { file: string } & ({ keys: Map<string, Node> } | { items: Node[] } | { value: unknown });

/** Objects merge key by key and arrays join; anything else is replaced. */
function merge(earlier: Node | undefined, later: Node): Node {
  if (earlier && "items" in earlier && "items" in later) return { ...later, items: [...earlier.items, ...later.items] };
  if (!earlier || !("keys" in earlier) || !("keys" in later)) return later;
  const keys = new Map(earlier.keys);
  for (const [key, node] of later.keys) keys.set(key, merge(keys.get(key), node));
  return { ...later, keys };
}

function plain(node: Node): unknown {
  if ("keys" in node) return Object.fromEntries([...node.keys].map(([key, child]) => [key, plain(child)]));
  return "items" in node ? node.items.map(plain) : node.value;
}

function fileAt(node: Node, [key, ...rest]: KeyPath): string {
  const child = "keys" in node ? node.keys.get(String(key)) : "items" in node ? node.items[Number(key)] : undefined;
  return child && key !== undefined ? fileAt(child, rest) : node.file;
}

function parseText(file: string, text: string): unknown {
  if (text.trim() === "") throw new ConfigError([`${file}: is empty: write {} for the defaults`]);
  try {
    return JSON5.parse(text);
  } catch (error) {
    const [, what = messageOf(error), where] = /^JSON5: (.*) at (\d+:\d+)$/.exec(messageOf(error)) ?? [];
    const hint = /'[\d*+#@!-]'/.test(what) ? " (if this is an ID or a key such as -100123 or *, put it in quotes)" : "";
    throw new ConfigError([`${where ? `${file}:${where}` : file}: ${what}${hint}`]);
  }
}

class Includes {
  readonly problems: string[] = [];

  constructor(
    private readonly roots: readonly string[],
    private readonly read: (file: string) => string,
  ) {}

  /** `chain` holds the real paths of the files that led here, this one last. */
  load(file: string, chain: readonly string[]): Node {
    try {
      return this.#node(parseText(file, this.read(file)), [], file, chain);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.problems.push(...error.problems);
      return { file, keys: new Map() };
    }
  }

  #node(value: unknown, path: KeyPath, file: string, chain: readonly string[]): Node {
    const child = (item: unknown, key: string | number): Node => this.#node(item, [...path, key], file, chain);
    if (Array.isArray(value)) return { file, items: value.map(child) };
    if (!isBlock(value)) return { file, value };
    const { $include, ...rest } = value;
    const siblings = { file, keys: new Map(Object.entries(rest).map(([key, item]) => [key, child(item, key)])) };
    if ($include === undefined) return siblings;

    const refuse = (why: string): [] => {
      this.problems.push(`${file}: ${formatPath([...path, "$include"])}: ${why}`);
      return [];
    };
    const included = [$include].flat().flatMap((name: unknown) => {
      if (typeof name !== "string") return refuse("expected a path, or an array of paths");
      const target = resolve(dirname(file), name);
      const obstacle = this.#obstacle(target, chain);
      return obstacle ? refuse(`${target} ${obstacle}`) : [this.load(target, [...chain, realpathSync(target)])];
    });
    const content = included.reduce<Node | undefined>(merge, undefined) ?? siblings;
    if (siblings.keys.size === 0 || content === siblings) return content;
    if (!("keys" in content)) refuse("has keys beside it, so the included content must be an object");
    return merge(content, siblings);
  }

  #obstacle(target: string, chain: readonly string[]): string | undefined {
    if (!existsSync(target)) return "does not exist";
    const real = realpathSync(target);
    if (!this.roots.some((root) => isInside(root, real))) {
      return "is outside the config directory: move it, or add its directory to CHARTROOM_INCLUDE_ROOTS";
    }
    if (chain.includes(real)) return "includes itself, directly or through other files";
    return chain.length > MAX_DEPTH ? `is included more than ${MAX_DEPTH} levels deep` : undefined;
  }
}

export interface ConfigFile {
  /** The content, with its includes in place. */
  raw: unknown;
  /** It, and the files that it includes. */
  files: string[];
  fileOf: (path: KeyPath) => string;
  agentOrder?: string[];
}

/** `textOf` can put edits that are not saved yet in place of a file. */
export function readConfigFile(file: string, includeRoots: readonly string[], textOf = readTextFile): ConfigFile {
  const roots = [dirname(file), ...includeRoots].filter((root) => existsSync(root)).map((root) => realpathSync(root));
  const readTree = (read: (file: string) => string): Node => {
    const includes = new Includes(roots, read);
    const tree = includes.load(file, [realpathSync(file)]);
    if (includes.problems.length > 0) throw new ConfigError(includes.problems);
    return tree;
  };
  const agentsIn = (raw: unknown): string[] => Object.keys(blockOf(valueAt(raw, ["agents", "entries"])));

  const files: string[] = [];
  const tree = readTree((name) => {
    files.push(name);
    return textOf(name);
  });
  const raw = plain(tree);
  const fileOf = (path: KeyPath): string => fileAt(tree, path);
  if (!agentsIn(raw).some((id) => /^\d+$/.test(id))) return { raw, files, fileOf };

  // An object lists keys such as "7" first. Read as "#7", they keep the place that the file gave them.
  const marked = readTree((name) => textOf(name).replace(/(["'])(?=\d+\1\s*:)/g, "$1#"));
  return { raw, files, fileOf, agentOrder: agentsIn(plain(marked)).map((id) => id.replace(/^#(?=\d+$)/, "")) };
}
