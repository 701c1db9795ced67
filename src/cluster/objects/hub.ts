import { InvocationIdParser, object, type ObjectContext } from "@restatedev/restate-sdk";
import { DEFAULT_PARTITIONS, FORMAT, type Identity, type Offer, type Welcome } from "../protocol.ts";
import type { Restate } from "../restate.ts";
import { assign, type Roster, shareOf } from "../roster.ts";
import { MAX_GATEWAYS } from "../row-ids.ts";
import type { Definition } from "./calls.ts";

const rosterOf = async (ctx: ObjectContext): Promise<Roster> =>
  (await ctx.get("roster")) ?? { members: [], epoch: 0, number: 0, slots: 1 };

/** Edits the roster, gives out what is free, and tells each gateway whose share is new. */
async function change(ctx: ObjectContext, edit: (roster: Roster) => void): Promise<void> {
  const { partitions = 0 } = (await ctx.get<Identity>("identity")) ?? {};
  const roster = await rosterOf(ctx);
  const told = new Set(roster.members.map((member) => JSON.stringify(shareOf(roster, member, partitions))));
  edit(roster);
  assign(roster, partitions);
  ctx.set("roster", roster);
  for (const member of roster.members) {
    const share = shareOf(roster, member, partitions);
    if (!told.has(JSON.stringify(share)))
      ctx.invocation(InvocationIdParser.fromString(member.id)).signal("share").resolve(share);
  }
}

/** Shares the partitions among the gateways. It is called when one comes or goes, and never for a turn. */
export function hubObject(restate: Restate): Definition {
  const handlers = {
    /** Every version calls this, and refuses a format that is not its own. */
    async join(ctx: ObjectContext, { partitions = DEFAULT_PARTITIONS }: Partial<Identity>): Promise<Welcome> {
      const first = { clusterId: ctx.rand.uuidv4(), format: FORMAT, partitions };
      const identity = (await ctx.get<Identity>("identity")) ?? first;
      ctx.set("identity", identity);
      const { epoch, members } = await rosterOf(ctx);
      return { ...identity, epoch, gateways: members.length };
    },

    /** For a command that fills the cluster. It drops what an older format kept here, and returns a new epoch. */
    async refound(ctx: ObjectContext, identity: Identity): Promise<number> {
      const roster = await rosterOf(ctx);
      ctx.clearAll();
      ctx.set("identity", identity);
      ctx.set("roster", { ...roster, epoch: ++roster.epoch });
      return roster.epoch;
    },

    enter: (ctx: ObjectContext, member: Offer & { id: string }) =>
      change(ctx, (roster) => {
        do roster.number = (roster.number + 1) % MAX_GATEWAYS;
        while (roster.members.some(({ number }) => number === roster.number));
        roster.members.push({ ...member, number: roster.number, epochs: {} });
        roster.slots = member.slots;
      }),

    /** A gateway has a new config, or has handed over the partition that it was given in an epoch. */
    report: (ctx: ObjectContext, { id, offer, ended }: { id: string; offer?: Offer; ended?: number }) =>
      change(ctx, (roster) => {
        for (const member of roster.members.filter((known) => known.id === id)) {
          const kept = Object.entries(member.epochs).filter(([, epoch]) => epoch !== ended);
          Object.assign(member, offer, { epochs: Object.fromEntries(kept) });
          roster.slots = offer?.slots ?? roster.slots;
        }
      }),

    leave: (ctx: ObjectContext, { id }: { id: string }) =>
      change(ctx, (roster) => void (roster.members = roster.members.filter((member) => member.id !== id))),
  };
  return object({ name: restate.nameOf("Hub"), handlers });
}
