import { isDeepStrictEqual } from "node:util";
import type { ValueNode } from "@humanwhocodes/momoa";
import JSON5 from "json5";
import type { Draft } from "../../config/draft.ts";
import { type Block, isBlock, type KeyPath, startsWith, valueAt } from "../../config/key-path.ts";
import { contains, type Slot, Source, type Span, spanOf } from "./source.ts";

const LONGEST_NEW_LINE = 60;

/** A line of an object: a key with its value, a comment, both, or neither. */
interface Line {
  member?: string;
  comment?: string;
}

/** Gives later lines another indentation. One that continues a string is part of that string. */
function shift(text: string, from: string, to: string): string {
  if (from === to) return text;
  return text.replace(/(?<!\\\r?)\n([ \t]*)(?=\S|$)/g, (_, indent: string) => `\n${to}${indent.slice(from.length)}`);
}

class Printer {
  readonly #written: unknown;
  readonly #newline: string;
  readonly #step: string;
  readonly #quotesKeys: boolean;
  readonly #moved: Slot[];
  readonly #printed = new Set<Span>();

  constructor(
    private readonly source: Source,
    private readonly draft: Draft,
    private readonly mount: KeyPath,
  ) {
    const { text, root } = source;
    const [first] = source.slotsOf(root);
    this.#written = JSON5.parse(text);
    this.#newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.#step = (first && source.indentAt(first.start)) || "  ";
    this.#quotesKeys = first?.name !== undefined && text[first.name.start] === '"';
    this.#moved = draft.changes.flatMap(
      ({ from, to, superseded }) => (to && !superseded && source.slotAt(from.slice(mount.length))) || [],
    );
  }

  /** `indent` is that of the line where the value will start. */
  value(path: KeyPath, indent: string): string {
    const value = this.draft.get(path);
    const origin = this.#origin(path);
    const written = valueAt(this.#written, origin);
    const node = this.source.slotAt(origin)?.value;
    if (node && isDeepStrictEqual(written, value)) {
      const span = spanOf(node);
      return shift(this.source.textOf(span), this.source.indentAt(span.start), indent);
    }
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (node && typeof written === "object" && isDeepStrictEqual(Object.keys(written ?? {}), Object.keys(value)))
      return this.#withSameKeys(node, path, indent);
    return isBlock(value)
      ? this.#object(value, path, indent, isBlock(written) ? node : undefined)
      : JSON.stringify(value);
  }

  /** Where in this file the value at `path` was written, if it was. */
  #origin(path: KeyPath): KeyPath {
    return this.draft.writtenAt(path).slice(this.mount.length);
  }

  #counts(slot: Slot, path: KeyPath): boolean {
    const child = [...path, slot.key];
    return this.draft.get(child) !== undefined && this.source.slotAt(this.#origin(child)) === slot;
  }

  #withSameKeys(node: ValueNode, path: KeyPath, indent: string): string {
    const { source } = this;
    let { start } = spanOf(node);
    const from = source.indentAt(start);
    let text = "";
    for (const slot of source.slotsOf(node).filter((each) => this.#counts(each, path))) {
      const span = spanOf(slot.value);
      text += shift(source.textOf({ start, end: span.start }), from, indent);
      text += this.value([...path, slot.key], indent + source.indentAt(span.start).slice(from.length));
      start = span.end;
    }
    return text + shift(source.textOf({ start, end: spanOf(node).end }), from, indent);
  }

  /** Lays an object out afresh. A new key stands where its value used to be, if that was in here. */
  #object(value: Block, path: KeyPath, indent: string, node?: ValueNode): string {
    const { source, draft } = this;
    const inner = indent + this.#step;
    const slots = node ? source.slotsOf(node) : [];
    const span = node ? spanOf(node) : { start: 0, end: 0 };
    const added = new Set(Object.keys(value).filter((key) => !slots.some((slot) => slot.key === key)));
    const cameFrom = (slot: Slot, key: string): boolean =>
      draft.changes.some(
        ({ from, to = [] }) => startsWith(to, [...path, key]) && startsWith(from, [...path, slot.key]),
      );

    const lines: Line[] = [];
    let { start } = span;
    const [first] = source.commentsIn({ start, end: slots[0]?.start ?? span.end });
    const opening = first && source.breaksIn(start, first.start) === 0 ? this.#comments(first)[0]?.comment : undefined;
    for (const slot of slots) {
      lines.push(...this.#loose({ start, end: slot.start }), ...(source.followsBlankLine(slot.start) ? [{}] : []));
      if (this.#counts(slot, path)) lines.push(...this.#member([...path, slot.key], inner));
      else lines.push(...this.#leftBy(slot));
      for (const key of added)
        if (cameFrom(slot, key) && added.delete(key)) lines.push(...this.#member([...path, key], inner));
      start = slot.end;
    }
    for (const key of added) lines.push(...this.#member([...path, key], inner));
    lines.push(...this.#loose({ start, end: span.end }));

    const members = lines.flatMap(({ member }) => member ?? []);
    const inline = members.length === 0 ? "{}" : `{ ${members.join(", ")} }`;
    const wasInline = node ? source.breaksIn(span.start, span.end) === 0 : inline.length <= LONGEST_NEW_LINE;
    const needsLines = opening !== undefined || inline.includes("\n") || lines.some(({ comment }) => comment);
    if ((wasInline || members.length === 0) && !needsLines) return inline;
    const endsInComma = node && !wasInline ? source.endsInComma(node) : source.hasTrailingCommas;
    return [opening ? `{ ${opening}` : "{", ...this.#layOut(lines, inner, endsInComma), `${indent}}`].join(
      this.#newline,
    );
  }

  #layOut(lines: readonly Line[], indent: string, endsInComma: boolean): string[] {
    const last = lines.findLast(({ member }) => member);
    const texts = lines.map((line) => {
      const member = line.member && (line === last && !endsInComma ? line.member : `${line.member},`);
      const text = [member, line.comment].filter(Boolean).join(" ");
      return text && indent + text;
    });
    return texts.filter((text, index) => text || (texts[index - 1] && texts.slice(index).some(Boolean)));
  }

  #member(path: KeyPath, indent: string): Line[] {
    const { source } = this;
    const key = String(path.at(-1));
    const origin = this.#origin(path);
    // A value that has only been wrapped in an object leaves its comments with the outer key.
    const slot = isDeepStrictEqual(origin, this.#origin(path.slice(0, -1))) ? undefined : source.slotAt(origin);
    const newName = this.#quotesKeys || !/^[a-z_$][\w$]*$/i.test(key) ? JSON.stringify(key) : key;
    const name = slot?.name && slot.key === key ? source.textOf(slot.name) : newName;
    const above = slot ? this.#comments({ start: slot.start, end: spanOf(slot.value).start }) : [];
    const beside = slot ? this.#comments({ start: spanOf(slot.value).end, end: slot.end }) : [];
    const member = `${name}: ${this.value(path, indent)}`;
    return [...above, { member, comment: beside[0]?.comment }, ...beside.slice(1)];
  }

  /** The comments of a key that is gone stay behind, except those that move with a value. */
  #leftBy(slot: Slot): Line[] {
    const moved = this.#moved.filter((each) => contains(slot, each));
    return this.source
      .commentsIn(slot)
      .flatMap((comment) => (moved.some((each) => contains(each, comment)) ? [] : this.#comments(comment)));
  }

  #loose(span: Span): Line[] {
    return this.source
      .commentsIn(span)
      .flatMap((comment) => [...(this.source.followsBlankLine(comment.start) ? [{}] : []), ...this.#comments(comment)]);
  }

  /** Each once, although a value may go to several keys. */
  #comments(span: Span): Line[] {
    const fresh = this.source.commentsIn(span).filter((comment) => !this.#printed.has(comment));
    for (const comment of fresh) this.#printed.add(comment);
    return fresh.map((comment) => ({ comment: this.source.textOf(comment).trimEnd() }));
  }
}

/**
 * The text of a config file after the edits of `draft`, in which the file's content is at `mount`. Only an object
 * that gains or loses a key is laid out afresh, and every comment is kept.
 */
export function reprint(text: string, draft: Draft, mount: KeyPath): string {
  const source = new Source(text);
  const { start, end } = spanOf(source.root);
  const printed = new Printer(source, draft, mount).value(mount, source.indentAt(start));
  return text.slice(0, start) + printed + text.slice(end);
}

/** What the comments of a text say, whatever their order and indentation. */
export function commentsOf(text: string): string[] {
  const source = new Source(text);
  return source
    .commentsIn({ start: 0, end: text.length })
    .map((comment) => source.textOf(comment).replace(/\s+/g, " ").trim())
    .sort();
}
