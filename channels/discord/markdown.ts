import type { ExtraStyle, RichText } from "../../machines/rich-text.ts";
import { type Dialect, withMarkers, ZERO_WIDTH_SPACE } from "../shared/markers.ts";

/** Discord reads these whole, so a backslash inside would become part of them. */
const VERBATIM = /https?:\/\/[^\s<]+|<a?:\w+:\d+>/;
const SYNTAX = /[\\*_`]|~(?=~)|(?<=~)~|\|(?=\|)|(?<=\|)\||\](?=\()|(?=[>#-])(?<=^ *)(?:>(?=>* )|#(?=#* )|-(?=#? ))/;
const TO_ESCAPE = new RegExp(`(${VERBATIM.source})|${SYNTAX.source}`, "gm");

const escape = (text: string): string =>
  text.replace(TO_ESCAPE, (found, verbatim?: string) => verbatim ?? `\\${found}`);

/** Nothing can be escaped in code, so a run of backticks that would end it is broken up. */
const apart = (code: string): string => code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`);

const DISCORD: Dialect = {
  bold: "**",
  italic: "*",
  strike: "~~",
  underline: "__",
  spoiler: "||",
  subtext: "-# ",
  escape,
  code: (text) => (text.includes("`") ? `\`\` ${apart(text)} \`\`` : `\`${text}\``),
  pre: (text, language = "") =>
    `\`\`\`${/^[\w+.-]+$/.test(language) ? language : ""}\n${text.replace(/`{3,}/g, apart)}\n\`\`\``,
  link({ url, label, text }) {
    const isWeb = /^https?:/i.test(url);
    // Discord shows a link whose label is itself an address as raw markup.
    if (text === url) return isWeb ? `<${url}>` : label;
    if (isWeb && !/https?:\/\/|[[\]\n]/.test(text)) return `[${label}](<${url}>)`;
    return url === `mailto:${text}` ? label : `${label} (${isWeb ? `<${url}>` : escape(url)})`;
  },
};

export function toMarkdown(content: RichText<ExtraStyle>): string {
  return withMarkers(content, DISCORD);
}
