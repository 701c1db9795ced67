import { initialTransition, type SnapshotFrom } from "xstate";
import { routerMachine } from "../../machines/router.ts";
import type { SessionEffect, WorkEffect } from "../../machines/session/events.ts";
import { sessionMachine, type SessionSnapshot } from "../../machines/session/machine.ts";
import { type SessionActor, SessionHost } from "../host/session-host.ts";
import type { AgentTransaction } from "../host/stores.ts";
import { pureStep } from "./pure-step.ts";

const isWork = (effect: SessionEffect): effect is WorkEffect => "step" in effect;

/** Runs sessions through the pure `transition`. Nothing is kept: the next event may come to another gateway. */
export class ClusterSessions extends SessionHost {
  /** The hub's, as last seen. */
  router: SnapshotFrom<typeof routerMachine> = initialTransition(routerMachine, { slots: 0 })[0];
  /** The work that the open transaction has asked for last. */
  work: WorkEffect | undefined;

  protected override awakeActor(): undefined {
    return undefined;
  }

  protected override start(tx: AgentTransaction, _key: string, snapshot: SessionSnapshot): SessionActor {
    const actor: SessionActor = {
      snapshot,
      send: (event) => {
        const [[after, effects], earlier] = [pureStep(sessionMachine, actor.snapshot, event), this.work];
        Object.assign(actor, { snapshot: after });
        this.work = effects.findLast(isWork) ?? earlier;
        tx.onRollback(() => (this.work = earlier));
        return effects;
      },
    };
    return actor;
  }

  protected override restarts(key: string, crashes: number): boolean {
    const [, decisions] = pureStep(routerMachine, this.router, { type: "session.crashed", key, crashes, at: 0 });
    return decisions.some(({ type }) => type === "restart");
  }

  /** The virtual object sets the timers and tells the router, from the snapshot that the whole transaction leaves. */
  protected override changed(): void {}
}
