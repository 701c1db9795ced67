import { transition } from "xstate";
import { sessionMachine, type SessionSnapshot } from "../../machines/session/machine.ts";
import type { JournalEvent } from "../../storage/agent/journal.ts";
import type { TimelineStep } from "../../storage/agent/messages.ts";
import type { OutboxStatus } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { fromJson } from "../../storage/database.ts";
import type { Difference } from "../../storage/replica/copy.ts";
import type { Row } from "../../storage/replica/tables.ts";
import type { Effect } from "../decisions/decision.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { decodeSnapshot, idleSnapshot } from "../decisions/snapshots.ts";
import { messageOf } from "../errors.ts";
import type { HostPorts } from "../host/host.ts";
import { WEBCHAT } from "../routing/subject.ts";
import type { ClusterDeliveries } from "./deliveries.ts";

function snapshotIn(row: Row | null): SessionSnapshot {
  if (typeof row?.snapshot !== "string") return idleSnapshot();
  return decodeSnapshot({
    json: row.snapshot,
    version: Number(row.snapshot_version),
    checksum: Number(row.snapshot_checksum),
  });
}

/** Turns the rows that reach the replica into the effects that a gateway on its own has after a commit. */
export class Announcer {
  constructor(
    private readonly ports: Pick<HostPorts, "stores" | "perform" | "feed" | "log">,
    private readonly deliveries: ClusterDeliveries,
  ) {}

  announce(scope: string, differences: readonly Difference[]): void {
    if (scope === SHARED_SCOPE) return;
    const store = this.ports.stores.ofSession(scope);
    const written = (name: string): Difference[] =>
      differences.filter(({ table, row }) => table === name && row).sort((a, b) => Number(a.key[0]) - Number(b.key[0]));
    const announcements = [
      ...written("transcript").map((entry) => () => this.#entry(store, scope, entry)),
      ...written("messages").map((message) => () => this.#message(store, message)),
      ...written("outbox").map((send) => () => this.#send(store, scope, send)),
      ...written("sessions").map((session) => () => this.#session(scope, session, written("journal"))),
    ];
    for (const announcement of announcements) {
      try {
        announcement();
      } catch (error) {
        this.ports.log.error({ session: scope }, `could not act on a change: ${messageOf(error)}`);
      }
    }
  }

  /** For a gateway that has just joined: nothing else would tell it of the runs that wait for a provider. */
  announceSuspended(): void {
    for (const { sessions } of this.ports.stores.agents()) {
      for (const key of sessions.unfinished()) {
        const stored = sessions.get(key)?.state === "suspended" ? sessions.snapshot(key) : undefined;
        try {
          if (stored) this.ports.perform(key, { effects: [], snapshot: decodeSnapshot(stored) });
        } catch (error) {
          this.ports.log.error({ session: key }, `could not read a suspended run: ${messageOf(error)}`);
        }
      }
    }
  }

  #entry({ transcript }: AgentStore, sessionKey: string, { key, before }: Difference): void {
    const entry = before ? undefined : transcript.get(Number(key[0]));
    if (entry) this.#perform(sessionKey, { type: "entry", entry });
  }

  #message({ messages }: AgentStore, { key, before }: Difference): void {
    const { id, sessionKey, timeline, waitsFor, source } = messages.get(Number(key[0]));
    const known = before ? fromJson<TimelineStep[]>(String(before.timeline)).length : 0;
    for (const { at: _at, ...verdict } of timeline.slice(known))
      this.#perform(sessionKey, { type: "fate", messageId: id, verdict });
    // Every gateway keeps watch, since the one that took the message may not last.
    if (waitsFor && !before) this.#perform(sessionKey, { type: "hold", messageId: id, after: waitsFor, source });
  }

  #send({ outbox, agentId }: AgentStore, scope: string, { key, before }: Difference): void {
    const { feed } = this.ports;
    const send = outbox.get(Number(key[0]));
    const was = before?.status as OutboxStatus | undefined;
    const { kind, address, turn, callKey, chunk } = send;
    if (kind === "draft") return;
    if (!before) this.#perform(scope, { type: "posted", reply: { kind, address, turn, callKey, chunks: [chunk] } });
    this.deliveries.noticed(agentId, send, was);
    // Only the gateway that sent it has told its own WebChat clients.
    if (address.channel === WEBCHAT && send.status === "sent" && was !== "sent" && !this.deliveries.sendsTo(address))
      feed.emit("reply", { sessionKey: address.to, text: chunk.content.text, media: chunk.media });
  }

  #session(sessionKey: string, { row, before }: Difference, journal: readonly Difference[]): void {
    const { feed } = this.ports;
    if (row?.snapshot === (before?.snapshot ?? null)) return;
    if (feed.isWatched) this.#transitions(sessionKey, snapshotIn(before), journal);
    this.ports.perform(sessionKey, { effects: [], snapshot: snapshotIn(row) });
  }

  #perform(scope: string, effect: Effect): void {
    this.ports.perform(scope, { effects: [effect] });
  }

  #transitions(actorId: string, start: SessionSnapshot, journal: readonly Difference[]): void {
    let before = start;
    for (const entry of journal.filter((difference) => !difference.before)) {
      const event = fromJson<JournalEvent>(String(entry.row?.event));
      if (event.type === "rebuilt") return;
      const [after] = transition(sessionMachine, before, event);
      this.ports.feed.emit("transition", { actorId, before, event, after });
      before = after;
    }
  }
}
