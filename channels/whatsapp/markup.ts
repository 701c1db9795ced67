import type { RichText } from "../../machines/rich-text.ts";
import { spellOutLinks } from "../shared/links.ts";
import { type Dialect, withMarkers } from "../shared/markers.ts";

const WHATSAPP: Dialect = {
  bold: "*",
  italic: "_",
  strike: "~",
  // WhatsApp has no escapes. An invisible character would do instead, but would spoil whatever is copied.
  escape: (text) => text,
  code: (text) => (text.includes("`") ? `\`\`\`${text}\`\`\`` : `\`${text}\``),
  pre: (text) => `\`\`\`${text}\`\`\``,
  link: ({ label }) => label,
};

export function toMarkup(content: RichText): string {
  return withMarkers(spellOutLinks(content), WHATSAPP);
}
