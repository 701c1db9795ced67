import type { Draft } from "../draft.ts";
import { formatPath, type KeyPath, valueAt } from "../key-path.ts";
import type { Survey } from "../matchable/survey.ts";
import { own } from "../setting.ts";
import type { Feature } from "./feature.ts";
import { type Loss, lossInWords } from "./loss.ts";
import { inList, type ToolWish, toolWishes } from "./missing-tools.ts";
import type { SortedKey } from "./sort-keys.ts";
import { switchedOffIn } from "./switches.ts";
import { TOOL_FEATURES } from "./tool-features.ts";
import { unreadValues } from "./unread-values.ts";

export interface Lacking {
  /** What the config asks for and Chartroom lacks. */
  losses: Loss[];
  /** The features that those cover, or that the config replaces or switches off, of which nothing more needs saying. */
  settled: ReadonlySet<Feature>;
}

/** Without the features that have a warning of their own, or an MCP server in their place. */
function profileLoss(profiles: readonly ToolWish[], told: ReadonlySet<Feature>, draft: Draft): Loss[] {
  const left = profiles.filter(({ features }) => features.some((feature) => !told.has(feature)));
  const lacked = TOOL_FEATURES.filter((one) => !told.has(one) && left.some(({ features }) => features.includes(one)));
  if (lacked.length === 0) return [];
  return [
    {
      keys: left.map(({ path }) => formatPath(draft.writtenAt(path))),
      missed: `in OpenClaw this profile also gives what Chartroom has no tool for: ${lacked.map(inList).join(", ")}`,
      nearest:
        "Add MCP servers for those that you need, such as mcp.servers.shell, .web or .browser, and put the names of the others in tools.deny.",
    },
  ];
}

/** Several agents may share one key. */
const eachOnce = (losses: Loss[]): Loss[] => [...new Map(losses.map((loss) => [lossInWords(loss), loss])).values()];

/** One loss for each feature, with all the keys that ask for it. `raw` is the config as it was written. */
export function findLosses(raw: unknown, draft: Draft, survey: Survey, keys: readonly SortedKey[]): Lacking {
  const switchedOff = switchedOffIn(raw);
  const wishes = toolWishes(survey, switchedOff);
  const written = (path: KeyPath): string => formatPath(draft.writtenAt(path));
  const asked = new Map<Feature, string[]>();
  const add = (feature: Feature, key: string): unknown => asked.set(feature, [...(asked.get(feature) ?? []), key]);

  for (const { path, verdict } of keys) if (typeof verdict !== "string") add(verdict, written(path));
  for (const { path, feature } of unreadValues(survey)) add(feature, written(path));
  for (const { path, features } of wishes.filter(({ isProfile }) => !isProfile)) {
    const entry = valueAt(draft.root, path);
    const name = typeof entry === "string" ? ` (${JSON.stringify(entry)})` : "";
    for (const feature of features) add(feature, `${written(path)}${name}`);
  }
  const replaced = TOOL_FEATURES.filter(({ server }) => server && own(survey.config.mcp?.servers, server));
  const told = new Set([...asked.keys(), ...replaced]);
  const profiles = wishes.filter(({ isProfile }) => isProfile);
  return {
    losses: eachOnce([
      ...survey.findings.warnings.flatMap(({ path, message, nearest }) =>
        nearest ? { keys: [written(path)], missed: message, nearest } : [],
      ),
      ...[...asked].map(([{ missed, nearest }, names]) => ({ keys: names, missed, nearest })),
      ...profileLoss(profiles, told, draft),
    ]),
    settled: new Set([...told, ...profiles.flatMap(({ features }) => features), ...switchedOff]),
  };
}
