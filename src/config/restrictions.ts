import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { DEFAULT_AGENT } from "./ids.ts";
import { blockOf, type KeyPath, listOf, valueAt } from "./key-path.ts";
import { inAccounts, inRooms } from "./migrations.ts";
import { takeApprovalSettings } from "./openclaw-approvals.ts";
import type { Reader } from "./reader.ts";
import { FOR_CRON } from "./tool-rules.ts";

// Restrictions of OpenClaw's that have no key here, but that a key of ours can enforce. They may restrict more than
// the original did, so unlike migrations they must never be written back.

function disableDirectMessages(draft: Draft): void {
  const switchAt = (block: KeyPath): unknown => draft.get([...block, "dm", "enabled"]);
  for (const account of draft.find("channels.*.accounts.*")) {
    const channel = account.slice(0, 2);
    if ((switchAt(account) ?? switchAt(channel)) === false) draft.set([...account, "dmPolicy"], "disabled");
    else if (switchAt(channel) === false && draft.get([...account, "dmPolicy"]) === undefined) {
      draft.set([...account, "dmPolicy"], draft.get([...channel, "dmPolicy"]) ?? "pairing");
    }
  }
  for (const channel of draft.find("channels.*")) {
    if (switchAt(channel) === false) draft.set([...channel, "dmPolicy"], "disabled");
  }
  for (const dm of inAccounts("dm").flatMap((key) => draft.find(key))) {
    const { enabled, ...others } = blockOf(draft.get(dm));
    if (typeof enabled === "boolean") draft.remove(Object.keys(others).length > 0 ? [...dm, "enabled"] : dm);
  }
}

/** The key outside its block that keeps a channel from loading in OpenClaw, where channels are plugins. */
function channelSwitch(draft: Draft, channel: string): KeyPath | undefined {
  if (channel === "whatsapp" && draft.get(["web", "enabled"]) === false) return ["web", "enabled"];
  const { enabled, allow, deny, entries } = blockOf(draft.root.plugins);
  if (enabled === false) return ["plugins", "enabled"];
  if (listOf(deny).includes(channel)) return ["plugins", "deny"];
  if (valueAt(entries, [channel, "enabled"]) === false) return ["plugins", "entries", channel, "enabled"];
  const unlisted = listOf(allow).length > 0 && !listOf(allow).includes(channel);
  return unlisted && draft.get(["channels", channel, "enabled"]) !== true ? ["plugins", "allow"] : undefined;
}

function disableChannels(draft: Draft, channels: ChannelRegistry, { env, findings }: Reader): void {
  for (const definition of channels.all()) {
    const { id } = definition;
    const cause = channelSwitch(draft, id);
    const isConfigured = draft.get(["channels", id]) !== undefined || definition.configuredBy?.(env);
    if (!cause || !isConfigured || draft.get(["channels", id, "enabled"]) === false) continue;
    draft.set(["channels", id, "enabled"], false);
    findings.warn(cause, `switches the channel ${id} off`);
  }
}

/** What a sandboxed session is denied: the message tool, MCP tools and cron, unless the sandbox's own policy grants them. */
function deniedInSandbox(draft: Draft, owner: KeyPath): unknown[] {
  const policy = (list: string): unknown =>
    draft.get([...owner, "tools", "sandbox", "tools", list]) ?? draft.get(["tools", "sandbox", "tools", list]);
  const allow = policy("allow");
  const granted =
    Array.isArray(allow) && allow.length === 0 ? ["*"] : [...listOf(allow), ...listOf(policy("alsoAllow"))];
  const withheld = [
    ["message", "group:messaging", "group:openclaw"],
    ["bundle-mcp", "group:plugins"],
    [...FOR_CRON, "group:openclaw"],
  ].filter((names) => ![...names, "*"].some((name) => granted.includes(name)));
  return [...listOf(policy("deny")), ...withheld.map(([name]) => name)];
}

function denySandboxedTools(draft: Draft, findings: Findings): void {
  const defaultMode = ["agents", "defaults", "sandbox", "mode"];
  // An undeclared `main` has no policy of its own, so the global one stands in for it.
  const hasMain = draft.get(["agents", "entries", DEFAULT_AGENT]) !== undefined;
  for (const owner of [...draft.find("agents.entries.*"), ...(hasMain ? [] : [[]])]) {
    const mode = [[...owner, "sandbox", "mode"], defaultMode].find((path) => draft.get(path) !== undefined);
    const denied = mode && draft.get(mode) !== "off" ? deniedInSandbox(draft, owner) : [];
    const list = [...owner, "tools", "deny"];
    const already = draft.get(list) ?? [];
    if (!mode || denied.length === 0 || !Array.isArray(already)) continue;
    draft.set(list, [...listOf(already), ...denied]);
    findings.lose(
      mode,
      `there is no sandbox here, so what it withholds is denied in every session: ${denied.join(", ")}`,
      'Start MCP servers in a container, and set the mode to "off" or grant tools in tools.sandbox.tools.alsoAllow.',
    );
  }
}

/** The strictest first. */
const BOT_POLICIES: unknown[] = [false, "mentions", true];

/** OpenClaw lets a room turn away the bots that its account hears. Here only an account can. */
function turnAwayBots(draft: Draft, findings: Findings): void {
  const rank = (path: KeyPath): number => BOT_POLICIES.indexOf(draft.get(path));
  for (const room of inRooms("allowBots").flatMap((key) => draft.find(key))) {
    const accounts = inAccounts("allowBots").flatMap((key) => draft.find(key));
    const looser = accounts.filter((path) => path[1] === room[1] && rank(room) >= 0 && rank(path) > rank(room));
    for (const path of looser) draft.set(path, draft.get(room));
    if (looser.length > 0) findings.warn(room, "a room has no setting of its own, so this holds for the whole channel");
  }
}

export function enforceRestrictions(draft: Draft, channels: ChannelRegistry, reader: Reader): void {
  disableDirectMessages(draft);
  disableChannels(draft, channels, reader);
  denySandboxedTools(draft, reader.findings);
  turnAwayBots(draft, reader.findings);
  takeApprovalSettings(draft, channels, reader.findings);
}
