// Writes the facts about hosted models that the gateway ships with. They come from the catalogue in Mario Zechner's
// pi-ai package (MIT). The package itself needs a newer Node and brings every provider's SDK, so it is no dependency.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { withPackage } from "./with-package.mjs";

const PACKAGE = "@earendil-works/pi-ai";
const OUTPUT = "src/agent/models/facts/published.json";
const COMPLETIONS = "openai-completions";

/** Our ID for each provider, the API that we speak to it, and the catalogue's ID where that differs. */
const PROVIDERS = [
  ["anthropic", "anthropic-messages"],
  ["cerebras", COMPLETIONS],
  ["deepseek", COMPLETIONS],
  ["fireworks", COMPLETIONS],
  ["google", "google-generative-ai"],
  ["groq", COMPLETIONS],
  ["huggingface", COMPLETIONS],
  ["minimax", "anthropic-messages"],
  ["mistral", COMPLETIONS],
  ["moonshot", COMPLETIONS, "moonshotai"],
  ["nvidia", COMPLETIONS],
  ["openai", "openai-responses"],
  ["openrouter", COMPLETIONS],
  ["together", COMPLETIONS],
  ["xai", "openai-responses"],
  ["zai", COMPLETIONS],
];

function formatOf({ api, compat = {} }) {
  if (api === "anthropic-messages") return compat.forceAdaptiveThinking ? "adaptive" : "budget";
  return compat.thinkingConfig ?? compat.thinkingFormat;
}

/** In the catalogue, null marks a level that a model lacks, and the two highest exist only where they are named. */
function levelsOf({ reasoning, thinkingLevelMap }, format) {
  if (!reasoning) return {};
  const usual = {
    off: "off",
    ...(format === "budget" && { minimal: "minimal" }),
    low: "low",
    medium: "medium",
    high: "high",
  };
  const levels = { ...usual, ...(format === "adaptive" && { adaptive: "adaptive" }), ...thinkingLevelMap };
  return Object.fromEntries(Object.entries(levels).filter(([, word]) => word !== null));
}

function priceOf({ input, output, cacheRead, cacheWrite, tiers }) {
  // A router whose price depends on the model that it picks is listed with a negative one.
  if (!(input > 0 || output > 0)) return undefined;
  const dearer = tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...priceOf(tier) }));
  return { input, output, cacheRead: cacheRead || undefined, cacheWrite: cacheWrite || undefined, tiers: dearer };
}

function factsOf(model, api) {
  const { compat = {} } = model;
  const format = model.api === api && model.reasoning ? formatOf(model) : undefined;
  return {
    contextTokens: model.contextWindow,
    outputLimit: model.maxTokens,
    images: model.input.includes("image"),
    price: priceOf(model.cost),
    levels: levelsOf(model, format),
    thinkingFormat: format,
    takesEffort: compat.supportsReasoningEffort,
    reasoningContent: compat.requiresReasoningContentOnAssistantMessages ? "all" : undefined,
  };
}

await withPackage(`${PACKAGE}@${process.argv[2] ?? "latest"}`, async (folder, { version, license, author }) => {
  const lines = [];
  for (const [id, api, theirs = id] of PROVIDERS) {
    const exports = await import(pathToFileURL(join(folder, `dist/providers/${theirs}.models.js`)));
    for (const model of Object.values(exports[`${theirs.toUpperCase()}_MODELS`])) {
      lines.push(`${JSON.stringify(`${id}/${model.id}`)}:${JSON.stringify(factsOf(model, api))}`);
    }
  }
  const source = JSON.stringify(`${PACKAGE} ${version}, by ${author}, under the ${license} licence`);
  writeFileSync(OUTPUT, `{"source":${source},"models":{\n${lines.join(",\n")}\n}}\n`);
  console.log(`Wrote ${lines.length} models from ${source} to ${OUTPUT}`);
});
