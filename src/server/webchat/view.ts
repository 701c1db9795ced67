import type { SessionState } from "../../../machines/session/machine.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { ChatEntry, ChatStatus } from "../../../visualizations/chat/protocol.ts";
import { textIn } from "../../agent/prompt/messages.ts";
import { callsIn } from "../../agent/tools/results.ts";
import { StreamFilter } from "../../outbound/streaming/stream-filter.ts";
import { buttonsIn, withoutPressTag } from "./buttons.ts";

/** An entry without what is there only for the model: framing, file contents and providers' data. */
export function toChatEntry(store: AgentStore, sessionKey: string, stored: StoredEntry): ChatEntry {
  const { id, at, entry } = stored;
  switch (entry.role) {
    case "user":
      return { id, at, role: "user", said: entry.said.map((said) => withoutPressTag(store, said)) };
    case "assistant": {
      // Some models reason inside their text, between tags.
      const parted = new StreamFilter().whole(textIn(entry.content));
      const thoughts = entry.content.flatMap((part) => (part.type === "thinking" ? part.thinking : []));
      const thinking = [...thoughts, parted.thinking].filter(Boolean).join("\n\n");
      const calls = callsIn(entry.content).map((call) => ({ name: call.name, arguments: call.arguments }));
      return { id, at, role: "assistant", text: parted.text, thinking, calls };
    }
    case "toolResult": {
      const { toolName: name, content, isError } = entry;
      return {
        id,
        at,
        role: "tool",
        name,
        text: textIn(content),
        isError,
        buttons: buttonsIn(store, sessionKey, stored),
      };
    }
    case "marker":
    case "notice":
      return { id, at, role: "notice", text: entry.text };
    case "compaction":
      return { id, at, role: "notice", text: "[Older turns were replaced by a summary.]" };
    case "reset":
      return { id, at, role: "notice", text: `[A fresh context begins here: ${entry.reason}.]` };
  }
}

export function statusOf({ sessions, messages }: AgentStore, sessionKey: string): ChatStatus {
  const waiting = messages.pending(sessionKey).filter(({ fate }) => fate !== "running" && fate !== "replying");
  return {
    state: (sessions.get(sessionKey)?.state ?? "idle") as SessionState,
    waiting: waiting.map(({ id, prompt }) => ({ runId: id, text: prompt?.text ?? "" })),
  };
}
