import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";
import { textIn } from "../agent/prompt/messages.ts";
import { callsIn } from "../agent/tools/results.ts";
import { timestamp } from "./output.ts";

function linesOf(entry: TranscriptEntry): string[] {
  switch (entry.role) {
    case "user":
      return entry.said.map(({ sender, channel, text }) => `${sender} (${channel}): ${text}`);
    case "assistant": {
      const calls = callsIn(entry.content).map((call) => `agent calls ${call.name} ${JSON.stringify(call.arguments)}`);
      const text = textIn(entry.content);
      return text === "" && calls.length > 0 ? calls : [`agent: ${text}`, ...calls];
    }
    case "toolResult":
      return [`${entry.toolName} ${entry.isError ? "failed" : "returned"}: ${textIn(entry.content)}`];
    case "marker":
    case "notice":
      return [`gateway: ${entry.text}`];
    case "compaction":
      return [`compacted: ${entry.summary}`];
    case "reset":
      return [`reset: ${entry.reason}`];
  }
}

/** Only a real entry starts at the margin, so nobody's text can pass for one. */
export function describeEntry({ at, entry }: StoredEntry): string {
  return linesOf(entry)
    .map((line) => `${timestamp(at)}  ${line.replaceAll("\n", "\n    ")}`)
    .join("\n");
}
