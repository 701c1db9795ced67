import type { RichText } from "../../machines/rich-text.ts";
import { type Dialect, escapeEntities, unescapeEntities, withMarkers, ZERO_WIDTH_SPACE } from "../shared/markers.ts";

const SLACK: Dialect = {
  bold: "*",
  italic: "_",
  strike: "~",
  // Every mention is written in angle brackets, so this also disarms `<!channel>`, `<!here>` and `<@U1>`.
  escape: escapeEntities,
  // Slack has no way to put a backtick in inline code.
  code: (text) => (text.includes("`") ? escapeEntities(text) : `\`${escapeEntities(text)}\``),
  pre: (text) =>
    `\`\`\`\n${escapeEntities(text).replace(/`{3,}/g, (run) => run.split("").join(ZERO_WIDTH_SPACE))}\n\`\`\``,
  link({ url, text }) {
    const address = escapeEntities(url).replaceAll("|", "%7C");
    return text === url ? `<${address}>` : `<${address}|${escapeEntities(text).replaceAll("\n", " ")}>`;
  },
};

export function toMrkdwn(content: RichText): string {
  return withMarkers(content, SLACK);
}

const TAG = /<([^<>|]+)(?:\|([^<>]*))?>/g;

/** The IDs of the people that a text mentions. */
export function usersIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(/<@(\w+)(?:\|[^<>]*)?>/g), ([, id = ""]) => id))];
}

/** A message's text as its writer saw it, with links as Markdown. `names` are those of the people in it. */
export function fromMrkdwn(text: string, names: ReadonlyMap<string, string | undefined>): string {
  const untagged = text.replace(TAG, (_, target: string, label?: string) => {
    const id = target.slice(1);
    if (target.startsWith("@")) return `@${escapeEntities(names.get(id) ?? "") || label || id}`;
    if (target.startsWith("#")) return `#${label || id}`;
    if (target.startsWith("!")) return label ?? `@${id}`;
    // Slack links what only looks like an address, and keeps what was typed as the label.
    if (label === undefined || target.replace(/^\w+:(?:\/\/)?/, "") === label || target === label)
      return label ?? target;
    return `[${label}](${target})`;
  });
  return unescapeEntities(untagged);
}
