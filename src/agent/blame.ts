import type { Reason, Verdict } from "../../machines/fate.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { own } from "../config/setting.ts";
import { formatDuration } from "../config/times.ts";
import type { Scope } from "../decisions/scope.ts";
import { runTimeoutMs } from "../rules/queue.ts";

// A statechart is given settings that are already resolved, so it names a setting's general key. Where something more
// specific won, changing that key would not help.

/** How a reason ends when a chat command decided, and not the config. */
export const BY_COMMAND = {
  sessionQueue: ", under the session's /queue",
  inlineQueue: ", under a /queue in a message",
  send: ", after /send off",
  model: ", with the session's /model",
};

type Blame = (scope: Scope, config: Config, messageId: number) => { key: string } | { command: string } | undefined;

/** The queue settings that apply are those of the message that arrives, which this decision has usually just stored. */
function queueBlame(setting: "cap" | "mode"): Blame {
  return (scope, config, messageId) => {
    const stored = scope.records.findLast((record) => record.type === "message");
    const { prompt, message } = stored?.message ?? scope.contentOf(messageId);
    if (prompt?.directives.queue?.[setting] !== undefined) return { command: BY_COMMAND.inlineQueue };
    if (scope.session()?.overrides.queue?.[setting] !== undefined) return { command: BY_COMMAND.sessionQueue };
    const isByChannel = setting === "mode" && own(config.messages?.queue?.byChannel, message.channel) !== undefined;
    return isByChannel ? { key: `messages.queue.byChannel.${message.channel}` } : undefined;
  };
}

const BLAMES = new Map<string, Blame>(
  Object.entries<Blame>({
    "messages.queue.cap": queueBlame("cap"),
    "messages.queue.mode": queueBlame("mode"),
    "session.sendPolicy": (scope) =>
      scope.session()?.overrides.sendPolicy === "deny" ? { command: BY_COMMAND.send } : undefined,
    "agents.defaults.model": (scope, config) => {
      if (scope.session()?.overrides.model !== undefined) return { command: BY_COMMAND.model };
      return agentConfig(config, scope.agentId).model ? { key: `agents.entries.${scope.agentId}.model` } : undefined;
    },
    "agents.defaults.timeoutSeconds": (scope, config, messageId) => {
      const { timeoutMs = runTimeoutMs(config).value } = scope.contentOf(messageId).prompt?.trigger ?? {};
      return timeoutMs === runTimeoutMs(config).value ? undefined : { command: ` of ${formatDuration(timeoutMs)}` };
    },
    "messages.groupChat.unmentionedInbound": ({ agentId }, config) =>
      agentConfig(config, agentId).groupChat?.unmentionedInbound
        ? { key: `agents.entries.${agentId}.groupChat.unmentionedInbound` }
        : undefined,
  }),
);

const UNANSWERED = new Set<Verdict["fate"]>(["dropped", "stopped", "withheld", "failed", "silent"]);

/** The verdict on a message that goes unanswered, naming what really decided. */
export function withTrueCause(scope: Scope, config: Config, messageId: number, verdict: Verdict): Verdict {
  const cause = UNANSWERED.has(verdict.fate) && BLAMES.get(verdict.key ?? "")?.(scope, config, messageId);
  if (!cause) return verdict;
  const named: Partial<Reason> = "key" in cause ? cause : { key: undefined, reason: verdict.reason + cause.command };
  return { ...verdict, ...named };
}
