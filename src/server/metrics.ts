import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Gateway } from "../gateway.ts";

type Sample = [labels: Record<string, string>, value: number];

/** The gateway's figures for Prometheus. Apart from reply times, each is read when it is scraped. */
export function createMetrics({ live, stores, host, feed, clock }: Gateway): Registry {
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
  read(Gauge, "sessions", "Sessions in each state but idle.", ["agent", "state"], () =>
    stores
      .agents()
      .flatMap((store) =>
        store.sessions.countBusy().map(({ state, count }): Sample => [{ agent: store.agentId, state }, count]),
      ),
  );
  read(Gauge, "outbox_unsent", "Platform requests that wait to be sent.", ["agent"], () =>
    stores.agents().map((store) => [{ agent: store.agentId }, store.outbox.unsentCount()]),
  );
  read(Gauge, "storage_failing", "1 while a database cannot be written.", [], () => [[{}, Number(host.isFailing)]]);

  const replyTimes = new Histogram({
    name: "chartroom_reply_seconds",
    help: "From a message's arrival until its reply was delivered.",
    buckets: [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300],
    registers: [registry],
  });
  feed.on("fate", ({ agentId, messageId, verdict }) => {
    const answered = verdict.fate === "answered" && stores.agent(agentId).messages.find(messageId);
    if (answered) replyTimes.observe((clock.now() - answered.receivedAt) / 1000);
  });
  return registry;
}
