import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Draft } from "../draft.ts";
import type { Findings, IgnoredKey } from "../findings.ts";
import { blockOf, formatPath, isBlock, type KeyPath } from "../key-path.ts";
import type { Feature } from "./feature.ts";
import { type KeyRule, ruleFor } from "./key-rules.ts";

/** An ignored key, or the part of one that has a verdict of its own. */
export interface SortedKey extends Pick<IgnoredKey, "path" | "meant"> {
  verdict: Feature | "harmless" | "read" | "unknown";
  rule?: KeyRule;
}

const OFF = new Set<unknown>([false, null, "", "off", "none", "never"]);

/** They say which tools a sandboxed agent keeps. */
const SANDBOX_LIMITS = new Set(["tools.sandbox", "sandbox.workspaceAccess"]);

function isSwitchedOff(block: unknown): boolean {
  const { enabled, mode, auto, security } = blockOf(block);
  return enabled === false || mode === "off" || auto === "off" || security === "deny";
}

function meansOff(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isBlock(value) ? isSwitchedOff(value) || Object.values(value).every(meansOff) : OFF.has(value);
}

class Sorter {
  readonly #warnedOf: Set<string>;

  constructor(
    private readonly draft: Draft,
    private readonly channels: ChannelRegistry,
    { warnings }: Findings,
  ) {
    this.#warnedOf = new Set(warnings.map(({ path }) => formatPath(path)));
  }

  /** `isOff` says that a block around the key is switched off. */
  sort({ path, value, meant }: IgnoredKey, isOff = this.#isInDisabledBlock(path)): SortedKey[] {
    if (this.#isRead(path)) return [{ path, verdict: "read" }];
    const { rule, hasParts } = ruleFor(path);
    // A slip for one of our keys may lie in a block that a rule covers.
    if (meant && !hasParts && rule?.steps.at(-1) !== path.at(-1)) return [{ path, meant, verdict: "unknown" }];
    if (!hasParts || !isBlock(value))
      return [{ path, meant: rule ? undefined : meant, rule, verdict: this.#verdict(rule, value, isOff) }];

    const parts = Object.entries(value).flatMap(([key, inner]) =>
      // A block's own switch may be what is ignored.
      this.sort({ path: [...path, key], value: inner }, isOff || (key !== "enabled" && isSwitchedOff(value))),
    );
    if (parts.every(({ verdict }) => verdict === "harmless")) return [{ path, verdict: "harmless" }];
    if (parts.every(({ verdict }) => verdict === "unknown")) return [{ path, meant, verdict: "unknown" }];
    const isOneFeature = parts.every((part) => part.verdict === "harmless" || (rule && part.rule === rule));
    return rule && isOneFeature ? [{ path, rule, verdict: rule.verdict }] : parts;
  }

  #verdict(rule: KeyRule | undefined, value: unknown, isOff: boolean): SortedKey["verdict"] {
    if (!rule) return "unknown";
    if (typeof rule.verdict === "string") return rule.verdict;
    const asks = rule.asks ? rule.asks(value) : !meansOff(value);
    return asks && !isOff ? rule.verdict : "harmless";
  }

  #isRead(path: KeyPath): boolean {
    if (SANDBOX_LIMITS.has(path.slice(-2).join("."))) return this.#hasSandbox();
    const [section, map, id, key = "enabled"] = path;
    // A channel is a plugin in OpenClaw. One without an adapter has a warning of its own.
    const isChannel = this.channels.get(String(id)) ?? this.draft.get(["channels", String(id)]);
    const isSwitch = path.length === 4 && section === "plugins" && map === "entries" && key === "enabled";
    return (isSwitch && isChannel !== undefined) || this.#warnedOf.has(formatPath(path));
  }

  #hasSandbox(): boolean {
    const modes = ["agents.defaults", "agents.entries.*"].flatMap((agent) => this.draft.find(`${agent}.sandbox.mode`));
    return modes.some((mode) => this.draft.get(mode) !== "off");
  }

  #isInDisabledBlock(path: KeyPath): boolean {
    // `hooks.enabled` is the switch of the webhooks alone.
    if (path[0] === "hooks" && path[1] === "internal") return false;
    const blocks = path.slice(0, path.at(-1) === "enabled" ? -2 : -1).map((_, at) => path.slice(0, at + 1));
    return blocks.some((block) => this.draft.get([...block, "enabled"]) === false);
  }
}

/** Says of each key that no schema has whether a feature is lost with it. */
export function sortKeys(draft: Draft, channels: ChannelRegistry, findings: Findings): SortedKey[] {
  const sorter = new Sorter(draft, channels, findings);
  return findings.ignored.flatMap((key) => sorter.sort(key));
}
