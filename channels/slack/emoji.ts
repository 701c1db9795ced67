import { withoutSelector } from "../shared/emoji.ts";

interface Tables {
  emoji: Map<string, string>;
  names: Map<string, string>;
}

async function load(): Promise<Tables> {
  const { entries } = (await import("./published.json", { with: { type: "json" } })).default;
  const loaded: Tables = { emoji: new Map(), names: new Map() };
  function add(names: string[], suffix: string, emoji: string): void {
    for (const name of names) loaded.emoji.set(name + suffix, emoji);
    loaded.names.set(withoutSelector(emoji), `${names[0]}${suffix}`);
  }
  for (const { emoji, names, tones = {} } of entries) {
    add(names, "", emoji);
    for (const [tone, toned] of Object.entries<string>(tones)) add(names, `::skin-tone-${tone}`, toned);
  }
  return loaded;
}

let tables: Promise<Tables> | undefined;

/** The emoji with a name such as `+1::skin-tone-3`. A workspace's own has no Unicode, and stays `:name:`. */
export async function emojiNamed(name: string): Promise<string> {
  return (await (tables ??= load())).emoji.get(name) ?? `:${name}:`;
}

/** Slack's name for an emoji. Anything else is taken for a name, with or without colons. */
export async function nameOfEmoji(written: string): Promise<string> {
  const name = written.trim().replace(/^:|:$/g, "");
  if (/^[ -~]*$/.test(name)) return name;
  return (await (tables ??= load())).names.get(withoutSelector(name)) ?? name;
}
