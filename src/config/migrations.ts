import { platformId } from "../../channels/fields.ts";
import { PLATFORMS } from "../../channels/registry.ts";
import { entriesKeepingDefault } from "./agents.ts";
import type { Draft } from "./draft.ts";
import { type Block, blockOf, isBlock, type KeyPath } from "./key-path.ts";

/** Rewrites one older spelling. It expands no variable, and changes nothing when run again. */
interface Migration {
  /** Where the older key can be. */
  keys: readonly string[];
  apply(draft: Draft, path: KeyPath): void;
}

type Apply = Migration["apply"];
type Convert = (value: unknown) => unknown;

export const inAccounts = (key: string, channel = "*"): string[] => [
  `channels.${channel}.${key}`,
  `channels.${channel}.accounts.*.${key}`,
];

/** The patterns of the entries in nested maps, such as `guilds.*` and `guilds.*.channels.*`. */
const entryPatterns = (maps: readonly string[]): string[] =>
  maps.map((_, depth) => `${maps.slice(0, depth + 1).join(".*.")}.*`);

const ROOM_ENTRIES = [
  ...entryPatterns(["groups", "topics"]).flatMap((entry) => inAccounts(entry)),
  ...[...PLATFORMS].flatMap(([id, { rooms }]) =>
    entryPatterns(rooms?.levels.map(({ key }) => key) ?? []).flatMap((entry) => inAccounts(entry, id)),
  ),
];

export const inRooms = (key: string): string[] => ROOM_ENTRIES.map((entry) => `${entry}.${key}`);

/** Replaces the last `levels` keys of the path with `target`. */
function moveTo(target: string, convert: Convert = (value) => value, levels = 1): Apply {
  return (draft, path) => draft.move(path, [...path.slice(0, -levels), ...target.split(".")], convert(draft.get(path)));
}

function rewrite(convert: Convert): Apply {
  return (draft, path) => {
    const value = convert(draft.get(path));
    if (value !== draft.get(path)) draft.move(path, path, value);
  };
}

function replacing(...pairs: [unknown, string][]): Convert {
  const newer = new Map(pairs);
  return (value) => newer.get(value) ?? value;
}

const previewMode = replacing(
  [true, "partial"],
  [false, "off"],
  ["replace", "partial"],
  ["append", "block"],
  ["status_final", "progress"],
);

export const queueMode = replacing(["queue", "steer"], ["steer-backlog", "followup"], ["steer+backlog", "followup"]);

const withoutBotToken: Convert = (url) =>
  typeof url === "string" ? url.replace(/\/bot(\d+(:|%3A)[^/]+|\$\{\w+\})\/*$/i, "") : url;

const remove: Apply = (draft, path) => draft.remove(path);

function removeIfEmpty(draft: Draft, path: KeyPath): void {
  const value = draft.get(path);
  if (isBlock(value) && Object.keys(value).length === 0) draft.remove(path);
}

function scalarStreaming(draft: Draft, path: KeyPath): void {
  const value = draft.get(path);
  if (typeof value === "string" || typeof value === "boolean") draft.move(path, [...path, "mode"], previewMode(value));
}

function agentList(draft: Draft, path: KeyPath): void {
  const target = ["agents", "entries"];
  const list = draft.get(path);
  if (draft.get(target) !== undefined) return draft.move(path, target);
  if (!Array.isArray(list)) {
    draft.problems.push({ path, message: "expected an array of agents" });
    return;
  }
  const agents = new Map<string, Block>();
  for (const [index, item] of list.entries()) {
    const { id: written, ...agent } = blockOf(item);
    const { data: id, error } = platformId.safeParse(written);
    if (id === undefined || agents.has(id)) {
      const message = error?.issues[0]?.message ?? `the agent "${id}" is declared twice`;
      draft.problems.push({ path: [...path, index, "id"], message });
      continue;
    }
    agents.set(id, agent);
    draft.changes.push({ from: [...path, index], to: [...target, id] });
  }
  draft.set(target, entriesKeepingDefault([...agents]));
  draft.remove(path);
}

/** A `"*"` entry admits every group, so beside a list of groups the value goes to each of them instead. */
function telegramMention(draft: Draft, path: KeyPath): void {
  const groups = [...path.slice(0, -1), "groups"];
  const listed = Object.keys(blockOf(draft.get(groups)));
  const value = draft.get(path);
  for (const room of listed.length === 0 || listed.includes("*") ? ["*"] : listed) {
    draft.move(path, [...groups, room, "requireMention"], value);
  }
}

/** On its own, the older key also chose the mode. */
function idleMinutes(draft: Draft, path: KeyPath): void {
  if (draft.get(["session", "reset"]) === undefined) draft.set(["session", "reset", "mode"], "idle");
  draft.move(path, ["session", "reset", "idleMinutes"]);
}

function inlineVariable(draft: Draft, path: KeyPath): void {
  if (path[1] !== "vars" && typeof draft.get(path) === "string") draft.move(path, ["env", "vars", ...path.slice(1)]);
}

function bareSender(draft: Draft, path: KeyPath): void {
  const sender = String(path.at(-1));
  if (sender !== "*" && !sender.includes(":")) draft.move(path, [...path.slice(0, -1), `id:${sender}`]);
}

export const MIGRATIONS: readonly Migration[] = [
  { keys: inAccounts("streaming"), apply: scalarStreaming },
  { keys: inAccounts("streamMode"), apply: moveTo("streaming.mode", previewMode) },
  { keys: inAccounts("blockStreaming"), apply: moveTo("streaming.block.enabled") },
  { keys: inAccounts("blockStreamingCoalesce"), apply: moveTo("streaming.block.coalesce") },
  { keys: inAccounts("chunkMode"), apply: moveTo("streaming.chunkMode") },
  { keys: inAccounts("draftChunk"), apply: moveTo("streaming.preview.chunk") },
  { keys: inAccounts("dm.policy"), apply: moveTo("dmPolicy", undefined, 2) },
  { keys: inAccounts("dm.allowFrom"), apply: moveTo("allowFrom", undefined, 2) },
  { keys: inRooms("allow"), apply: moveTo("enabled") },
  { keys: inRooms("toolsBySender.*"), apply: bareSender },
  { keys: ["channels.telegram.requireMention"], apply: telegramMention },
  { keys: inAccounts("apiRoot", "telegram"), apply: rewrite(withoutBotToken) },
  { keys: inAccounts("coalesceSameSenderDms", "imessage"), apply: remove },
  { keys: ["agents.list"], apply: agentList },
  { keys: ["routing.allowFrom"], apply: moveTo("channels.whatsapp.allowFrom", undefined, 2) },
  { keys: ["routing.groupChat.historyLimit"], apply: moveTo("messages.groupChat.historyLimit", undefined, 3) },
  { keys: ["routing.groupChat.mentionPatterns"], apply: moveTo("messages.groupChat.mentionPatterns", undefined, 3) },
  { keys: ["messages.queue.mode", "messages.queue.byChannel.*"], apply: rewrite(queueMode) },
  { keys: ["session.idleMinutes"], apply: idleMinutes },
  { keys: ["session.resetByType.dm"], apply: moveTo("direct") },
  { keys: ["bindings.*.match.provider", "session.sendPolicy.rules.*.match.provider"], apply: moveTo("channel") },
  { keys: ["mcp.servers.*.type"], apply: moveTo("transport", replacing(["http", "streamable-http"])) },
  { keys: ["mcp.servers.*.disabled"], apply: moveTo("enabled", (off) => (typeof off === "boolean" ? !off : off)) },
  { keys: ["mcp.servers.*.codex.default_tools_approval_mode"], apply: moveTo("defaultToolsApprovalMode") },
  { keys: ["env.*"], apply: inlineVariable },
  { keys: ["agents.defaults.silentReplyRewrite", "surfaces.*.silentReplyRewrite"], apply: remove },
  { keys: [...inAccounts("dm"), "routing.groupChat", "routing"], apply: removeIfEmpty },
];

/** Brings older spellings up to date. `draft.changes` then lists the edits. */
export function migrate(draft: Draft, migrations = MIGRATIONS): void {
  for (const migration of migrations) {
    for (const key of migration.keys) for (const path of draft.find(key)) migration.apply(draft, path);
  }
}
