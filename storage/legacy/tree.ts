import type { LegacyLine } from "./format.ts";
import type { Scratch } from "./scratch.ts";

/** The types that OpenClaw itself writes. A plugin's entry can hang anywhere, and never becomes the leaf. */
const MOVES_LEAF = new Set([
  "message",
  "compaction",
  "reset",
  "model_change",
  "thinking_level_change",
  "branch_summary",
  "custom",
  "custom_message",
  "label",
  "session_info",
]);

/** Finds a transcript's live branch. It is given the entries in file order, and knows each by its position there. */
export class Tree {
  #leaf: number | null = null;
  /** The ID that the writer gives the next entry as its parent. That means the leaf, also after a side entry. */
  #tail: string | null | undefined;
  #lastReset = -1;

  constructor(private readonly scratch: Scratch) {
    scratch.clearTree();
  }

  add(position: number, line: LegacyLine): void {
    const { type, id, parentId, targetId, appendParentId } = line;
    const isControl = type === "leaf";
    const followsLeaf = !isControl && parentId === this.#tail;
    this.scratch.addNode(position, id, followsLeaf ? this.#leaf : this.#resolve(isControl ? targetId : parentId));
    this.#tail = isControl ? appendParentId : id;

    const kept = this.firstKept(line);
    if (kept !== undefined) this.scratch.addAnchor(kept);
    if (!isControl && (line.appendMode === "side" || !MOVES_LEAF.has(type))) return;
    this.#leaf = position;
    if (type === "reset") this.#lastReset = position;
  }

  /** The position that a compaction or reset keeps from. */
  firstKept({ firstKeptEntryId: id, firstKeptEntryIndex: index }: LegacyLine): number | undefined {
    return id === undefined ? index : this.scratch.positionOf(id);
  }

  finish(): void {
    this.scratch.markLive(this.#leaf);
  }

  /** A lost parent must not cut off all that came before it, and no branch may bring back what a reset ended. */
  #resolve(id: string | null | undefined): number | null {
    const named = id === null || id === undefined ? id : this.scratch.positionOf(id);
    return named === undefined || (named ?? -1) < this.#lastReset ? this.#leaf : named;
  }
}
