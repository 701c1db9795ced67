import {
  handlers,
  object,
  type ObjectContext,
  type ObjectSharedContext,
  TimeoutError,
  type VirtualObjectDefinition,
} from "@restatedev/restate-sdk";
import { initialTransition, transition } from "xstate";
import { routerMachine } from "../../../machines/router.ts";
import { Driver } from "../../actors/driver.ts";
import {
  firstPage,
  FORMAT,
  HUB_KEY,
  type LoggedCommit,
  type LogPage,
  type ObjectNames,
  type Report,
  type RouterData,
  type Welcome,
} from "../protocol.ts";
import { MAX_GATEWAYS } from "../row-ids.ts";
import { getSeries, send } from "./calls.ts";

/** A gateway that is further behind than this asks each session what it has missed. */
const KEPT_IN_LOG = 10_000;
const PER_PAGE = 200;
/** Shorter than a gateway waits for any answer. */
const LONGEST_WAIT_MS = 5000;

interface Head {
  /** How many commits the log has had. */
  end: number;
  scopes: number;
  router: RouterData;
  /** For each gateway that waits for news, the awakeable that wakes it. */
  waiters: Record<number, string>;
}

const dataOf = ({ value, context }: RouterData): RouterData => ({ value, context });

const [starting] = initialTransition(routerMachine, { slots: 1 });
const [serving] = transition(routerMachine, starting, { type: "recovered", at: 0 });
const BLANK: Head = { end: 0, scopes: 0, router: dataOf(serving), waiters: {} };

const headOf = async (ctx: ObjectSharedContext): Promise<Head> => (await ctx.get<Head>("head")) ?? BLANK;

/** The cluster's one router, and the log from which each gateway learns of the others' commits. */
export function hubObject(names: ObjectNames): VirtualObjectDefinition<string, unknown> {
  function route(ctx: ObjectContext, router: RouterData, { commit, change }: Report): RouterData {
    if (!change) return router;
    const { claim, isSuspect, slots, at } = change;
    // No actor stays in memory, so the router has no idle ones to keep track of.
    const phase = change.phase === "idle" ? "busy" : change.phase;
    const actor = new Driver(routerMachine, { snapshot: routerMachine.resolveState(router) });
    for (const signal of [
      { type: "resized", slots },
      { type: "session.changed", key: commit.scope, phase, claim, isSuspect },
    ] as const) {
      for (const effect of actor.send({ ...signal, at }))
        if (effect.type === "grant") send(ctx, [names.session, effect.key, "grant"], {});
    }
    return dataOf(actor.snapshot);
  }

  async function newsAfter(ctx: ObjectSharedContext, head: Head, waiter: number): Promise<Head> {
    const { id, promise } = ctx.awakeable<Head>();
    send(ctx, [names.hub, HUB_KEY, "watch"], { after: head.end, waiter, id });
    try {
      return await promise.orTimeout(LONGEST_WAIT_MS);
    } catch (error) {
      if (error instanceof TimeoutError) return head;
      throw error;
    }
  }

  const internal = { ingressPrivate: true };
  return object({
    name: names.hub,
    handlers: {
      async join(ctx: ObjectContext): Promise<Welcome> {
        const first = { clusterId: ctx.rand.uuidv4(), format: FORMAT, joined: 0 };
        const { joined, ...identity } = (await ctx.get<typeof first>("identity")) ?? first;
        ctx.set("identity", { ...identity, joined: joined + 1 });
        return { ...identity, gateway: joined % MAX_GATEWAYS, logEnd: (await headOf(ctx)).end };
      },

      append: handlers.object.exclusive(internal, async (ctx: ObjectContext, report: Report) => {
        const before = await headOf(ctx);
        const isNew = report.commit.version === 1;
        const end = before.end + 1;
        const scopes = before.scopes + Number(isNew);
        const head: Head = { end, scopes, router: route(ctx, before.router, report), waiters: {} };
        if (isNew) ctx.set(`scope/${scopes}`, report.commit.scope);
        ctx.set(`commit/${end}`, report.commit);
        ctx.set("head", head);
        if (end > KEPT_IN_LOG) ctx.clear(`commit/${end - KEPT_IN_LOG}`);
        for (const id of Object.values(before.waiters)) ctx.resolveAwakeable(id, head);
      }),

      watch: handlers.object.exclusive(
        internal,
        async (ctx: ObjectContext, { after, waiter, id }: { after: number; waiter: number; id: string }) => {
          const head = await headOf(ctx);
          if (head.end > after) ctx.resolveAwakeable(id, head);
          else ctx.set("head", { ...head, waiters: { ...head.waiters, [waiter]: id } });
        },
      ),

      read: handlers.object.shared(
        async (ctx: ObjectSharedContext, { after, waiter }: { after: number; waiter?: number }): Promise<LogPage> => {
          const known = await headOf(ctx);
          const { end, router } =
            known.end > after || waiter === undefined ? known : await newsAfter(ctx, known, waiter);
          const commits = await getSeries<LoggedCommit>(ctx, "commit", after, Math.min(end, after + PER_PAGE));
          return { end, router, commits: commits && firstPage(commits) };
        },
      ),

      scopes: handlers.object.shared(async (ctx: ObjectSharedContext, { after }: { after: number }) => {
        const { scopes: total } = await headOf(ctx);
        return { total, scopes: await getSeries<string>(ctx, "scope", after, Math.min(total, after + PER_PAGE)) };
      }),
    },
  });
}
