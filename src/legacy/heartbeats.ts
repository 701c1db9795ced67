import { type LegacyMessage, textOf } from "../../storage/legacy/format.ts";
import type { Heartbeats } from "../../storage/legacy/transcript.ts";
import { blockOf } from "../config/key-path.ts";
import { withoutAllClear } from "../outbound/text/all-clear.ts";

/** What OpenClaw stores for a heartbeat or another wake-up, and what older versions asked. */
const PROMPT =
  /^(?:\[OpenClaw (?:heartbeat poll|cron wake|session event|exec completion)\]|Read HEARTBEAT\.md if it exists)/;

function speaks({ role, content = [] }: LegacyMessage): boolean {
  if (role !== "assistant") return false;
  const calls = content.filter(({ type }) => type === "toolCall");
  if (calls.length === 0) return withoutAllClear(textOf(content).trim(), true) !== "";
  return calls.some(
    ({ name, arguments: given }) =>
      name === "message" || (name === "heartbeat_respond" && blockOf(given).notify === true),
  );
}

/** OpenClaw stores 48 heartbeats a day, and keeps those that told nobody anything from the model. */
export const HEARTBEATS: Heartbeats = {
  isPrompt: ({ role, content = [] }) => role === "user" && PROMPT.test(textOf(content).trim()),
  speaks,
};
