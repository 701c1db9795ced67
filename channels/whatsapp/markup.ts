import type { RichText } from "../../machines/rich-text.ts";
import { spellOutLinks } from "../shared/links.ts";
import { withWordMarkers, type WordDialect } from "../shared/word-markers.ts";

const WHATSAPP: WordDialect = {
  // WhatsApp has no escapes. An invisible character would do instead, but would spoil whatever is copied.
  escape: (text) => text,
  code: (text) => (text.includes("`") ? `\`\`\`${text}\`\`\`` : `\`${text}\``),
  pre: (text) => `\`\`\`${text}\`\`\``,
  link: ({ label }) => label,
};

export function toMarkup(content: RichText): string {
  return withWordMarkers(spellOutLinks(content), WHATSAPP);
}
