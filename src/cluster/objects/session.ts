import {
  handlers,
  object,
  type ObjectContext,
  type ObjectSharedContext,
  type VirtualObjectDefinition,
} from "@restatedev/restate-sdk";
import { earliest } from "../../../machines/deadlines.ts";
import type { SessionSignal } from "../../../machines/session/events.ts";
import { nameOfRow } from "../../../storage/replica/copy.ts";
import type { RowChange } from "../../../storage/replica/tables.ts";
import {
  type Applied,
  type Changes,
  type ClusterJob,
  type Commit,
  type Head,
  HUB_KEY,
  MAX_LOGGED_BYTES,
  type ObjectNames,
  type Report,
  sizeOf,
} from "../protocol.ts";
import type { Rehearsed } from "../rehearsal.ts";
import { getPage, getSeries, send } from "./calls.ts";

/** A gateway that is further behind than this copies the session whole. */
const KEPT_COMMITS = 32;
const BLANK: Head = { version: 0, oldest: 1, lastId: 0, phase: "idle", deadlines: {}, alarms: [] };

export interface SessionObjectPorts {
  names: ObjectNames;
  rehearse: (scope: string, head: Head, jobs: readonly ClusterJob[]) => Promise<Rehearsed>;
  /** Restate has stored it. */
  committed: (commit: Commit) => void;
}

const headOf = async (ctx: ObjectSharedContext): Promise<Head> => (await ctx.get<Head>("head")) ?? BLANK;
const signalJob = (signal: SessionSignal): ClusterJob => ({ name: "signal", input: { signal } });

/** A slot that was just granted starts a claim, and so does a gateway that takes the run over. */
function runAfter({ run }: Head, { phase, work }: Rehearsed, version: number, isTakeover: boolean): Head["run"] {
  if (phase !== "holdsSlot") return undefined;
  if (run && !isTakeover) return { ...run, work: work ?? run.work };
  return { granted: run?.granted ?? version, claim: version, work };
}

function headAfter(head: Head, rehearsed: Rehearsed, { version, rows, run }: Commit, forgets: boolean): Head {
  const { phase, isSuspect, deadlines } = rehearsed;
  const lastId = rows.reduce((highest, { row }) => Math.max(highest, Number(row?.id ?? 0)), head.lastId);
  const oldest = Math.max(head.oldest, forgets ? version : version - KEPT_COMMITS + 1);
  return { ...head, version, oldest, lastId, phase, isSuspect, deadlines, run };
}

/** One object for each session key, one for each agent's other sends, and one for pairing and cursors. */
export function sessionObject({
  names,
  rehearse,
  committed,
}: SessionObjectPorts): VirtualObjectDefinition<string, unknown> {
  /** A delayed send is never cancelled. One that comes early finds nothing due, and sets the next. */
  function withAlarm(ctx: ObjectContext, head: Head, now: number): Head {
    const due = earliest(head.deadlines)?.due;
    if (due === undefined || head.alarms.some((alarm) => alarm <= due)) return head;
    send(ctx, [names.session, ctx.key, "ring"], { due }, Math.max(0, due - now));
    return { ...head, alarms: [...head.alarms, due] };
  }

  /** The rows are written last, so whoever has read one can also read the commit that made it. */
  function store(ctx: ObjectContext, before: Head, after: Head, commit: Commit): void {
    ctx.set(`commit/${commit.version}`, commit);
    ctx.set("head", after);
    for (const change of commit.rows) {
      if (change.row) ctx.set(nameOfRow(change), change);
      else ctx.clear(nameOfRow(change));
    }
    for (let version = before.oldest; version < after.oldest; version++) ctx.clear(`commit/${version}`);
  }

  async function transact(
    ctx: ObjectContext,
    head: Head,
    jobs: ClusterJob[],
    occasion?: "grant" | "takeover",
  ): Promise<Applied> {
    const scope = ctx.key;
    const isTakeover = occasion === "takeover";
    const rehearsed = await ctx.run("rehearse", () => rehearse(scope, head, jobs));
    const { outcomes, rows, phase, claim, isSuspect, slots, at } = rehearsed;
    for (const input of rehearsed.forOthers ?? [])
      send(ctx, [names.session, input.to, "apply"], { jobs: [{ name: "forgetHistory", input }] });
    if (rows.length === 0 && !isTakeover) return { outcomes, version: head.version };

    const version = head.version + 1;
    const commit: Commit = { scope, version, rows, run: runAfter(head, rehearsed, version, isTakeover) };
    // What retention deletes must not live on in earlier commits.
    const forgets = jobs.some(({ name }) => name === "prune");
    store(ctx, head, withAlarm(ctx, headAfter(head, rehearsed, commit, forgets), at), commit);
    const report: Report = {
      commit: sizeOf(commit) > MAX_LOGGED_BYTES ? { scope, version } : commit,
      // If the turn that was granted a slot is set aside, the next one has to ask for its own.
      change:
        phase !== head.phase || isSuspect !== head.isSuspect || occasion === "grant"
          ? { phase, claim, isSuspect, slots, at }
          : undefined,
    };
    send(ctx, [names.hub, HUB_KEY, "append"], report);
    if (commit.run?.granted === version) send(ctx, [names.run, scope, "work"], { granted: version });
    committed(commit);
    return { outcomes, version, commit };
  }

  const internal = { ingressPrivate: true };
  return object({
    name: names.session,
    handlers: {
      apply: async (ctx: ObjectContext, { jobs }: { jobs: ClusterJob[] }) => transact(ctx, await headOf(ctx), jobs),

      grant: handlers.object.exclusive(internal, async (ctx: ObjectContext) => {
        await transact(ctx, await headOf(ctx), [signalJob({ type: "slot.granted" })], "grant");
      }),

      ring: handlers.object.exclusive(internal, async (ctx: ObjectContext, { due }: { due: number }) => {
        const stored = await headOf(ctx);
        const head = { ...stored, alarms: stored.alarms.filter((alarm) => alarm !== due) };
        const timer = earliest(head.deadlines);
        const applied = timer && timer.due <= due ? await transact(ctx, head, [signalJob(timer)]) : undefined;
        if (!applied?.commit) ctx.set("head", withAlarm(ctx, head, await ctx.date.now()));
      }),

      /** The gateway that ran this run is gone. There is no commit if the run is over. */
      async takeOver(ctx: ObjectContext, { granted }: { granted: number }): Promise<Applied> {
        const head = await headOf(ctx);
        if (head.run?.granted !== granted) return { outcomes: [], version: head.version };
        return transact(ctx, head, [signalJob({ type: "resume", afterDeath: true })], "takeover");
      },

      changes: handlers.object.shared(
        async (ctx: ObjectSharedContext, { after }: { after: number }): Promise<Changes> => {
          const { version, oldest } = await headOf(ctx);
          if (after + 1 < oldest) return { version };
          return { version, commits: await getSeries<Commit>(ctx, "commit", after, version, getPage) };
        },
      ),

      list: handlers.object.shared(async (ctx: ObjectSharedContext) => {
        const { version } = await headOf(ctx);
        return { version, names: (await ctx.stateKeys()).filter((name) => name.startsWith("[")) };
      }),

      rows: handlers.object.shared(async (ctx: ObjectSharedContext, wanted: { names: string[] }) =>
        getPage<RowChange>(ctx, wanted.names),
      ),
    },
  });
}
