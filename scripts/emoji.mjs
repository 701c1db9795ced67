// Writes Slack's names for emoji, which are those of Cal Henderson's emoji-datasource. That package is 28 MB of pictures.
// Usage: node scripts/emoji.mjs [VERSION]
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { withPackage } from "./with-package.mjs";

const OUTPUT = "channels/slack/published.json";
/** Slack numbers the five skin tones from 2. */
const BEFORE_FIRST_TONE = 0x1_f3_fb - 2;

const codePoints = (hex) => hex.split("-").map((point) => Number.parseInt(point, 16));
const emojiOf = ({ unified }) => String.fromCodePoint(...codePoints(unified));
const tonesOf = (hex) => [...new Set(codePoints(hex).map((point) => point - BEFORE_FIRST_TONE))].join("-");

await withPackage(`emoji-datasource@${process.argv[2] ?? "latest"}`, async (folder, { name, version, license }) => {
  const { default: entries } = await import(pathToFileURL(`${folder}/emoji.json`), { with: { type: "json" } });
  const lines = entries.map((entry) => {
    const toned = Object.entries(entry.skin_variations ?? {}).map(([hex, variant]) => [tonesOf(hex), emojiOf(variant)]);
    const tones = toned.length > 0 ? Object.fromEntries(toned) : undefined;
    return JSON.stringify({ emoji: emojiOf(entry), names: entry.short_names, tones });
  });
  const source = JSON.stringify(`${name} ${version}, by Cal Henderson, under the ${license} licence`);
  writeFileSync(OUTPUT, `{"source":${source},"entries":[\n${lines.join(",\n")}\n]}\n`);
  console.log(`Wrote ${lines.length} emoji from ${source} to ${OUTPUT}`);
});
