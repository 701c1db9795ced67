import type { KeyPath } from "../key-path.ts";
import { AGENT_FEATURES } from "./agent-features.ts";
import { CHAT_FEATURES } from "./chat-features.ts";
import { type Feature, type Test, words } from "./feature.ts";
import { GATEWAY_FEATURES } from "./gateway-features.ts";
import { HARMLESS, READ_ELSEWHERE } from "./harmless.ts";
import { TOOL_FEATURES } from "./tool-features.ts";

export interface KeyRule {
  steps: readonly string[];
  verdict: Feature | "harmless" | "read";
  /** Whether a value asks for the feature. Unset if any does that does not mean "off". */
  asks?: Test;
}

function compile(): KeyRule[] {
  const rule = (pattern: string, verdict: KeyRule["verdict"], asks?: Test): KeyRule => ({
    steps: pattern.split("."),
    verdict,
    asks,
  });
  return [
    ...[...TOOL_FEATURES, ...AGENT_FEATURES, ...CHAT_FEATURES, ...GATEWAY_FEATURES].flatMap((feature) => [
      ...words(feature.keys).map((pattern) => rule(pattern, feature)),
      ...Object.entries(feature.when ?? {}).map(([pattern, asks]) => rule(pattern, feature, asks)),
    ]),
    ...words(HARMLESS).map((pattern) => rule(pattern, "harmless")),
    ...words(READ_ELSEWHERE).map((pattern) => rule(pattern, "read")),
  ];
}

const wildcards = ({ steps }: KeyRule): number => steps.filter((step) => step === "*").length;
const mostExactFirst = (a: KeyRule, b: KeyRule): number =>
  b.steps.length - a.steps.length || wildcards(a) - wildcards(b);

/** Most configs ignore no key, and never need them. */
let rules: KeyRule[] | undefined;

const CHANNEL_MAPS = new Set(["accounts", "groups", "topics", "guilds", "channels"]);
const ALSO_TOP_LEVEL = new Set(["tools", "memory", "tts"]);

/** A key as patterns spell it. */
function stepsOf(path: KeyPath): string[] {
  const steps = path.map(String);
  if (steps[0] === "channels" && steps.length > 2) {
    let rest = steps.slice(2);
    while (rest.length > 2 && CHANNEL_MAPS.has(rest[0] ?? "")) rest = rest.slice(2);
    return ["@channel", ...rest];
  }
  const depth = steps[1] === "defaults" ? 2 : steps[1] === "entries" ? 3 : Infinity;
  if (steps[0] !== "agents" || steps.length <= depth) return steps;
  const rest = steps.slice(depth);
  return ALSO_TOP_LEVEL.has(rest[0] ?? "") ? rest : ["@agent", ...rest];
}

/** The rule that covers a key, and whether others cover only parts of it. */
export function ruleFor(path: KeyPath): { rule?: KeyRule; hasParts: boolean } {
  const key = stepsOf(path);
  const fits = ({ steps }: KeyRule): boolean =>
    steps.every((step, at) => at >= key.length || step === "*" || step === key[at]);
  const fitting = (rules ??= compile()).filter(fits).sort(mostExactFirst);
  return {
    rule: fitting.find(({ steps }) => steps.length <= key.length),
    hasParts: fitting.some(({ steps }) => steps.length > key.length),
  };
}
