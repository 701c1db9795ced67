// The router's lists of session keys. They are arrays, as programs and stored cluster state expect. Copying an array
// for each change would cost more with each session, so a long one is a view of a tree that its versions share.

/** Up to this length, a copy is cheaper than the tree. */
const SHORT = 256;

/** A key's hash says where it lies, and each node is older than all below it. So the root is first in the list. */
interface Node {
  key: string;
  /** Grows with each key that is added. */
  order: number;
  left?: Node;
  right?: Node;
}

interface Tree {
  root?: Node;
  size: number;
  nextOrder: number;
}

const trees = new WeakMap<readonly string[], Tree>();

/** FNV-1a. Each level of the tree uses one bit, from the highest. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return hash;
}

const sideOf = (hash: number): "left" | "right" => (hash < 0 ? "left" : "right");

function contains(node: Node | undefined, key: string, hash: number): boolean {
  return node !== undefined && (node.key === key || contains(node[sideOf(hash)], key, hash << 1));
}

/** Copies the path to where `key` is or would be, and puts what `change` returns there. */
function replace(node: Node | undefined, key: string, hash: number, change: typeof withoutRoot): Node | undefined {
  if (!node || node.key === key) return change(node);
  const side = sideOf(hash);
  return { ...node, [side]: replace(node[side], key, hash << 1, change) };
}

function withoutRoot(node: Node | undefined): Node | undefined {
  const { left, right } = node ?? {};
  if (left && (!right || left.order < right.order)) return { ...left, left: withoutRoot(left), right };
  return right && { ...right, left, right: withoutRoot(right) };
}

function add({ root, size, nextOrder: order }: Tree, key: string): Tree {
  return { root: replace(root, key, hashOf(key), () => ({ key, order })), size: size + 1, nextOrder: order + 1 };
}

function remove(tree: Tree, key: string): Tree {
  return { ...tree, root: replace(tree.root, key, hashOf(key), withoutRoot), size: tree.size - 1 };
}

function keysOf(node: Node | undefined, count: number, keys: string[] = []): string[] {
  for (; node && keys.length < count; node = withoutRoot(node)) keys.push(node.key);
  return keys;
}

/** Its length and first key are read from the tree. For anything else, the array is filled in once. */
function toList(tree: Tree): string[] {
  const fill = (keys: string[]): string[] => keysOf(tree.root, tree.size, keys);
  if (tree.size <= SHORT / 2) return fill([]);
  const list = new Proxy<string[]>([], {
    get(keys, name): unknown {
      if (name === "length") return tree.size;
      return name === "0" ? tree.root?.key : Reflect.get(fill(keys), name);
    },
    has: (keys, name) => name in fill(keys),
    ownKeys: (keys) => Reflect.ownKeys(fill(keys)),
    getOwnPropertyDescriptor: (keys, name) => Reflect.getOwnPropertyDescriptor(fill(keys), name),
  });
  trees.set(list, tree);
  return list;
}

export function hasKey(list: readonly string[], key: string): boolean {
  const tree = trees.get(list);
  return tree ? contains(tree.root, key, hashOf(key)) : list.includes(key);
}

/** The same as `list.slice(0, count)`, without filling a long list in. */
export function firstKeys(list: string[], count: number): string[] {
  const tree = trees.get(list);
  return tree ? keysOf(tree.root, count) : list.slice(0, count);
}

/** The list with `key` in it or not. A new key goes last, and one that is there keeps its place. */
export function withKey(list: string[], key: string, belongs: boolean): string[] {
  if (hasKey(list, key) === belongs) return list;
  // A long list that was read from JSON is used once, so it would not pay for a tree.
  if (!trees.has(list) && !(belongs && list.length === SHORT))
    return belongs ? [...list, key] : list.filter((other) => other !== key);
  const tree = trees.get(list) ?? list.reduce(add, { size: 0, nextOrder: 0 });
  return toList(belongs ? add(tree, key) : remove(tree, key));
}
