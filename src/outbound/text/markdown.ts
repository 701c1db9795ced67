import type { Token } from "markdown-it";
import { addressNote, spellOutLinks } from "../../../channels/shared/links.ts";
import { withSpoilerBars } from "../../../channels/shared/spoilers.ts";
import type { RichText, Style } from "../../../machines/rich-text.ts";
import { languageOf } from "./fences.ts";
import { RichTextWriter, type Styling, writeInline } from "./inline.ts";
import { Padding } from "./padding.ts";
import { tokenize } from "./parser.ts";
import { layOutTable } from "./table.ts";

/** The size of a chunk as a platform counts it once rendered. */
export type Measure = (chunk: RichText) => number;

export const textLength: Measure = ({ text }) => text.length;

/** Matches wherever the parser could return anything but the text itself. */
const SYNTAX = /[\\`*_\r\0]|~~|\|\|\S|\]\(|<\S|&#?\w+;|^[-+=#>|:]|^\d+[.)]|^[^\S\n]|[^\S\n]$|\n{3}/m;
const NESTED_START = /^( {4,}|\t+)(?:```|~~~|[-+*] |\d+[.)] )/;
const RULE = "———";

/** Parses Markdown into what a reader sees. Raw HTML stays literal, and a single newline stays a newline. */
export function parseMarkdown(markdown: string, styling?: Styling): RichText {
  const literal = { text: markdown.trim(), spans: [] };
  if (!SYNTAX.test(markdown)) return literal;
  const lines = outdent(markdown.split(/\r\n?|\n/));
  const rich = new BlockWriter(lines, new Padding(markdown.length), styling).write(tokenize(lines.join("\n")));
  // A reply such as ">" or "#" is all markup, and is meant as it stands.
  return rich.text.trim() === "" ? literal : rich;
}

/** A chunk without styles, for when a platform rejects them. Link addresses follow their labels while there is room. */
export function plainText(chunk: RichText, limit: number, measure: Measure = textLength): RichText {
  let room = limit - measure({ text: chunk.text, spans: [] });
  const spelled = spellOutLinks(chunk, (link) => {
    const size = measure({ text: addressNote(chunk.text, link), spans: [] });
    if (size > room) return false;
    room -= size;
    return true;
  });
  const barred = { text: withSpoilerBars(spelled), spans: [] };
  return measure(barred) <= limit ? barred : { text: spelled.text, spans: [] };
}

/** A streamed block can start deep inside a list, where its indentation alone would turn it into code. */
function outdent(lines: string[]): string[] {
  const indent = NESTED_START.exec(lines[0] ?? "")?.[1];
  if (!indent) return lines;
  const end = lines.findIndex((line) => line.trim() !== "" && !line.startsWith(indent));
  return lines.map((line, index) => (end < 0 || index < end ? line.slice(indent.length) : line));
}

class BlockWriter {
  readonly #out: RichTextWriter;
  /** The indentation of each open list item and quote. */
  readonly #indents: string[] = [];
  readonly #lists: { first?: string; items: number }[] = [];
  /** What the current line holds. */
  #line: "nothing" | "marker" | "text" = "nothing";

  constructor(
    private readonly lines: readonly string[],
    private readonly padding: Padding,
    styling?: Styling,
  ) {
    this.#out = new RichTextWriter(styling);
  }

  write(tokens: readonly Token[]): RichText {
    let table: Token[] | undefined;
    for (const [index, token] of tokens.entries()) {
      if (token.type === "table_open") {
        this.#startLine(token);
        table = [];
      }
      if (table) table.push(token);
      else this.#writeToken(token, tokens[index + 1]);
      if (table && token.type === "table_close") {
        this.#writeText(layOutTable(table, this.lines, this.padding), { type: "pre" });
        table = undefined;
      }
    }
    return this.#out.result();
  }

  get #indent(): string {
    return this.#indents.at(-1) ?? "";
  }

  /** A paragraph's later lines belong to its list item even if the source does not indent them. */
  #indentOfLaterLines({ content }: Token): string {
    const lines = content.split("\n").length - 1;
    return this.padding.take(lines * this.#indent.length) ? this.#indent : "";
  }

  #writeToken(token: Token, next: Token | undefined): void {
    switch (token.type) {
      case "paragraph_open":
        return this.#startText(token);
      case "inline":
        this.#line = "text";
        return writeInline(this.#out, token.children ?? [], this.#indentOfLaterLines(token));
      case "heading_open":
        this.#startText(token);
        return this.#out.open({ type: "heading" });
      case "heading_close":
        return this.#out.close();
      case "blockquote_open":
        this.#startLine(token);
        this.#indents.push("");
        return this.#out.open({ type: "quote" });
      case "blockquote_close":
        this.#indents.pop();
        return this.#out.close();
      case "bullet_list_open":
      case "ordered_list_open":
        return void this.#lists.push({ items: 0 });
      case "bullet_list_close":
      case "ordered_list_close":
        return void this.#lists.pop();
      case "list_item_open":
        return this.#startItem(token, next?.type === "list_item_close");
      case "list_item_close":
        this.#line = "text";
        return void this.#indents.pop();
      case "fence":
      case "code_block":
        return this.#writeCode(token);
      case "hr":
        this.#startText(token);
        return this.#writeText(RULE);
    }
  }

  /** Moves to an empty line, leaving a blank one before it where the source has one. */
  #startLine(token: Token): void {
    const above = this.lines[(token.map?.[0] ?? 0) - 1] ?? "";
    if (this.#line !== "nothing") this.#out.write(this.#line === "text" && /^[\s>]*$/.test(above) ? "\n\n" : "\n");
    this.#line = "nothing";
  }

  #startText(token: Token): void {
    if (this.#line === "marker") return this.#out.write(" ");
    this.#startLine(token);
    this.#out.write(this.#indent);
  }

  #writeText(text: string, style?: Style): void {
    this.#out.write(text, style);
    this.#line = "text";
  }

  #startItem(token: Token, isEmpty: boolean): void {
    const marker = token.info ? this.#number(token.info) + token.markup : isEmpty ? token.markup : "•";
    this.#startText(token);
    this.#out.write(marker);
    this.#indents.push(this.#indent + " ".repeat(marker.length + 1));
    this.#line = "marker";
  }

  /** Numbers stay as written, since they may be years or ranks. Only a list of all the same number is counted up. */
  #number(written: string): string {
    const list = this.#lists.at(-1) ?? { items: 0 };
    list.first ??= written;
    const position = list.items++;
    return position > 0 && written === list.first ? String(Number(written) + position) : written;
  }

  #writeCode(token: Token): void {
    const language = languageOf(token.info);
    const caption = token.info.trim().slice(language.length).trim();
    this.#startLine(token);
    if (caption) this.#out.write(`${caption}\n`);
    this.#writeText(token.content.replace(/\n$/, ""), { type: "pre", ...(language && { language }) });
  }
}
