import type { RichText } from "../../machines/rich-text.ts";
import { addressesIn } from "../shared/links.ts";
import { escapeEntities, unescapeEntities, ZERO_WIDTH_SPACE } from "../shared/markers.ts";
import { withWordMarkers, type WordDialect } from "../shared/word-markers.ts";

const escapeAddress = (url: string): string => escapeEntities(url).replaceAll("|", "%7C");

/** Messages go with `parse: "none"`, under which Slack need not find an address by itself. */
function withAddressesLinked(text: string): string {
  let written = "";
  let from = 0;
  for (const { start, url } of addressesIn(text)) {
    written += `${escapeEntities(text.slice(from, start))}<${escapeAddress(url)}>`;
    from = start + url.length;
  }
  return written + escapeEntities(text.slice(from));
}

const SLACK: WordDialect = {
  // Every mention is written in angle brackets, so this also disarms `<!channel>`, `<!here>` and `<@U1>`.
  escape: withAddressesLinked,
  // Slack has no way to put a backtick in inline code.
  code: (text) => (text.includes("`") ? escapeEntities(text) : `\`${escapeEntities(text)}\``),
  pre: (text) =>
    `\`\`\`\n${escapeEntities(text).replace(/`{3,}/g, (run) => run.split("").join(ZERO_WIDTH_SPACE))}\n\`\`\``,
  link({ url, text }) {
    const address = escapeAddress(url);
    return text === url ? `<${address}>` : `<${address}|${escapeEntities(text).replaceAll("\n", " ")}>`;
  },
};

export function toMrkdwn(content: RichText): string {
  return withWordMarkers(content, SLACK);
}

/** The text of a new message. One without styles or addresses need not be read for markers. */
export function toPost(content: RichText): { text: string; mrkdwn: boolean } {
  const mrkdwn = content.spans.length > 0 || addressesIn(content.text).length > 0;
  return { text: mrkdwn ? toMrkdwn(content) : escapeEntities(content.text), mrkdwn };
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
    if (target.startsWith("#")) return label ? `#${label} (channel:${id})` : `#${id}`;
    if (target.startsWith("!")) return label ?? `@${id}`;
    // Slack links what only looks like an address, and keeps what was typed as the label.
    if (label === undefined || target.replace(/^\w+:(?:\/\/)?/, "") === label || target === label)
      return label ?? target;
    return `[${label}](${target})`;
  });
  return unescapeEntities(untagged);
}
