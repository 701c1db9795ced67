import type { RichText } from "../../machines/rich-text.ts";
import { spellOutLinks } from "../shared/links.ts";
import { ZERO_WIDTH_SPACE } from "../shared/markers.ts";
import { withWordMarkers, type WordDialect } from "../shared/word-markers.ts";

/** Chat has no way to escape a marker. */
const CHAT: WordDialect = {
  escape: (text) => text,
  code: (text) => (text.includes("`") ? text : `\`${text}\``),
  pre: (text) => `\`\`\`\n${text.replace(/``(?=`)/g, `\`\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``,
  link: ({ url, text }) => (text === url ? url : `<${url}|${text}>`),
};

/** Chat's own markup. Nothing in it is a mention, so that a model cannot call a whole space with `<users/all>`. */
export function toChatText(content: RichText): string {
  const linked = spellOutLinks(
    content,
    ({ url, start, end }) => !/^https?:[^\s<>|]+$/i.test(url) || /[<>\n]/.test(content.text.slice(start, end)),
  );
  return withWordMarkers(linked, CHAT).replace(/<(?=users\/|chat-user)/gi, `<${ZERO_WIDTH_SPACE}`);
}
