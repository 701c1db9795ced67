import { type Node, parse, type Token, type ValueNode } from "@humanwhocodes/momoa";
import type { KeyPath } from "../../config/key-path.ts";
import { getOrCreate } from "../../config/setting.ts";

export interface Span {
  start: number;
  end: number;
}

/** A key or an element. Its span takes in the comments that belong to it: directly above, and on its last line. */
export interface Slot extends Span {
  key: string | number;
  /** The key as it is written. */
  name?: Span;
  value: ValueNode;
}

export const spanOf = ({ loc }: Node | Token): Span => ({ start: loc.start.offset, end: loc.end.offset });

export const contains = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** A JSON5 text, and where in it each key and comment is. */
export class Source {
  readonly root: ValueNode;
  readonly hasTrailingCommas: boolean;
  readonly #comments: Span[];
  readonly #trailingCommas = new Set<number>();
  readonly #slots = new Map<ValueNode, Slot[]>();

  constructor(readonly text: string) {
    const { body, tokens = [] } = parse(text, { mode: "json5", tokens: true });
    this.root = body;
    this.#comments = tokens.filter(({ type }) => type.endsWith("Comment")).map(spanOf);
    const code = tokens.filter(({ type }) => !type.endsWith("Comment"));
    for (const [index, token] of code.entries())
      if (token.type.startsWith("RBrac") && code[index - 1]?.type === "Comma")
        this.#trailingCommas.add(spanOf(token).end);
    this.hasTrailingCommas = this.#trailingCommas.size > 0;
  }

  textOf({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  commentsIn(span: Span): Span[] {
    return this.#comments.filter((comment) => contains(span, comment));
  }

  endsInComma(node: ValueNode): boolean {
    return this.#trailingCommas.has(spanOf(node).end);
  }

  breaksIn(start: number, end: number): number {
    return this.text.slice(start, end).split("\n").length - 1;
  }

  /** The white space that opens the line which `offset` is on. */
  indentAt(offset: number): string {
    const line = this.text.slice(this.text.lastIndexOf("\n", offset) + 1, offset);
    return line.slice(0, line.length - line.trimStart().length);
  }

  followsBlankLine(offset: number): boolean {
    return this.breaksIn(this.text.slice(0, offset).trimEnd().length, offset) > 1;
  }

  /** Of two keys with one name, the later counts. */
  slotAt(path: KeyPath): Slot | undefined {
    return path.reduce<Slot | undefined>(
      (slot, key) => slot && this.slotsOf(slot.value).findLast((child) => child.key === key),
      { ...spanOf(this.root), key: "", value: this.root },
    );
  }

  slotsOf(node: ValueNode): Slot[] {
    return getOrCreate(this.#slots, node, () => this.#withComments(spanOf(node), bareSlots(node)));
  }

  #withComments(container: Span, slots: Slot[]): Slot[] {
    const comments = this.commentsIn(container);
    for (const [index, slot] of slots.entries()) {
      const previous = slots[index - 1]?.end ?? container.start;
      const next = slots[index + 1]?.start ?? container.end;
      const isInline = this.breaksIn(previous, slot.start) === 0;
      for (const { start, end } of comments.filter(({ start }) => start >= previous && start < slot.start).reverse())
        if (isInline || (this.breaksIn(end, slot.start) < 2 && this.breaksIn(previous, start) > 0)) slot.start = start;
      if (index < slots.length - 1 && this.breaksIn(slot.end, next) === 0) continue;
      for (const { start, end } of comments.filter(({ start }) => start >= slot.end && start < next))
        if (this.breaksIn(slot.end, start) === 0) slot.end = end;
    }
    return slots;
  }
}

function bareSlots(node: ValueNode): Slot[] {
  if (node.type === "Array") return node.elements.map(({ value }, key) => ({ ...spanOf(value), key, value }));
  if (node.type !== "Object") return [];
  return node.members.map(({ name, value }) => ({
    start: spanOf(name).start,
    end: spanOf(value).end,
    key: name.type === "String" ? name.value : name.name,
    name: spanOf(name),
    value,
  }));
}
