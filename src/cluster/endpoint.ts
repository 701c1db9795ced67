import { once } from "node:events";
import { createServer, type ServerHttp2Session } from "node:http2";
import { createEndpointHandler, type VirtualObjectDefinition } from "@restatedev/restate-sdk";
import type { Clock } from "../clock.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Log } from "../log.ts";
import type { ClusterSettings } from "./restate.ts";

/** A gateway that is cut off gives up its duties within two of these, before Restate gives them to another. */
const PING_MS = 4000;
export const WARN_AGAIN_MS = 60_000;

const OBJECT_OPTIONS = {
  // A turn reads a few keys of its session, however many rows that has.
  enableLazyState: true,
  // A journal holds what people wrote.
  journalRetention: 0,
  idempotencyRetention: { hours: 1 },
  // By default Restate pauses an invocation after 70 attempts, and with it the session.
  retryPolicy: { initialInterval: 100, maxInterval: 1000, maxAttempts: 2 ** 31 - 1 },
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

export interface Endpoint {
  /** Has Restate make its next calls on new connections. It would otherwise retry on this gateway for ever. */
  shed(): void;
  close(): void;
}

/** The port on which Restate calls this gateway. A request that Restate's key has not signed is refused. */
export async function serveEndpoint(
  { host, port, identityKeys }: ClusterSettings,
  services: VirtualObjectDefinition<string, unknown>[],
  { clock, log }: { clock: Clock; log: Log },
): Promise<Endpoint> {
  provideWithResolvers();
  const server = createServer(
    { maxSessionMemory: 1024 },
    createEndpointHandler({
      services,
      identityKeys,
      defaultServiceOptions: OBJECT_OPTIONS,
      logger({ level, replaying }, ...parts: unknown[]) {
        const isProblem = !replaying && ["warn", "error"].includes(level);
        if (isProblem) log.debug(`Restate: ${parts.map(messageOf).join(" ")}`);
      },
    }),
  );
  const sessions = new Set<ServerHttp2Session>();
  server.on("session", (session) => {
    sessions.add(session.once("close", () => sessions.delete(session)));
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
  const shed = new WeakSet<ServerHttp2Session>();
  return {
    shed() {
      for (const session of sessions) {
        if (!session.destroyed && !shed.has(session)) session.goaway();
        shed.add(session);
      }
    },
    close() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}

/** Restate's SDK calls `Promise.withResolvers`, which came with Node 22. It uses nothing else that Node 20 lacks. */
function provideWithResolvers(): void {
  if ("withResolvers" in Promise) return;
  const value = (): object => {
    const resolvers = {};
    const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
    return { promise, ...resolvers };
  };
  Object.defineProperty(Promise, "withResolvers", { value, writable: true, configurable: true });
}
