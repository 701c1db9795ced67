import type { AssistantEntry, AssistantPart, ToolCallPart } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { MEMORY_TOOLS, WORKSPACE_TOOLS } from "../../config/tool-rules.ts";
import type { Setup } from "../setups.ts";

// Owners and others can share a session. What was said there is shared too, but not what an owner's turn read or thought.

const LEFT_OUT = "[This call and its result are private, and are not shown here.]";
/** In the JSON of a call's arguments. It finds those of a shell, a file server and OpenClaw's `tool_call` too. */
const NAMES_PRIVATE_FILE = /\b(?:user|memory|dreams)\.md\b|\bmemory(?:[/\\]|_(?:search|get)\b)/i;

function isPrivateCall({ name, arguments: args }: ToolCallPart, isImported: boolean, setup: Setup): boolean {
  // An imported turn does not say who read its answer, so only what is plainly the memory counts.
  const isOurs = (isImported ? MEMORY_TOOLS : WORKSPACE_TOOLS).some((tool) => tool.name === name);
  return (isOurs && !setup.hasPluginTool(name)) || NAMES_PRIVATE_FILE.test(JSON.stringify(args));
}

/** A provider's data on a part stands for the thinking, or cannot be sent without it. */
function withoutThinking({ content }: AssistantEntry, hidden: ReadonlySet<string>): AssistantPart[] {
  const parts = content.flatMap((part): AssistantPart[] => {
    if (part.type === "thinking") return [];
    if (part.type === "text") return [{ type: "text", text: part.text }];
    return [{ type: "toolCall", id: part.id, name: part.name, arguments: hidden.has(part.id) ? {} : part.arguments }];
  });
  return parts.length > 0 ? parts : [{ type: "text", text: "…" }];
}

/** The entries as a turn without the private files may see them. */
export function withoutPrivate(entries: readonly StoredEntry[], setup: Setup): StoredEntry[] {
  let hidden = new Set<string>();
  return entries.map((stored) => {
    const { entry } = stored;
    if (entry.role === "toolResult" && hidden.has(entry.toolCallId)) {
      const { role, toolCallId, toolName } = entry;
      const content = [{ type: "text" as const, text: LEFT_OUT }];
      return { ...stored, entry: { role, toolCallId, toolName, content, isError: false } };
    }
    if (entry.role !== "assistant") return stored;
    const isImported = stored.turn === null;
    const calls = entry.isPrivate || isImported ? entry.content.filter((part) => part.type === "toolCall") : [];
    hidden = new Set(calls.filter((call) => isPrivateCall(call, isImported, setup)).map(({ id }) => id));
    if (!entry.isPrivate && hidden.size === 0) return stored;
    return { ...stored, entry: { ...entry, content: withoutThinking(entry, hidden) } };
  });
}
