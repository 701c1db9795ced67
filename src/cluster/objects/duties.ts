import { randomUUID } from "node:crypto";
import { object, type ObjectContext, type VirtualObjectDefinition } from "@restatedev/restate-sdk";

// A duty is an invocation that lasts. The object's lock lets one gateway at a time have it, and when that gateway's
// stream breaks, Restate gives it to another. That is all the failover there is.

/** Restate would otherwise take a quiet invocation for a stuck one. A dead gateway is found by keep-alive pings. */
const LASTING = { inactivityTimeout: { days: 3650 } };

export interface DutyPorts {
  /** Throws while this gateway is stopping, so that Restate tries another. */
  checkWilling(): void;
}

/** Does a run's model and tool steps. It is not the session's object, so the session takes events meanwhile. */
export function runObject(
  name: string,
  ports: DutyPorts & { work(key: string, granted: number, isTakeover: boolean, signal: AbortSignal): Promise<void> },
): VirtualObjectDefinition<string, unknown> {
  return object({
    name,
    options: { ...LASTING, ingressPrivate: true },
    handlers: {
      async work(ctx: ObjectContext, { granted }: { granted: number }) {
        ports.checkWilling();
        // A retry is given the first attempt's value, which is how it knows that it is one.
        const attempt = randomUUID();
        const isTakeover = (await ctx.run("begin", () => attempt)) !== attempt;
        await ctx.run("work", () => ports.work(ctx.key, granted, isTakeover, ctx.request().attemptCompletedSignal));
      },
    },
  });
}

/** Reads from a channel account and sends its outbox. */
export function readerObject(
  name: string,
  ports: DutyPorts & { hold(account: string, signal: AbortSignal): Promise<void> },
): VirtualObjectDefinition<string, unknown> {
  return object({
    name,
    // Once it has ended, asking for it again must start it again. Restate clears what it retains only once an hour.
    options: { ...LASTING, idempotencyRetention: 0 },
    handlers: {
      async hold(ctx: ObjectContext) {
        ports.checkWilling();
        await ctx.run("hold", () => ports.hold(ctx.key, ctx.request().attemptCompletedSignal));
      },
    },
  });
}
