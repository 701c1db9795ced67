import { transition } from "xstate";
import { sessionMachine, type SessionSnapshot } from "../../machines/session/machine.ts";
import type { JournalEvent } from "../../storage/agent/journal.ts";
import type { TimelineStep } from "../../storage/agent/messages.ts";
import type { SendStatus } from "../../storage/agent/outbox.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { fromJson } from "../../storage/database.ts";
import type { Difference } from "../../storage/replica/copy.ts";
import type { Row } from "../../storage/replica/tables.ts";
import type { Services } from "../agent/services.ts";
import { messageOf } from "../errors.ts";
import { agentOfScope, SHARED_SCOPE } from "../host/scopes.ts";
import { decodeSnapshot, idleSnapshot } from "../host/snapshots.ts";
import type { Relay } from "../inbound/relay.ts";
import { WEBCHAT } from "../routing/subject.ts";
import type { ClusterCourier } from "./courier.ts";

function snapshotIn(row: Row | null): SessionSnapshot {
  if (typeof row?.snapshot !== "string") return idleSnapshot();
  return decodeSnapshot({
    json: row.snapshot,
    version: Number(row.snapshot_version),
    checksum: Number(row.snapshot_checksum),
  });
}

/** Turns the rows that reach the replica into what a gateway on its own announces after a commit. */
export class Announcer {
  constructor(
    private readonly services: Services,
    private readonly courier: ClusterCourier,
    private readonly relay: Relay,
  ) {}

  announce(scope: string, differences: readonly Difference[]): void {
    if (scope === SHARED_SCOPE) return;
    const { store } = this.services.stores.agent(agentOfScope(scope));
    const written = (name: string): Difference[] =>
      differences.filter(({ table, row }) => table === name && row).sort((a, b) => Number(a.key[0]) - Number(b.key[0]));
    // The snapshot is last: it ends a run's display, which must first hear that the outbox has its drafts.
    const announcements = [
      ...written("transcript").map((entry) => () => this.#entry(store, scope, entry)),
      ...written("messages").map((message) => () => this.#message(store, message)),
      ...written("outbox").map((send) => () => this.#send(store, send)),
      ...written("sessions").map((session) => () => this.#session(scope, session, written("journal"))),
    ];
    for (const announcement of announcements) {
      try {
        announcement();
      } catch (error) {
        this.services.log.error({ session: scope }, `could not act on a change: ${messageOf(error)}`);
      }
    }
  }

  #entry({ transcript }: AgentStore, sessionKey: string, { key, before }: Difference): void {
    const entry = before ? undefined : transcript.get(Number(key[0]));
    if (entry) this.services.feed.emit("entry", { sessionKey, entry });
  }

  #message({ messages, agentId }: AgentStore, { key, before }: Difference): void {
    const { id, sessionKey, timeline, waitsFor, source } = messages.get(Number(key[0]));
    const known = before ? fromJson<TimelineStep[]>(String(before.timeline)).length : 0;
    for (const { at: _at, ...verdict } of timeline.slice(known))
      this.services.feed.emit("fate", { agentId, sessionKey, messageId: id, verdict });
    // Every gateway keeps watch, since the one that took the message may not last.
    if (waitsFor && !before) this.relay.hold({ agentId, id }, waitsFor, source);
  }

  #send({ outbox, agentId }: AgentStore, { key, before }: Difference): void {
    const { feed } = this.services;
    const [send, was] = [outbox.get(Number(key[0])), before?.status as SendStatus | undefined];
    const { sessionKey, kind, address, letter } = send;
    if (!before) feed.emit("posted", { sessionKey, kind, address, letters: [letter] });
    this.courier.noticed(agentId, send, was);
    // Only the gateway that sent it has told its own WebChat clients.
    if (address.channel === WEBCHAT && send.status === "sent" && was !== "sent" && !this.courier.carries(address))
      feed.emit("reply", { sessionKey: address.to, text: letter.content.text, media: letter.media });
  }

  #session(sessionKey: string, { row, before }: Difference, journal: readonly Difference[]): void {
    const { feed } = this.services;
    if (row?.snapshot === (before?.snapshot ?? null)) return;
    if (feed.isWatched) this.#transitions(sessionKey, snapshotIn(before), journal);
    feed.emit("snapshot", { sessionKey, snapshot: snapshotIn(row) });
  }

  #transitions(actorId: string, start: SessionSnapshot, journal: readonly Difference[]): void {
    let before = start;
    for (const entry of journal.filter((difference) => !difference.before)) {
      const event = fromJson<JournalEvent>(String(entry.row?.event));
      if (event.type === "rebuilt") return;
      const [after] = transition(sessionMachine, before, event);
      this.services.feed.emit("transition", { actorId, before, event, after });
      before = after;
    }
  }
}
