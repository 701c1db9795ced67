import { object, type ObjectContext, RestatePromise } from "@restatedev/restate-sdk";
import type { Offer, Share } from "../protocol.ts";
import type { Restate } from "../restate.ts";
import { type Definition, send } from "./calls.ts";

/** A gateway's end of the invocation that it has asked for. */
export interface Stay {
  arrived(id: string, lost: AbortSignal): Offer;
  shared(share: Share): void;
  over: Promise<void>;
}

/**
 * A gateway belongs to the cluster for as long as one invocation lasts on it. When its stream breaks, Restate retries
 * the invocation on any gateway, which tells the hub. `shed` has Restate make its next calls on new connections.
 */
export function gatewayObject(restate: Restate, stays: Map<string, Stay>, shed: () => void): Definition {
  async function attend(ctx: ObjectContext, { until }: { until: number }): Promise<void> {
    const { id, attemptCompletedSignal } = ctx.request();
    // Only one attempt gets it.
    const stay = stays.get(ctx.key);
    stays.delete(ctx.key);
    const offer = await ctx.run("arrive", () => {
      if (stay || restate.ports.clock.now() > until) return stay?.arrived(id, attemptCompletedSignal) ?? null;
      // A balancer cannot be told where to go, so it is tried again until it reaches the gateway that asked for it.
      shed();
      throw new Error("It is another gateway's");
    });
    if (!offer) return;
    send(ctx, restate.nameOf("Hub"), "hub", "enter", { ...offer, id });
    const over = ctx.run("attend", async () => (await stay?.over) ?? null);
    for (let share; (share = await RestatePromise.race([over, ctx.signal<Share>("share")]));) stay?.shared(share);
    send(ctx, restate.nameOf("Hub"), "hub", "leave", { id });
  }
  // Restate would otherwise take a quiet invocation for a stuck one. A dead gateway is found by keep-alive pings.
  const options = { inactivityTimeout: { days: 3650 } };
  return object({ name: restate.nameOf("Gateway"), options, handlers: { attend } });
}
