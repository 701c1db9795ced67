import { addressOf } from "../../../machines/message.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { JobView } from "../../../visualizations/console/job-protocol.ts";
import type { Config } from "../../config/schema.ts";
import { agentOfScope } from "../../decisions/scope-keys.ts";
import { heartbeatsOf } from "../../rules/heartbeat.ts";
import { scheduleInWords } from "../../rules/schedule.ts";
import { messageRef } from "../sessions.ts";

/** A heartbeat's row has only its beat. One that has left the config stays until a gateway sees that. */
function ofHeartbeat(config: Config, { sessionKey }: Job): Partial<JobView> {
  const heartbeat = heartbeatsOf(config).find((one) => one.sessionKey === sessionKey);
  const { key: configKey = "agents.defaults.heartbeat", prompt: message = "", model } = heartbeat ?? {};
  const off = !heartbeat && { nextAt: null, disabled: "the config no longer has it" };
  return { configKey, message, model, isIsolated: heartbeat?.isolatedSession === true, delivery: "config", ...off };
}

export function jobView(config: Config, job: Job): JobView {
  const { id, name, kind, sessionKey, maker, running, last, timeoutMs } = job;
  const agentId = agentOfScope(sessionKey);
  const turn = last?.messageId === undefined ? undefined : messageRef(agentId, last.messageId);
  return {
    id,
    name,
    kind,
    agentId,
    sessionKey,
    isIsolated: job.isFresh === true,
    message: job.message,
    schedule: scheduleInWords(job.schedule),
    delivery: maker ? addressOf(maker) : job.delivery,
    maker: maker && { channel: maker.channel, id: maker.sender.id, name: maker.sender.name },
    model: job.model,
    thinking: job.thinking,
    tools: job.tools,
    timeoutSeconds: timeoutMs === undefined ? undefined : timeoutMs / 1000,
    keepAfterRun: job.isKept === true,
    createdAt: job.createdAt,
    nextAt: job.nextAt,
    running: running && { since: running.since, turn: messageRef(agentId, running.messageId) },
    last: last && { at: last.at, fate: last.fate, reason: last.reason, key: last.key, turn },
    failures: job.failures,
    disabled: job.disabled,
    ...(kind === "heartbeat" && ofHeartbeat(config, job)),
  };
}
