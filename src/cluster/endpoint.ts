import { once } from "node:events";
import { createServer, type ServerHttp2Session } from "node:http2";
import { createEndpointHandler } from "@restatedev/restate-sdk";
import { aborted, type Clock, withResolvers } from "../clock.ts";
import { messageOf, UserError } from "../errors.ts";
import { gatewayObject, type Stay } from "./objects/gateway.ts";
import { hubObject } from "./objects/hub.ts";
import { partitionObject } from "./objects/partition.ts";
import type { Restate } from "./restate.ts";

/** A gateway that is cut off gives up its partitions within two of these, before Restate gives them to another. */
const PING_MS = 4000;
const WARN_AGAIN_MS = 60_000;

const OBJECT_OPTIONS = {
  // An invocation reads a few keys, however many sessions its partition has.
  enableLazyState: true,
  // A journal holds what people wrote.
  journalRetention: 0,
  idempotencyRetention: 0,
  // By default Restate pauses an invocation after 70 attempts, and with it the partition.
  retryPolicy: { initialInterval: 25, maxInterval: 250, maxAttempts: 2 ** 31 - 1 },
};

/** Ends a connection whose peer has gone silent, and with it every invocation on it. */
function watchPeer(session: ServerHttp2Session, clock: Clock): void {
  let hasAnswered = true;
  const check = (): void => {
    if (!hasAnswered || session.destroyed) return session.destroy();
    hasAnswered = false;
    session.ping(() => (hasAnswered = true));
    cancel = clock.at(clock.now() + PING_MS, check);
  };
  let cancel = clock.at(clock.now() + PING_MS, check);
  session.once("close", () => cancel());
}

/** The port on which Restate calls this gateway. A request that Restate's key has not signed is refused. */
export async function serveEndpoint(restate: Restate, stays = new Map<string, Stay>()): Promise<void> {
  const { host, port, identityKeys, clock, log, signal } = { ...restate.settings, ...restate.ports };
  // Restate's SDK calls this, which came with Node 22. It uses nothing else that Node 20 lacks.
  if (!("withResolvers" in Promise)) Object.assign(Promise, { withResolvers });
  const sessions = new Set<ServerHttp2Session>();
  const unshed = new Set<ServerHttp2Session>();
  const shed = (): void => {
    for (const session of unshed) if (unshed.delete(session) && !session.destroyed) session.goaway();
  };
  const server = createServer(
    { maxSessionMemory: 1024 },
    createEndpointHandler({
      services: [partitionObject(restate), hubObject(restate), gatewayObject(restate, stays, shed)],
      identityKeys,
      defaultServiceOptions: OBJECT_OPTIONS,
      logger({ level, replaying }, ...parts: unknown[]) {
        const isProblem = !replaying && ["warn", "error"].includes(level);
        if (isProblem) log.debug(`Restate: ${parts.map(messageOf).join(" ")}`);
      },
    }),
  );
  server.on("session", (session) => {
    for (const set of [sessions, unshed]) set.add(session.once("close", () => set.delete(session)));
    watchPeer(session, clock);
  });
  let warnedAt = 0;
  server.on("request", (_, response) =>
    response.once("finish", () => {
      if (response.statusCode !== 401 || clock.now() < warnedAt + WARN_AGAIN_MS) return;
      warnedAt = clock.now();
      log.warn("refused a call that none of cluster.identityKeys has signed. Restate logs its key when it starts.");
    }),
  );
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UserError(`Cannot listen for Restate on ${host} port ${port} (cluster.port): ${messageOf(error)}.`);
  });
  void aborted(signal).then(() => {
    server.close();
    for (const session of sessions) session.destroy();
  });
}
