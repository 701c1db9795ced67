import type { ExtraStyle, RichText } from "../../machines/rich-text.ts";
import { asCode } from "../shared/as-code.ts";

/** Top-level domains that are far more often the extension of a file. */
const EXTENSIONS = "md|py|sh|rs|zip|mov|java|tf|mk|pm|ml|mm|ps|pub|properties";
/** Those that are more often a country's or a company's. It takes a path, or a name that no site has, to make a file. */
const DOUBTFUL = "pl|cc|so|am|ac|in|ai|app|sc|cr|re|st|do|one|map|run|work|build";
const HAS_EXTENSION = new RegExp(String.raw`\.(?:${EXTENSIONS}|${DOUBTFUL})\b`, "i");
const FILE = new RegExp(String.raw`[^./\\]\.(?:(${EXTENSIONS})|${DOUBTFUL})(?::\d+){0,2}$`, "i");
const LIKE_A_FILE = /[/\\_]|^(?:lib\w+\.so|(?:Makefile|MANIFEST|configure|requirements|main|index|test|script)\.)/;

/** An address with a scheme or a host before its path, a mail address, or a well-known site. */
const ADDRESS =
  /:\/\/|@|^www\.|^[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}(?::\d+)?[/?#]|\.(?:com?|org|net|gov|edu)\.[a-z]{2}$|^(?:(?:docs|lib|crates|rustup)\.rs|(?:bun|brew|astral|helm)\.sh|obsidian\.md)$/i;
/** Chinese and Japanese run on without a space, so their letters are no part of a word here. */
const WORD = /(?:[\w.~/\\:@%+=?#&-]|[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}])+/gu;

/** Telegram makes a web link of `NOTES.md`, since Moldova has that domain. It leaves code alone. */
export function withFileNamesAsCode(content: RichText<ExtraStyle>): RichText<ExtraStyle> {
  if (!HAS_EXTENSION.test(content.text)) return content;
  return asCode(content, (stretch, offset) =>
    Array.from(stretch.matchAll(WORD)).flatMap(({ 0: word, index }) => {
      const name = word.replace(/[.:?]{1,3}$/, "");
      const file = FILE.exec(name);
      const isFile = file && !ADDRESS.test(name) && (file[1] !== undefined || LIKE_A_FILE.test(name));
      return isFile ? { start: offset + index, end: offset + index + name.length } : [];
    }),
  );
}
