import type { RichText } from "../../machines/rich-text.ts";
import { spellOutLinks } from "../shared/links.ts";
import { type Dialect, escapeEntities, fenceFor, withMarkers } from "../shared/markers.ts";

/** A backslash inside an address would become part of it. */
const ADDRESS_OR_SYNTAX = /https?:\/\/[^\s[\]]+|[\\`*_~[\]]|^[#>]/gm;

const MARKDOWN: Dialect = {
  bold: "**",
  italic: "*",
  strike: "~~",
  // In standard Markdown, a marker between punctuation and a letter is text.
  beside: (outside, inside) => (/[\p{L}\p{N}]/u.test(outside) && /[\p{P}\p{S}]/u.test(inside) ? "space" : undefined),
  escape: (text) => text.replace(ADDRESS_OR_SYNTAX, (found) => (found.length > 1 ? found : `\\${found}`)),
  code(text) {
    const fence = fenceFor(text, 1);
    return fence === "`" ? `\`${text}\`` : `${fence} ${text} ${fence}`;
  },
  pre: (text, language = "") => `${fenceFor(text, 3)}${language}\n${text}\n${fenceFor(text, 3)}`,
  link: ({ url, label }) => `[${label}](${url.replaceAll("(", "%28").replaceAll(")", "%29")})`,
};

/** QQ reads its tags for mentions and commands in any text. A zero-width space keeps a model from calling everyone. */
function withoutTags(text: string): string {
  return text.replace(/<(?=qqbot-|[@#])|@(?=everyone)/gi, "$&\u200B");
}

export function toMarkdown(content: RichText): string {
  return withoutTags(withMarkers(content, MARKDOWN));
}

export function toText(content: RichText): string {
  return withoutTags(spellOutLinks(content).text);
}

export function toChannelText(content: RichText): string {
  return escapeEntities(toText(content));
}
