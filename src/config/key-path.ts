export type KeyPath = readonly (string | number)[];

export type Block = Record<string, unknown>;

export function isBlock(value: unknown): value is Block {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, else an empty one. For looking into a config that is not checked yet. */
export function blockOf(value: unknown): Block {
  return isBlock(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function valueAt(root: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    root,
  );
}

export function startsWith(path: KeyPath, prefix: KeyPath): boolean {
  return prefix.every((key, index) => key === path[index]);
}

/** As in `bindings[0].match` or `groups."*".tools`. */
export function formatPath(path: KeyPath): string {
  return path
    .map((key, index) => {
      if (typeof key === "number") return `[${key}]`;
      return `${index === 0 ? "" : "."}${/^[\w$-]+$/.test(key) ? key : JSON.stringify(key)}`;
    })
    .join("");
}
