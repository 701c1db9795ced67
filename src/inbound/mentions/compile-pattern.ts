import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { messageOf } from "../../errors.ts";

/** Loaded by the first pattern, so that a config without any does not pay for it. */
const requireRe2: (id: "re2js") => typeof Re2 = createRequire(import.meta.url);

const ESCAPE = String.raw`\\(?:[pPux]\{[^}]*\}|[^])`;
const CLASS = String.raw`\[(?:\\[^]|[^\]\\])*\]`;
/** An escape, a class, the opening of a group, a counted repeat, or any other character. */
const TOKEN = new RegExp(String.raw`${ESCAPE}|${CLASS}|\(\?<?[=!]|\{\d+(?:,\d*)?\}|[^]`, "gu");

const VARIABLE_REPEAT = /^(?:[*+]|\{\d+,\d*\})$/;
const REPEAT = /^(?:[*+]|\{(?!(?:[01],)?[01]\})\d+(?:,\d*)?\})$/;

/** As in `(a+)+`: a repeated group that itself holds a repeat of no fixed length. */
function hasNestedRepetition(tokens: readonly string[]): boolean {
  const outer: boolean[] = [];
  let repeats = false;
  for (const [index, token] of tokens.entries()) {
    if (token.startsWith("(")) {
      outer.push(repeats);
      repeats = false;
    } else if (token === ")") {
      if (repeats && REPEAT.test(tokens[index + 1] ?? "")) return true;
      repeats = outer.pop() === true || repeats;
    } else {
      repeats ||= VARIABLE_REPEAT.test(token);
    }
  }
  return false;
}

/** RE2 cannot look ahead, but at the very end of a pattern it can take one more character and look behind. */
function withoutFinalLookahead(tokens: readonly string[]): string {
  const [open, atom = "", close] = tokens.slice(-3);
  const head = tokens.slice(0, -3).join("");
  if (close !== ")" || "^$|".includes(atom) || /^\\[bB]$/.test(atom)) return tokens.join("");
  if (open === "(?=") return head + atom;
  return open === "(?!" ? `${head}(?:$|[^](?<!${atom}))` : tokens.join("");
}

/** The JavaScript spellings that `translateRegExp` leaves alone. */
function respell(source: string): string {
  return source.replace(
    /\\u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})|\\(p)\{(?:Script|sc|General_Category|gc)=|\\([^])/giu,
    (match: string, high?: string, low?: string, property?: string, escaped?: string) => {
      if (high && low) return String.fromCharCode(parseInt(high, 16), parseInt(low, 16));
      if (property) return `\\${property}{`;
      return escaped !== undefined && escaped > "\x7f" ? escaped : match;
    },
  );
}

function flawIn(source: string, tokens: readonly string[]): string | undefined {
  if (source.trim() === "") return "it is empty";
  if (source.includes("\b")) return String.raw`it holds a backspace: inside a string, write \b as \\b`;
  if (tokens.some((token) => /^\\[1-9k]$/.test(token))) return "backreferences are not supported";
  return hasNestedRepetition(tokens) ? "it has unsafe nested repetition" : undefined;
}

/** Compiles a JavaScript-style pattern to run in linear time and ignore case, or says why it cannot be used. */
export function compilePattern(source: string): { pattern: Re2.RE2JS } | { flaw: string } {
  const tokens = respell(source.normalize("NFC")).match(TOKEN) ?? [];
  const flaw = flawIn(source, tokens);
  if (flaw !== undefined) return { flaw };
  const { RE2JS } = requireRe2("re2js");
  try {
    const translated = RE2JS.translateRegExp(withoutFinalLookahead(tokens));
    return { pattern: RE2JS.compile(translated, RE2JS.CASE_INSENSITIVE | RE2JS.LOOKBEHINDS) };
  } catch (error) {
    return { flaw: messageOf(error) };
  }
}
