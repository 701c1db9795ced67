import type { IgnoredKey } from "./findings.ts";
import { blockOf, isBlock, type KeyPath, listOf, valueAt } from "./key-path.ts";
import { nearMiss } from "./near-miss.ts";
import { isOpenClawsOwn } from "./openclaw-tools.ts";
import { isHeldBy, type ToolFacts } from "./tool-rules.ts";

// Tells whether a key that nothing reads was written to keep someone, or some tool, out.

type Test = (value: unknown) => boolean;

const isFalse: Test = (value) => value === false || value === "false";
const notOpen: Test = (value) => value !== "open";
const hasEntries: Test = (value) => (Array.isArray(value) ? value.length > 0 : Boolean(value));
const inAny =
  (test: Test): Test =>
  (value) =>
    Object.values(blockOf(value)).some(test);

const senderList: Test = (value) => (isBlock(value) ? inAny(senderList)(value) : ![value].flat().includes("*"));
const allowList: Test = (value) => isFalse(value) || (value !== true && hasEntries(value) && senderList(value));
const roomList: Test = (value) =>
  Object.keys(blockOf(value)).length > 0 && (valueAt(value, ["*"]) === undefined || inAny(restricts)(value));

const toolPolicy: Test = (value) => {
  if (!isBlock(value)) return allowList(value);
  const { deny = [], ...others } = value;
  return [deny].flat().some((name) => !isOpenClawsOwn(String(name))) || restricts(others);
};

const messageTool: Test = (value) => {
  const actions = listOf(valueAt(value, ["actions", "allow"]));
  const crossings = ["allowWithinProvider", "allowAcrossProviders"].map((key) => valueAt(value, ["crossContext", key]));
  return crossings.some(isFalse) || (actions.length > 0 && !actions.includes("send"));
};

const each = (names: string, test: Test): [string, Test][] => names.split(" ").map((name) => [name, test]);

const TESTS = new Map<string, Test>([
  ...each("allowFrom groupAllowFrom ownerAllowFrom users roles", senderList),
  ...each("allow allowlist include includeTools allowedTools", allowList),
  ...each("deny denyFrom blockFrom blocklist denylist exclude excludeTools disabledTools", hasEntries),
  ...each(
    "disabled requireTopic ignoreAttachments bindings ask askUnlessReadOnly reviewReplies approvers budgets budget",
    hasEntries,
  ),
  ...each("dmPolicy groupPolicy policy", notOpen),
  ...each("enabled text sendMessage", isFalse),
  ...each("groups guilds channels rooms", roomList),
  ...each("agents defaults routing commands approvals dm mcp toolFilter webchat", restricts),
  ...each("accounts entries servers topics direct dms", inAny(restricts)),
  ...each("byProvider toolsBySender", inAny(toolPolicy)),
  ["list", (value) => listOf(value).some(restricts)],
  ...each("contextVisibility commandLevel", (value) => value !== "all"),
  ["toolPolicy", (value) => value !== "full"],
  ["tools", toolPolicy],
  ["profile", (value) => value !== "full" && value !== "messaging"],
  ["message", messageTool],
  ["actions", (value) => ["sendMessage", "messages"].some((action) => isFalse(valueAt(value, [action])))],
]);

const COMMON_SLIPS = ["allowFrom", "dmPolicy", "groupPolicy", "policy", "enabled", "deny"];

/** Whether any key of a block restricts, or any that it is a slip for. */
export function restricts(block: unknown): boolean {
  return Object.entries(blockOf(block)).some(([key, value]) =>
    Boolean(TESTS.get(TESTS.has(key) ? key : (nearMiss(key, COMMON_SLIPS) ?? key))?.(value)),
  );
}

/** The places that decide on access and tools. Elsewhere a name such as `enabled` or `tools` means something else. */
function decidesAccess(path: KeyPath): boolean {
  if (path.length === 1) return true;
  if (path[0] === "channels") return !path.slice(2, -1).includes("streaming");
  if (path[0] === "agents") return path.length <= (path[1] === "entries" ? 4 : 3) || path[3] === "tools";
  return (path[0] === "tools" && path[1] !== "media") || ["commands", "mcp", "approvals"].includes(String(path[0]));
}

/** The value of a key, with whatever in it withholds `tool` changed to withhold a tool that does count. */
export function counting(tool: ToolFacts, key: string | number | undefined, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => counting(tool, key, item));
  if (isBlock(value))
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, counting(tool, name, item)]));
  if (key === "profile" && value === "messaging") return "minimal";
  return typeof value === "string" && isOpenClawsOwn(value) && isHeldBy(tool)(value.trim().toLowerCase())
    ? "message"
    : value;
}

export function narrows({ path, value, meant }: IgnoredKey): boolean {
  if (path[0] === "budgets") return true;
  // A rule that loses one of its conditions applies to more than it was written for.
  const isRule = path[0] === "bindings" || path[1] === "sendPolicy";
  if (isRule && (path.includes("match") || meant === "match")) return true;
  if (meant === "sendPolicy" || (path[1] === "sendPolicy" && meant !== undefined)) return true;
  // What is left of `tools.message` once its known keys have been read, or a slip for one of them.
  const inMessage = path.findIndex((key, at) => key === "message" && path[at - 1] === "tools");
  if (inMessage !== -1 && inMessage < path.length - 1) {
    const keys = [...path.slice(inMessage + 1, -1), meant ?? String(path.at(-1))];
    return messageTool(keys.reduceRight((inner, key) => ({ [key]: inner }), value));
  }
  if (path[0] === "channels" && path.at(-2) === "actions")
    return restricts({ actions: { [String(path.at(-1))]: value } });
  const test = TESTS.get(String(path.at(-1))) ?? TESTS.get(meant ?? "");
  return decidesAccess(path) && test !== undefined && test(value);
}
