import { withDeadline } from "../deadlines.ts";
import type { Verdict } from "../fate.ts";
import { type Run, runOf, type SessionContext, withRun } from "./context.ts";
import { type Guards, session } from "./setup.ts";

// Nothing tells a kill by an operator from one for lack of memory, or says which of several runs caused it. So a run
// whose step has met a few deaths goes on apart from other such runs, and is given up only if they go on there too.

const SUSPECT_AT = 3;
const MAX_DEATHS = 7;
/** Others are served in this time, and a kill that falls into it is not held against the run. */
const PAUSE_MS = 2000;

const SET_ASIDE: Verdict = {
  fate: "set_aside",
  reason: `the gateway's process died ${MAX_DEATHS} times during the same step of its run`,
};

const deathsOf = (run: Run | null): number => run?.deaths?.count ?? 0;

/** The router lets one such run work at a time. */
export const isSuspect = ({ run }: SessionContext): boolean => deathsOf(run) >= SUSPECT_AT;

export const deathGuards = {
  keepsKilling: ({ context }) => deathsOf(context.run) + 1 >= MAX_DEATHS,
  mayBeKilling: ({ context }) => deathsOf(context.run) + 1 >= SUSPECT_AT && deathsOf(context.run) + 1 < MAX_DEATHS,
} satisfies Guards;

export const deathActions = {
  countDeath: session.assign(({ context }) => {
    const run = runOf(context);
    return withRun(context, { deaths: { count: deathsOf(run) + 1, inTools: run.runningCalls.length > 0 } });
  }),

  pauseSuspect: session.assign(({ context, event }) => ({
    deadlines: withDeadline(context.deadlines, "retry", event.at + PAUSE_MS),
  })),

  /** A tool that is not repeated may be called anew, so a model's reply says nothing for it. */
  forgetDeaths: session.assign(({ context, event }) => {
    const deaths = context.run?.deaths;
    const hasSurvived = deaths && "step" in event && deaths.inTools === (event.type === "tool.finished");
    return hasSurvived ? withRun(context, { deaths: undefined }) : {};
  }),

  putCallsBack: session.assign(({ context }) => {
    const { runningCalls, pendingCalls } = runOf(context);
    return withRun(context, { runningCalls: [], pendingCalls: [...runningCalls, ...pendingCalls] });
  }),
  resumeContinuing: session.assign(({ context }) => withRun(context, { resumesWith: "continuing" })),

  noteSetAside: session.emit(({ context }) => ({
    type: "decide",
    messages: [runOf(context).lead.id],
    verdict: SET_ASIDE,
  })),
  postSetAsideNotice: session.emit(({ context }) => ({
    type: "postNotice",
    lead: runOf(context).lead,
    notice: "set_aside",
  })),
};
