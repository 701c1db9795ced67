import { addressOf } from "../../machines/message.ts";
import { pendingIds } from "../../storage/agent/salvage.ts";
import { ignoreDamage, unlessDamaged } from "../../storage/damage.ts";
import { isAwaited } from "../agent/tell.ts";
import { DAMAGED, isOutage } from "../decisions/decision.ts";
import { setFate } from "../decisions/fates.ts";
import { ownerOfScope } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import { setAside } from "../decisions/session.ts";
import { type DamageNoticePorts, DamageNotices } from "../inbound/damage-notices.ts";

export interface DamagedSessionPorts extends DamageNoticePorts {
  /** Ends the session's run, and frees its slot and its alarm. It writes nothing. */
  release(key: string): void;
}

function setDamagedAside(scope: Scope, { id }: { id: number }): void {
  setFate(scope, id, DAMAGED);
}

/**
 * Gives up the work of a session whose event could not be stored because of damage, and which would wait for that
 * event for ever. Each step is a decision of its own, so that as much is recorded as the damage allows.
 */
export class DamagedSessions {
  readonly #notices: DamageNotices;
  readonly #underWay = new Set<string>();
  /** Their stored snapshots still show the work that was given up. */
  readonly #stale = new Set<string>();

  constructor(private readonly ports: DamagedSessionPorts) {
    this.#notices = new DamageNotices(ports);
  }

  /** It never rejects. */
  async giveUp(key: string): Promise<void> {
    const { writer, log } = this.ports;
    if (ownerOfScope(key) === null) return;
    this.ports.release(key);
    if (this.#underWay.has(key)) return;
    this.#underWay.add(key);
    try {
      await this.#setMessagesAside(key);
      const reset = { signal: { type: "resume" }, problem: DAMAGED.reason } as const;
      await writer.request(key, setAside, reset);
      this.#stale.delete(key);
    } catch (error) {
      if (!isOutage(error)) log.error({ err: error, session: key }, "could not give up a damaged session's work");
      this.#stale.add(key);
      this.ports.release(key);
    } finally {
      this.#underWay.delete(key);
    }
  }

  /** What has just joined a stale snapshot would wait behind a run that is over. */
  changed(key: string): void {
    if (this.#stale.has(key) && !this.#underWay.has(key)) void this.giveUp(key);
  }

  async #setMessagesAside(key: string): Promise<void> {
    const { stores, writer } = this.ports;
    const { db, messages } = stores.ofSession(key);
    const rows = pendingIds(db, key).map((id) => unlessDamaged(() => messages.find(id)));
    const open = rows.filter((row) => row !== undefined).filter(({ fate }) => fate !== "replying");
    await Promise.all([
      ...open.map(({ id }) => writer.request(key, setDamagedAside, { id }).catch(ignoreDamage)),
      ...open.filter(isAwaited).map(({ message }) => this.#notices.tell(key, message, addressOf(message))),
    ]);
    if (rows.includes(undefined)) await this.#tellLastSender(key);
  }

  /** For a message whose own row is damaged. In a room it may have been mere chatter, so only a DM is told. */
  async #tellLastSender(key: string): Promise<void> {
    const { origin, lastRoute } = unlessDamaged(() => this.ports.stores.ofSession(key).sessions.get(key)) ?? {};
    if (origin?.peer.kind === "direct" && lastRoute) await this.#notices.tell(key, origin, lastRoute);
  }
}
