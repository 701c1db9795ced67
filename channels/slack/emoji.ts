import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

/** An entry of emoji-datasource, which is where Slack's names come from. Code points are in hex, joined by dashes. */
interface Entry {
  unified: string;
  short_names: string[];
  /** By the skin tones of the people in it. */
  skin_variations?: Record<string, { unified: string }>;
}

interface Tables {
  emoji: Map<string, string>;
  names: Map<string, string>;
}

/** Slack numbers the five tones from 2. */
const BEFORE_FIRST_TONE = 0x1_f3_fb - 2;

const codePoints = (hex: string): number[] => hex.split("-").map((point) => Number.parseInt(point, 16));

/** People and models write an emoji with or without its variation selectors. */
const bare = (emoji: string): string => emoji.replaceAll("\ufe0f", "");

function toneSuffix(tones: string): string {
  const numbers = new Set(codePoints(tones).map((point) => point - BEFORE_FIRST_TONE));
  return `::skin-tone-${[...numbers].join("-")}`;
}

/** The file is read and not imported, so that its megabyte of other facts is not kept. */
async function load(): Promise<Tables> {
  const path = createRequire(import.meta.url).resolve("emoji-datasource/emoji.json");
  const entries = JSON.parse(await readFile(path, "utf8")) as Entry[];
  const loaded: Tables = { emoji: new Map(), names: new Map() };
  function add(names: string[], suffix: string, unified: string): void {
    const emoji = String.fromCodePoint(...codePoints(unified));
    for (const name of names) loaded.emoji.set(name + suffix, emoji);
    loaded.names.set(bare(emoji), `${names[0]}${suffix}`);
  }
  for (const { unified, short_names: names, skin_variations: variations = {} } of entries) {
    add(names, "", unified);
    for (const [tones, variation] of Object.entries(variations)) add(names, toneSuffix(tones), variation.unified);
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
  return (await (tables ??= load())).names.get(bare(name)) ?? name;
}
