import { agentText } from "../../../machines/message.ts";
import type { SessionState } from "../../../machines/session/machine.ts";
import type { ChatLine, Said } from "../../../machines/transcript.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import type { ChatEntry, ChatStatus, EntryFile } from "../../../visualizations/chat/protocol.ts";
import { wordingOf } from "../../agent/framing/wording.ts";
import { MISSING_ANSWER } from "../../agent/prompt/history.ts";
import { textIn } from "../../agent/prompt/messages.ts";
import { callsIn, isJsonObject } from "../../agent/tools/results.ts";
import { startedBy } from "../../operator/started-by.ts";
import { StreamFilter } from "../../outbound/streaming/stream-filter.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { buttonsIn, withoutPressTag } from "./buttons.ts";
import { filesIn } from "./files.ts";

const ENDINGS = ["failed", "stopped"] as const;

/** What its sender wrote, if the model is given less. */
function typedIn({ message, prompt }: Partial<MessageContent> = {}): string | undefined {
  // What an adapter got wrong is stored as it came.
  return message && prompt && String(agentText(message)).trim() !== prompt.text.trim() ? wordingOf(message) : undefined;
}

/** Once its message has been pruned only the label is left, and in WebChat the text would pass for the operator's. */
function starterOf({ channel, sender }: Said, stored: MessageContent | undefined): string | undefined {
  if (stored) return startedBy(stored);
  return channel === WEBCHAT && /^(?:job|reminder|heartbeat|webhook|wake)(?: |$)/.test(sender) ? sender : undefined;
}

function listFiles(store: AgentStore, stored: StoredEntry): EntryFile[] | undefined {
  const files = filesIn(store, stored);
  return files.length > 0 ? files.map(({ info }) => info) : undefined;
}

type Untimed<Entry> = Entry extends unknown ? Omit<Entry, "id" | "at"> : never;

/** People read it as any other message of the chat. */
function fromLine(store: AgentStore, { messageId, channel, peerId, sender, text }: ChatLine): Untimed<ChatEntry> {
  if (messageId === undefined)
    return { role: "assistant", text, thinking: "", calls: [], posted: { by: sender, to: `${channel}:${peerId}` } };
  const said = { messageId, channel, sender, text };
  return { role: "user", said: [{ ...said, startedBy: starterOf(said, store.messages.find(messageId)) }] };
}

/** An entry without what is there only for the model: framing, file contents and providers' data. */
export function toChatEntry(store: AgentStore, sessionKey: string, stored: StoredEntry): ChatEntry {
  const { id, at, entry } = stored;
  const runId = stored.turn ?? undefined;
  switch (entry.role) {
    case "user": {
      const said = entry.said.map((one) => {
        const message = store.messages.find(one.messageId);
        return { ...withoutPressTag(store, one), typed: typedIn(message), startedBy: starterOf(one, message) };
      });
      return { id, at, role: "user", said, files: listFiles(store, stored) };
    }
    case "assistant": {
      // Some models reason inside their text, between tags.
      const parted = new StreamFilter().whole(textIn(entry.content));
      const thoughts = entry.content.flatMap((part) => (part.type === "thinking" ? part.thinking : []));
      const thinking = [...thoughts, parted.thinking].filter(Boolean).join("\n\n");
      const calls = callsIn(entry.content).map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
      const { unsent, editedBy } = entry;
      return { id, at, role: "assistant", text: parted.text, thinking, calls, unsent, editedBy };
    }
    case "toolResult": {
      const { toolName: name, content, isError } = entry;
      return {
        id,
        at,
        role: "tool",
        callId: entry.toolCallId,
        ...(isJsonObject(entry.details) && entry.details.status === "held" && name === "message" && { wasHeld: true }),
        name,
        text: textIn(content),
        isError,
        buttons: buttonsIn(store, sessionKey, stored),
        files: listFiles(store, stored),
      };
    }
    case "marker": {
      if (entry.line) return { id, at, ...fromLine(store, entry.line) };
      const endsRun = ENDINGS.find((ending) => entry.text === MISSING_ANSWER[ending]);
      return { id, at, role: "notice", text: entry.text, runId, endsRun };
    }
    case "notice":
      return { id, at, role: "notice", text: entry.text, runId };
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
    waiting: waiting.map((stored) => ({
      runId: stored.id,
      text: stored.prompt?.text ?? "",
      typed: typedIn(stored),
      startedBy: startedBy(stored),
    })),
  };
}
