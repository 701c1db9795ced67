import type { AssistantEntry, TranscriptEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { textIn } from "../../agent/prompt/messages.ts";
import { callsIn } from "../../agent/tools/results.ts";
import { agentIdFor } from "../../config/agents.ts";
import { isGarbled, normaliseAgentId } from "../../config/ids.ts";
import { resolveStateDir } from "../../config/paths.ts";
import { exportLines, withoutSmallCopies } from "../../operator/session-export.ts";
import { mostRecent, summaryOf } from "../../operator/sessions.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions, table, timestamp, writeLine } from "../output.ts";
import { readingAgents, readingSession } from "../reading.ts";
import { sourceOf } from "../state.ts";

function authorOf({ unsent, editedBy }: AssistantEntry): string {
  return unsent ? `agent (${unsent}, not sent)` : editedBy ? `agent (edited by ${editedBy})` : "agent";
}

function linesOf(entry: TranscriptEntry): string[] {
  switch (entry.role) {
    case "user":
      return entry.said.map(({ sender, channel, text }) => `${sender} (${channel}): ${text}`);
    case "assistant": {
      const calls = callsIn(entry.content).map((call) => `agent calls ${call.name} ${JSON.stringify(call.arguments)}`);
      const text = textIn(entry.content);
      return text === "" && calls.length > 0 ? calls : [`${authorOf(entry)}: ${text}`, ...calls];
    }
    case "toolResult":
      return [`${entry.toolName} ${entry.isError ? "failed" : "returned"}: ${textIn(entry.content)}`];
    case "marker": {
      const { line } = entry;
      if (!line) return [`gateway: ${entry.text}`];
      // Only a webhook's note is of no chat.
      if (line.peerId === "") return [`${line.sender} (for the next turn): ${line.text}`];
      const heard = `${line.channel}, ${line.isOverheard ? "overheard" : "taken over"}`;
      const place = line.messageId === undefined ? `to ${line.channel}:${line.peerId}` : heard;
      return [`${line.sender} (${place}): ${line.text}`];
    }
    case "notice":
      return [`gateway: ${entry.text}`];
    case "compaction":
      return [`compacted: ${entry.summary}`];
    case "reset":
      return [`reset: ${entry.reason}`];
  }
}

/** Only a real entry starts at the margin, so nobody's text can pass for one. */
function describeEntry({ at, entry }: StoredEntry): string {
  return linesOf(entry)
    .map((line) => `${timestamp(at)}  ${line.replaceAll("\n", "\n    ")}`)
    .join("\n");
}

/** Only a name that no ID spells needs the config. */
async function agentMeant(options: ReportOptions, name: string): Promise<string> {
  if (!isGarbled(name)) return normaliseAgentId(name);
  const { loadInstallation } = await import("../../installation.ts");
  return agentIdFor((await loadInstallation(sourceOf(options))).config, name);
}

export async function list(options: ReportOptions & { agent?: string; limit: number }): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  const only = options.agent === undefined ? undefined : await agentMeant(options, options.agent);
  const found = await readingAgents(options, (stores) =>
    stores
      .filter(({ agentId }) => agentId === (only ?? agentId))
      .flatMap(({ sessions }) => sessions.list(options.limit)),
  );
  report(options, mostRecent(found, options.limit), (rows) => {
    const whose = options.agent === undefined ? "" : ` of the agent "${options.agent}"`;
    if (rows.length === 0) return `There are no sessions${whose} in ${stateDir} yet.`;
    const lines = rows.map((row) => [row.key, row.state, timestamp(row.lastInteractionAt), row.origin?.label ?? ""]);
    return table([["KEY", "STATE", "LAST MESSAGE", "WITH"], ...lines]);
  });
}

export function show(key: string, options: ReportOptions & { limit: number }): Promise<void> {
  return readingSession(options, key, (store, session) => {
    const entries = store.transcript.latest(session.key, options.limit).map(withoutSmallCopies);
    const { lastRoute: route, overrides } = session;
    const thread = route?.threadId ? ` thread ${route.threadId}` : "";
    const facts = table([
      ["Key", session.key],
      ["State", session.state],
      ["Context since", timestamp(session.startedAt)],
      ["Last message", timestamp(session.lastInteractionAt)],
      ["Last route", route ? `${route.channel} account "${route.accountId}" to ${route.to}${thread}` : "none"],
      ["Overrides", Object.keys(overrides).length > 0 ? JSON.stringify(overrides) : "none"],
      ["Tokens", `${session.inputTokens} in, ${session.outputTokens} out, ${session.contextTokens} in context`],
      ["Compactions", String(session.compactionCount)],
    ]);
    report(options, { ...summaryOf(session), entries }, () => [facts, "", ...entries.map(describeEntry)].join("\n"));
  });
}

export function exportSession(key: string, options: ReportOptions): Promise<void> {
  return readingSession(options, key, async (store, session) => {
    for (const line of exportLines(store, session)) await writeLine(line);
  });
}

export async function reset(key: string, options: ReportOptions): Promise<void> {
  const result = await operate(options, "sessions/reset", { key });
  report(options, result, () => `Reset ${result.key}. Its transcript is kept.`);
}
