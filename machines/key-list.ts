// The router's lists, of keys or of things that have one. They are arrays, as programs expect.
// Copying an array for each change would cost more with each session, so a long one is a view of a tree that its
// versions share.

/** Up to this length, a copy is cheaper than the tree. */
const SHORT = 256;

type Item = string | { key: string };

const keyOf = (item: Item): string => (typeof item === "string" ? item : item.key);

/** A key's hash says where it lies, and each node is older than all below it. So the root is first in the list. */
interface Node {
  key: string;
  item: Item;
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

const trees = new WeakMap<readonly Item[], Tree>();

/** FNV-1a. Each level of the tree uses one bit, from the highest. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return hash;
}

const sideOf = (hash: number): "left" | "right" => (hash < 0 ? "left" : "right");

function nodeOf(node: Node | undefined, key: string, hash: number): Node | undefined {
  return !node || node.key === key ? node : nodeOf(node[sideOf(hash)], key, hash << 1);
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

function put({ root, size, nextOrder: order }: Tree, item: Item): Tree {
  const key = keyOf(item);
  const known = nodeOf(root, key, hashOf(key));
  const node = known ? { ...known, item } : { key, item, order };
  return { root: replace(root, key, hashOf(key), () => node), size: known ? size : size + 1, nextOrder: order + 1 };
}

function itemsOf(node: Node | undefined, count: number, items: Item[] = []): Item[] {
  for (; node && items.length < count; node = withoutRoot(node)) items.push(node.item);
  return items;
}

/** Its length and first item are read from the tree. For anything else, the array is filled in once. */
function toList(tree: Tree): Item[] {
  const fill = (items: Item[]): Item[] => itemsOf(tree.root, tree.size, items);
  if (tree.size <= SHORT / 2) return fill([]);
  const list = new Proxy<Item[]>([], {
    get(items, name): unknown {
      if (name === "length") return tree.size;
      return name === "0" ? tree.root?.item : Reflect.get(fill(items), name);
    },
    has: (items, name) => name in fill(items),
    ownKeys: (items) => Reflect.ownKeys(fill(items)),
    getOwnPropertyDescriptor: (items, name) => Reflect.getOwnPropertyDescriptor(fill(items), name),
  });
  trees.set(list, tree);
  return list;
}

export function itemOf<T extends Item>(list: readonly T[], key: string): T | undefined {
  const tree = trees.get(list);
  if (!tree) return list.find((item) => keyOf(item) === key);
  return nodeOf(tree.root, key, hashOf(key))?.item as T | undefined;
}

export const hasKey = (list: readonly Item[], key: string): boolean => itemOf(list, key) !== undefined;

/** The same as `list.slice(0, count)`, without filling a long list in. */
export function firstItems<T extends Item>(list: T[], count: number): T[] {
  const tree = trees.get(list);
  return tree ? (itemsOf(tree.root, count) as T[]) : list.slice(0, count);
}

/** An item takes the place of the one with its key, or else goes last. */
export function withItem<T extends Item>(list: T[], item: T): T[] {
  const known = itemOf(list, keyOf(item));
  if (known === item) return list;
  // A long list that was read from JSON is used once, so it would not pay for a tree.
  if (!trees.has(list) && (known !== undefined || list.length !== SHORT))
    return known === undefined ? [...list, item] : list.map((other) => (other === known ? item : other));
  return toList(put(trees.get(list) ?? list.reduce(put, { size: 0, nextOrder: 0 }), item)) as T[];
}

export function withoutKey<T extends Item>(list: T[], key: string): T[] {
  if (!hasKey(list, key)) return list;
  const tree = trees.get(list);
  if (!tree) return list.filter((item) => keyOf(item) !== key);
  return toList({ ...tree, root: replace(tree.root, key, hashOf(key), withoutRoot), size: tree.size - 1 }) as T[];
}

export function withKey(list: string[], key: string, belongs: boolean): string[] {
  return belongs ? withItem(list, key) : withoutKey(list, key);
}
