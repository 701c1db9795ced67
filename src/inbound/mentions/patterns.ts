import type { RE2JS } from "re2js";
import { agentConfig } from "../../config/agents.ts";
import type { AgentConfig, Config } from "../../config/schema.ts";
import { getOrCreate, oncePer, type Setting } from "../../config/setting.ts";
import { compilePattern } from "./compile-pattern.ts";
import { addressMatcher, emojiMatcher, nameMatcher, normaliseText } from "./names.ts";

interface Matcher {
  test(text: string): boolean;
}

const SHARED_KEY = "messages.groupChat.mentionPatterns";

function agentKey(agentId: string): string {
  return `agents.entries.${agentId}.groupChat.mentionPatterns`;
}

const compileList = oncePer((sources: readonly string[]) => {
  const patterns: RE2JS[] = [];
  const flaws: string[] = [];
  for (const [index, source] of sources.entries()) {
    const result = compilePattern(source);
    if ("pattern" in result) patterns.push(result.pattern);
    else flaws.push(`[${index}]: ${JSON.stringify(source)} is ignored: ${result.flaw}`);
  }
  return { patterns, flaws };
});

const derivedMatchers = oncePer(({ name = "", emoji = "" }: NonNullable<AgentConfig["identity"]>): Matcher[] =>
  [nameMatcher(name, "optional"), emojiMatcher(emoji)].filter((matcher) => matcher !== undefined),
);

/** What counts as a mention of an agent in text that `normaliseText` has been over. */
export function mentionMatchers(config: Config, agentId: string): Setting<readonly Matcher[]> {
  const { groupChat, identity } = agentConfig(config, agentId);
  if (groupChat?.mentionPatterns)
    return { value: compileList(groupChat.mentionPatterns).patterns, key: agentKey(agentId) };
  const shared = config.messages?.groupChat?.mentionPatterns;
  if (shared) return { value: compileList(shared).patterns, key: SHARED_KEY };
  return { value: identity ? derivedMatchers(identity) : [], key: `agents.entries.${agentId}.identity` };
}

/** One line for each pattern that cannot be used. */
export function patternWarnings(config: Config): string[] {
  const warn = (key: string, sources: readonly string[] = []): string[] =>
    compileList(sources).flaws.map((flaw) => key + flaw);
  return [
    ...warn(SHARED_KEY, config.messages?.groupChat?.mentionPatterns),
    ...Object.entries(config.agents?.entries ?? {}).flatMap(([id, { groupChat }]) =>
      warn(agentKey(id), groupChat?.mentionPatterns),
    ),
  ];
}

const handlesByAgent = oncePer((_config: Config) => new Map<string, RegExp[]>());

/** The agent's ID or either of its names: after `@`, or opening the message as in "Mo, look". */
function handlesOf(config: Config, agentId: string): RegExp[] {
  const { name = "", identity } = agentConfig(config, agentId);
  return getOrCreate(handlesByAgent(config), agentId, () =>
    [agentId, name, identity?.name ?? ""].flatMap((handle) =>
      [nameMatcher(handle, "required") ?? [], addressMatcher(handle) ?? []].flat(),
    ),
  );
}

function matchesWithAt(pattern: RE2JS, text: string): boolean {
  const matcher = pattern.matcher(text);
  while (matcher.find()) {
    if (text.slice(Math.max(0, matcher.start() - 1), matcher.end()).includes("@")) return true;
  }
  return false;
}

/** The agents that a text singles out. Shared patterns single out nobody. */
export function explicitlyMentioned(config: Config, agentIds: readonly string[], rawText: string): string[] {
  const text = normaliseText(rawText);
  return agentIds.filter((agentId) => {
    const { patterns } = compileList(agentConfig(config, agentId).groupChat?.mentionPatterns ?? []);
    return (
      handlesOf(config, agentId).some((handle) => handle.test(text)) ||
      patterns.some((pattern) => matchesWithAt(pattern, text))
    );
  });
}
