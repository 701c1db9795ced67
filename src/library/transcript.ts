import type { Json, TranscriptEntry } from "../../machines/transcript.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import { textIn } from "../agent/prompt/messages.ts";
import { callsIn } from "../agent/tools/results.ts";

/** One thing that was said or done in a session. Messages that made one turn share an `id`. */
export interface TranscriptLine {
  id: number;
  at: number;
  /** `posted` went to the chat in the bot's name, and the model did not write it here. */
  role: "user" | "assistant" | "posted" | "tool" | "gateway" | "summary" | "reset";
  text: string;
  /** Who wrote a `user` or `posted` line, or which tool gave a result. */
  name?: string;
  channel?: string;
  calls?: { name: string; arguments: Json }[];
  /** A tool failed. */
  isError?: boolean;
  /** Why the chat does not have this text of the assistant's, such as `held` or `withheld`. */
  unsent?: string;
}

function saidIn(entry: TranscriptEntry): Omit<TranscriptLine, "id" | "at">[] {
  switch (entry.role) {
    case "user":
      return entry.said.map(({ sender: name, channel, text }) => ({ role: "user", text, name, channel }));
    case "assistant": {
      const { content, unsent } = entry;
      const calls = callsIn(content).map((call) => ({ name: call.name, arguments: call.arguments }));
      return [
        { role: "assistant", text: textIn(content), ...(calls.length > 0 && { calls }), ...(unsent && { unsent }) },
      ];
    }
    case "toolResult":
      return [{ role: "tool", text: textIn(entry.content), name: entry.toolName, isError: entry.isError }];
    case "marker": {
      if (!entry.line) return [{ role: "gateway", text: entry.text }];
      const { messageId, text, sender: name, channel } = entry.line;
      return [{ role: messageId === undefined ? "posted" : "user", text, name, channel }];
    }
    case "notice":
      return [{ role: "gateway", text: entry.text }];
    case "compaction":
      return [{ role: "summary", text: entry.summary }];
    case "reset":
      return [{ role: "reset", text: entry.reason }];
  }
}

export const linesOf = ({ id, at, entry }: StoredEntry): TranscriptLine[] =>
  saidIn(entry).map((said) => ({ id, at, ...said }));
