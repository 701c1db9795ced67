import { once } from "node:events";
import { createServer } from "node:http";
import { tryLockState } from "../../storage/lock.ts";
import { ClusterHost } from "../cluster/host.ts";
import type { Welcome } from "../cluster/protocol.ts";
import { Restate } from "../cluster/restate.ts";
import { sleep, systemClock as clock } from "../clock.ts";
import { listenerSettings } from "../config/listener.ts";
import { messageOf, UserError } from "../errors.ts";
import { Gateway, type GatewayOptions, StateInUseError } from "../gateway.ts";
import { afterMigration } from "./format.ts";

// A command that works on a cluster serves Restate's calls itself, since no gateway may be running. It holds nothing.

export type VisitOptions = GatewayOptions & Required<Pick<GatewayOptions, "log">>;

const LEAVING_MS = 5000;

/** The balancer passes Restate's calls on only to a machine whose `/healthz` answers. */
async function withHealth<T>(options: VisitOptions, work: () => Promise<T>): Promise<T> {
  const { host, port } = listenerSettings(options);
  const server = createServer(({ url }, response) => response.writeHead(url === "/healthz" ? 200 : 503).end());
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UserError(`Cannot answer health checks on ${host} port ${port} (gateway.port): ${messageOf(error)}.`);
  });
  return work().finally(() => server.close().closeAllConnections());
}

/** Has the state directory to itself, and opens none of its databases. `work` opens the endpoint. */
export async function withRestate<T>(options: VisitOptions, work: (restate: Restate) => Promise<T>): Promise<T> {
  const done = new AbortController();
  const restate = new Restate(options.config, { clock, log: options.log, signal: done.signal });
  const lock = tryLockState(options.stateDir);
  if (!lock) throw new StateInUseError(options.stateDir);
  try {
    return await withHealth(options, () => work(restate));
  } finally {
    done.abort();
    lock.release();
  }
}

/** Opens the state directory as a copy of the cluster. It gives up if Restate is down. */
export async function withCopy<T>(options: VisitOptions, work: (host: ClusterHost) => Promise<T>): Promise<T> {
  const gateway = new Gateway({ ...options, host: (ports) => new ClusterHost(ports, afterMigration) });
  const host = gateway.host as ClusterHost;
  try {
    gateway.stores.openAll([]);
    return await withHealth(options, () => host.restate.unlessDown(host.meet()).then(() => work(host)));
  } finally {
    await gateway.close();
  }
}

/** Call it after `join`. Restate needs a moment, and an endpoint, to find that a gateway which was killed is gone. */
export async function haveGatewaysStopped(restate: Restate): Promise<boolean> {
  for (const until = clock.now() + LEAVING_MS; clock.now() < until; await sleep(clock, 200, restate.ports.signal))
    if ((await restate.hub<Welcome>("join", {})).gateways === 0) return true;
  return false;
}
