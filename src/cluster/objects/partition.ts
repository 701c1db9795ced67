import { handlers, object, type ObjectContext, type ObjectSharedContext, TimeoutError } from "@restatedev/restate-sdk";
import { type Commit, type JobOutcome, type Letter, letterName, type Named, type PartitionHead } from "../protocol.ts";
import type { Restate } from "../restate.ts";
import { type Definition, getFirst, INTERNAL, send } from "./calls.ts";

const LETTERS_AT_ONCE = 64;
/** Restate keeps a note of each repeat of a call until it ends, so none may wait for ever. */
const LONGEST_WAIT_MS = 50_000;
const REMEMBERED = { idempotencyRetention: { minutes: 10 } };
const BLANK = { epoch: 0, version: 0, lastId: 0, busy: [], taken: 0, unanswered: [], isClosed: true };

/** The newest letter's number, and the awakeables of those who wait for the next. A former holder may be among them. */
type Inbox = { last: number; takers: string[] };
/** `lastSeen` is the last letter that an earlier holder may have acted on. */
export type Opened = { head: PartitionHead; lastSeen: number } | null;

const headOf = async (ctx: ObjectSharedContext): Promise<PartitionHead> => (await ctx.get("head")) ?? BLANK;
const inboxOf = async (ctx: ObjectSharedContext): Promise<Inbox> => (await ctx.get("inbox")) ?? { last: 0, takers: [] };

function store(ctx: ObjectContext, values: Named[]): void {
  for (const [name, value] of values) {
    if (value === null) ctx.clear(name);
    else ctx.set(name, value);
  }
}

/** Stores some scopes, and the letters to the gateway that holds them. Any gateway can run these handlers. */
export function partitionObject(restate: Restate): Definition {
  const name = restate.nameOf("Partition");
  return object({
    name,
    handlers: {
      /** From now on, no earlier holder can commit. Returns nothing if a later one has opened it. */
      async open(ctx: ObjectContext, { epoch }: { epoch: number }): Promise<Opened> {
        const old = await headOf(ctx);
        if (old.epoch > epoch) return null;
        const head = old.epoch === epoch ? old : { ...old, epoch, isClosed: false, afterDeath: !old.isClosed };
        ctx.set("head", head);
        // They were sent ahead of a commit that never came.
        for (let at = 0; old.epoch < epoch && (await ctx.get(`staged/${at}`)); at++) ctx.clear(`staged/${at}`);
        return { head, lastSeen: head.afterDeath ? (await inboxOf(ctx)).last : head.taken };
      },

      async stage(ctx: ObjectContext, part: { head: PartitionHead; index: number; values: Named[] }) {
        const { epoch, version } = await headOf(ctx);
        if (epoch === part.head.epoch && version < part.head.version) ctx.set(`staged/${part.index}`, part.values);
        return null;
      },

      /** Returns false if the partition has another holder. A repeat changes nothing. */
      async commit(ctx: ObjectContext, { head, staged, values, answers }: Commit) {
        const { epoch, version } = await headOf(ctx);
        if (epoch !== head.epoch || version >= head.version) return epoch === head.epoch;
        for (let index = 0; index < staged; index++) {
          store(ctx, (await ctx.get<Named[]>(`staged/${index}`)) ?? []);
          ctx.clear(`staged/${index}`);
        }
        store(ctx, [...values, ["head", head]]);
        for (const { number, replyTo, outcomes } of answers) {
          ctx.clear(letterName(number));
          ctx.resolveAwakeable(replyTo, outcomes);
        }
        return true;
      },

      read: handlers.object.shared((ctx: ObjectSharedContext, { names }: { names: string[] }) => getFirst(ctx, names)),

      /** Answers once a commit has stored what the jobs did, whichever gateway holds the partition by then. */
      ask: handlers.object.shared(
        REMEMBERED,
        async (ctx: ObjectSharedContext, letter: Pick<Letter, "jobs" | "until">) => {
          const { id: replyTo, promise } = ctx.awakeable<JobOutcome[]>();
          send(ctx, name, ctx.key, "put", { ...letter, replyTo });
          return promise;
        },
      ),

      put: handlers.object.exclusive(INTERNAL, async (ctx: ObjectContext, letter: Omit<Letter, "number">) => {
        const { last, takers } = await inboxOf(ctx);
        const number = last + 1;
        ctx.set(letterName(number), { ...letter, number });
        ctx.set("inbox", { last: number, takers: [] });
        for (const taker of takers) ctx.resolveAwakeable(taker, number);
      }),

      /** The letters after a number. It waits a while for the first. */
      take: handlers.object.shared(async (ctx: ObjectSharedContext, { after }: { after: number }) => {
        const { id: taker, promise } = ctx.awakeable<number>();
        send(ctx, name, ctx.key, "wait", { after, taker });
        const last = await promise.orTimeout(LONGEST_WAIT_MS).catch((error: unknown) => {
          if (error instanceof TimeoutError) return after;
          throw error;
        });
        const numbers = Array.from({ length: Math.min(last - after, LETTERS_AT_ONCE) }, (_, at) => after + at + 1);
        return getFirst<Letter>(ctx, numbers.map(letterName));
      }),

      wait: handlers.object.exclusive(INTERNAL, async (ctx: ObjectContext, wish: { after: number; taker: string }) => {
        const { last, takers } = await inboxOf(ctx);
        if (last > wish.after) ctx.resolveAwakeable(wish.taker, last);
        else ctx.set("inbox", { last, takers: [...takers.slice(-3), wish.taker] });
      }),
    },
  });
}
