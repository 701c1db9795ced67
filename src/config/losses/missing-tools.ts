import type { ToolPolicy } from "../../../channels/fields.ts";
import { matchesGlob } from "../../glob.ts";
import { formatPath, type KeyPath } from "../key-path.ts";
import { policyPlaces } from "../matchable/policies.ts";
import type { Survey } from "../matchable/survey.ts";
import type { Config } from "../schema.ts";
import { type Feature, words } from "./feature.ts";
import { TOOL_FEATURES, type ToolFeature } from "./tool-features.ts";

/** Whether an entry of a tool list stands for one of a feature's tools. */
function names(entry: string, feature: ToolFeature, tools = words(feature.tools)): boolean {
  const pattern = entry.trim().toLowerCase();
  return words(feature.groups).includes(pattern) || tools.some((tool) => matchesGlob(pattern, tool));
}

/** A feature goes by its first tool: without that, the others are of little use. */
const mainTool = ({ tools }: ToolFeature): string[] => words(tools).slice(0, 1);

/** Whether OpenClaw would have offered a feature under these policies, the most specific first. */
export function wasOffered(feature: ToolFeature, policies: readonly (ToolPolicy | undefined)[]): boolean {
  const lists = (list: string[] = []): boolean => list.some((entry) => names(entry, feature, mainTool(feature)));
  const { profile = "full" } = policies.find((policy) => policy?.profile) ?? {};
  const isInProfile = profile === "full" || profile === feature.profile?.from;
  return (
    (isInProfile || policies.some((policy) => lists(policy?.alsoAllow))) &&
    policies.every((policy) => !lists(policy?.deny) && (!policy?.allow?.length || lists(policy.allow)))
  );
}

/** A key of a tool policy, and the features that it asks for. */
export interface ToolWish {
  path: KeyPath;
  features: ToolFeature[];
  /** It stands for many tools at once, and names none. */
  isProfile: boolean;
}

function inPolicy(path: KeyPath, policy: ToolPolicy, config: Config, pluginTools: readonly string[]): ToolWish[] {
  const denied = [...(policy.deny ?? []), ...(config.tools?.deny ?? [])];
  const isMissing = (tool: string): boolean =>
    !pluginTools.includes(tool) && !denied.some((entry) => matchesGlob(entry.trim(), tool));
  const lacked = TOOL_FEATURES.filter((feature) => !denied.some((entry) => names(entry, feature, [])));
  const isAskedBy = (entry: string) => (feature: ToolFeature) =>
    names(entry, feature, [])
      ? mainTool(feature).some(isMissing)
      : names(entry, feature, words(feature.tools).filter(isMissing));
  const named = (["allow", "alsoAllow"] as const).flatMap((list) =>
    (policy[list] ?? []).flatMap((entry, index) =>
      // A pattern that begins with a star was not written for these tools.
      entry.trim().startsWith("*")
        ? []
        : { path: [...path, list, index], features: lacked.filter(isAskedBy(entry)), isProfile: false },
    ),
  );
  if (policy.profile !== "coding" && policy.profile !== "full") return named;
  const inProfile = lacked.filter(
    (feature) => feature.profile && mainTool(feature).some(isMissing) && wasOffered(feature, [policy, config.tools]),
  );
  return [...named, { path: [...path, "profile"], features: inProfile, isProfile: true }];
}

/** What the tool policies grant, at every level, that Chartroom lacks. */
export function toolWishes(survey: Survey, switchedOff: readonly Feature[]): ToolWish[] {
  const { config, pluginTools = [], findings } = survey;
  const warnedOf = new Set(findings.warnings.map(({ path }) => formatPath(path)));
  return policyPlaces(survey)
    .flatMap(({ tools, toolsPath, toolsBySender = {}, sendersPath }) => [
      ...(tools ? inPolicy(toolsPath, tools, config, pluginTools) : []),
      ...Object.entries(toolsBySender).flatMap(([sender, policy]) =>
        inPolicy([...sendersPath, sender], policy, config, pluginTools),
      ),
    ])
    .map((wish) => ({ ...wish, features: wish.features.filter((feature) => !switchedOff.includes(feature)) }))
    .filter(({ path, features }) => features.length > 0 && !warnedOf.has(formatPath(path)));
}

/** As in "a shell (exec)". */
export const inList = (feature: ToolFeature): string => `${feature.profile?.called} (${mainTool(feature).join()})`;
