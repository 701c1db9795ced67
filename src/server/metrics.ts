import { relative } from "node:path";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Counts } from "../../machines/usage.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Gateway } from "../gateway.ts";
import { storageStatus } from "../operator/status.ts";
import { budgetsNow } from "../operator/usage.ts";

type Sample = [labels: Record<string, string>, value: number];

/** The gateway's figures for Prometheus. Apart from reply times, each is read when it is scraped. */
export function createMetrics({ live, stores, setups, meter, host, outages, feed, clock }: Gateway): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });

  function read(
    kind: typeof Gauge | typeof Counter,
    name: string,
    help: string,
    labelNames: string[],
    samples: () => Sample[],
  ): void {
    const collect = (): void => {
      metric.reset();
      for (const [labels, value] of samples()) metric.inc(labels, value);
    };
    const metric = new kind({ name: `chartroom_${name}`, help, labelNames, registers: [registry], collect });
  }

  read(Counter, "messages_total", "Messages that reached each fate, passing ones included.", ["fate"], () =>
    Object.entries(live.getSnapshot().context.fates).map(([fate, count]) => [{ fate }, count]),
  );
  read(Gauge, "channel_connected", "1 while the account is connected.", ["channel", "account"], () =>
    Object.values(live.getSnapshot().context.channels).map(({ channel, accountId: account, state }) => [
      { channel, account },
      Number(state === "connected"),
    ]),
  );
  // Each gateway counts what it holds, so that the figures of several add up.
  read(Gauge, "sessions", "Sessions in each state but idle.", ["agent", "state"], () =>
    stores
      .agents()
      .flatMap(({ agentId: agent, sessions }) =>
        (unlessDamaged(() => sessions.busy()) ?? [])
          .filter(({ key }) => host.holds(key))
          .map(({ state }): Sample => [{ agent, state }, 1]),
      ),
  );
  read(Gauge, "tasks_open", "Approvals, drafts (as review) and takeovers that are open.", ["agent", "kind"], () =>
    stores
      .agents()
      .flatMap(({ agentId: agent, tasks }) =>
        (unlessDamaged(() => tasks.openKinds()) ?? [])
          .filter(({ sessionKey }) => host.holds(sessionKey))
          .map(({ kind }): Sample => [{ agent, kind }, 1]),
      ),
  );
  read(Gauge, "outbox_unsent", "Platform requests that wait to be sent.", ["agent"], () =>
    stores.agents().flatMap(({ agentId: agent, outbox }) => {
      const unsent = unlessDamaged(() => outbox.unsent().filter((send) => host.holds(scopeOfRow(agent, send))));
      return unsent ? [[{ agent }, unsent.length] satisfies Sample] : [];
    }),
  );
  read(
    Gauge,
    "model_failing",
    "1 for each model that is down, or that a message waits for.",
    ["model", "failure"],
    () => outages.list().map(({ model, failure }) => [{ model, failure }, 1]),
  );
  read(Gauge, "model_waiting", "Messages that wait for a failing model.", ["model"], () =>
    outages.list().map(({ model, waiting }) => [{ model }, waiting]),
  );
  read(Gauge, "storage_failing", "1 while a database cannot be written.", [], () => [
    [{}, Number(storageStatus(host.isFailing, stores.health.faults()).storageFailing)],
  ]);
  read(Gauge, "storage_fault", "1 for each file that is damaged, deleted or replaced.", ["file", "kind"], () =>
    stores.health.faults().map(({ file, kind }) => [{ file: relative(stores.stateDir, file), kind }, 1]),
  );

  const ofModels = (label: string, parts: (counts: Counts) => Record<string, number>) => (): Sample[] =>
    [...meter.sinceStart.values()].flatMap(({ agent, model, counts }) =>
      Object.entries(parts(counts)).map(([part, value]): Sample => [{ agent, model, [label]: part }, value]),
    );
  const outcomes = ofModels("outcome", ({ calls, failed }) => ({ answered: calls - failed, failed }));
  const kinds = ofModels("kind", ({ input, cacheRead, cacheWrite, output }) => ({
    input: Math.max(0, input - cacheRead - cacheWrite),
    cache_read: cacheRead,
    cache_write: cacheWrite,
    output,
  }));
  read(Counter, "model_calls_total", "Model calls that have ended.", ["agent", "model", "outcome"], outcomes);
  read(Counter, "model_tokens_total", "Their tokens. The kinds do not overlap.", ["agent", "model", "kind"], kinds);
  read(Counter, "model_cost_dollars_total", "Their cost, where the price is known.", ["agent", "model"], () =>
    [...meter.sinceStart.values()].map(({ agent, model, counts }) => [{ agent, model }, counts.cost]),
  );
  read(Gauge, "budget_used_ratio", "The share of each agent's and total budget that is used.", ["key", "agent"], () =>
    budgetsNow(setups.current, clock.now()).map(({ key, name = "", used, limit }) => [
      { key, agent: name },
      used / limit,
    ]),
  );

  const replyTimes = new Histogram({
    name: "chartroom_reply_seconds",
    help: "From a message's arrival until its reply was delivered.",
    buckets: [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300],
    registers: [registry],
  });
  feed.on("fate", ({ agentId, messageId, verdict, isFollowed }) => {
    if (isFollowed) return;
    const answered = verdict.fate === "answered" && unlessDamaged(() => stores.agent(agentId).messages.find(messageId));
    if (answered) replyTimes.observe((clock.now() - answered.receivedAt) / 1000);
  });
  return registry;
}
