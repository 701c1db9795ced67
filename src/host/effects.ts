import { isFinal } from "../../machines/fate.ts";
import { isDamage } from "../../storage/database.ts";
import type { Feed } from "../actors/feed.ts";
import type { Typing } from "../agent/display/typing.ts";
import type { Outages } from "../agent/outages.ts";
import type { Reactions } from "../agent/reactions.ts";
import type { Runs } from "../agent/runs.ts";
import type { Committed, Effect } from "../decisions/decision.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import type { Screening } from "../inbound/screening.ts";
import type { SequentialBroadcasts } from "../inbound/sequential-broadcasts.ts";
import type { Transcription } from "../inbound/transcription.ts";
import type { TurnChecks } from "../inbound/turn-checks.ts";
import type { Log } from "../log.ts";
import type { Acknowledgements } from "../outbound/acknowledgements.ts";
import type { Deliveries } from "../outbound/deliveries.ts";
import type { Scheduler } from "../schedules/scheduler.ts";

export interface EffectPorts {
  runs: Runs;
  outages: Outages;
  typing: Typing;
  deliveries: Deliveries;
  broadcasts: SequentialBroadcasts;
  screening: Screening;
  transcription: Transcription;
  checks: TurnChecks;
  acknowledgements: Acknowledgements;
  reactions: Reactions;
  scheduler: Scheduler;
  feed: Feed;
  log: Log;
}

/** Hands each effect of a committed decision to its stage. One that fails does not stop the rest. */
export function performEffects(key: string, { effects, snapshot }: Committed, ports: EffectPorts): void {
  const guarded = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      if (!isDamage(error)) ports.log.error({ err: error, session: key }, "an effect failed after its commit");
    }
  };
  for (const effect of effects) guarded(() => perform(key, effect, ports));
  if (!snapshot) return;
  guarded(() => ports.outages.follow(key, snapshot));
  guarded(() => ports.typing.follow(key, snapshot));
  guarded(() => ports.scheduler.follow(key, snapshot));
  guarded(() => ports.feed.emit("snapshot", { sessionKey: key, snapshot }));
}

function perform(key: string, effect: Effect, ports: EffectPorts): void {
  const { runs, outages, deliveries, broadcasts, screening, feed } = ports;
  switch (effect.type) {
    case "work":
      return runs.begin(key, effect.work);
    case "endRun":
      return runs.end(key);
    case "transcribe":
      return ports.transcription.begin(key, effect.messageId);
    case "check":
      return effect.messages.forEach((id) => ports.checks.begin(key, id));
    case "acknowledge":
      return ports.acknowledgements.show(effect.acknowledgement);
    case "send":
      return deliveries.enqueue(effect.address, effect.entries, effect.begun);
    case "withdraw":
      return deliveries.withdraw(effect.address, agentOfScope(key), effect.ids);
    case "posted":
      if (effect.reply.kind !== "aside") screening.replied(effect.reply.address);
      return runs.handOver(key, effect.reply.chunks);
    case "revised":
      return void feed.emit("revised", { sessionKey: key, entry: effect.entry });
    case "task":
      return void feed.emit("task", { sessionKey: key, task: effect.task });
    case "job":
      ports.scheduler.jobChanged(key, effect.job);
      return void feed.emit("job", { sessionKey: key });
    case "sent":
      return void feed.emit("sent", { agentId: agentOfScope(key), id: effect.id });
    case "hold":
      return broadcasts.hold({ agentId: agentOfScope(key), id: effect.messageId }, effect.after, effect.source);
    case "fate": {
      const { messageId, verdict } = effect;
      broadcasts.releaseReady();
      feed.emit("fate", { agentId: agentOfScope(key), sessionKey: key, messageId, verdict });
      if (!isFinal(verdict.fate)) return;
      ports.checks.end(key, messageId);
      ports.scheduler.messageSettled(key);
      return ports.reactions.settled(key, messageId);
    }
    case "entry": {
      const { entry } = effect.entry;
      if (entry.role === "assistant") outages.answered(`${entry.provider}/${entry.model}`);
      return void feed.emit("entry", { sessionKey: key, entry: effect.entry });
    }
  }
}
