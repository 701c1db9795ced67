import { existsSync } from "node:fs";
import { importFolder, membershipFile, readMembership } from "../../storage/replica/membership.ts";
import type { Services } from "../agent/services.ts";
import { atMost } from "../clock.ts";
import { UserError } from "../errors.ts";
import { Courier } from "../outbound/courier.ts";
import { slotsFor } from "../rules/queue.ts";
import { perform } from "../transactions.ts";
import { type Host, RUN_GRACE_MS, SEND_GRACE_MS, type Stages } from "./host.ts";
import { LocalSessions } from "./local-sessions.ts";
import type { InputOf, Job, ResultOf, TransactionName, Writer } from "./writer.ts";

class LocalWriter implements Writer {
  constructor(private readonly services: Services) {}

  get isFailing(): boolean {
    return this.services.stores.isFailing;
  }

  request<Name extends TransactionName>(scope: string, name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
    const { services } = this;
    return services.stores
      .ofScope(scope)
      .request((tx) => perform(services, tx, scope, { name, input } as Job) as ResultOf<Name>);
  }

  submit<Name extends TransactionName>(
    scope: string,
    name: Name,
    input: InputOf<Name>,
    committed?: (result: ResultOf<Name>) => void,
  ): void {
    const { services } = this;
    services.stores.ofScope(scope).submit((tx) => {
      const result = perform(services, tx, scope, { name, input } as Job) as ResultOf<Name>;
      if (committed) tx.afterCommit(() => committed(result));
    });
  }
}

/** The default host: actors in this process, and SQLite files that only this process writes. */
export function localHost({ services, runs, relay }: Stages): Host {
  const { stateDir, stores, connections, clock } = services;
  if (readMembership(stateDir)) {
    throw new UserError(
      `${stateDir} holds a copy of a cluster's data, but the config has no cluster. To go on from that copy alone, ` +
        `stop the cluster's other gateways and delete ${membershipFile(stateDir)}.`,
    );
  }
  if (existsSync(importFolder(stateDir))) {
    throw new UserError(
      `An import into a cluster is not finished. Run \`chartroom cluster import\` again, or to call it off, move ` +
        `the databases in ${importFolder(stateDir)} back up into ${stateDir} and delete that folder.`,
    );
  }
  const sessions = new LocalSessions(services, runs);
  const courier = new Courier(services);
  return {
    writer: new LocalWriter(services),
    sessions,
    courier,
    async start() {
      const agents = stores.agents().map(({ store }) => store);
      await courier.recover(agents);
      await sessions.recover(agents);
      relay.recover(agents);
    },
    connect(accounts, env) {
      sessions.resize(slotsFor(services.config()));
      connections.update(accounts, env);
    },
    async drain() {
      await sessions.drain(RUN_GRACE_MS);
      await atMost(clock, SEND_GRACE_MS, () => courier.drain());
    },
    close() {
      // What is queued is committed first, which still takes the sessions.
      stores.close();
      sessions.close();
      courier.close();
    },
  };
}
