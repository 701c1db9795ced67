import { fromJson } from "../../storage/database.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { ownerOfScope } from "../decisions/scope-keys.ts";
import { decodeSnapshot } from "../decisions/snapshots.ts";
import type { HostPorts } from "../host/host.ts";
import { transitionsOf } from "../operator/replay.ts";
import { WEBCHAT } from "../routing/subject.ts";

/** Tells the feed what another gateway has done in a session, from the rows that the copy had before. */
export function announce({ stores, feed }: HostPorts, sessionKey: string, replaced: RowChange[]): void {
  if (ownerOfScope(sessionKey) === null) return;
  const store = stores.ofSession(sessionKey);
  const { agentId, transcript, messages, outbox, sessions } = store;
  const of = (name: string): [id: number, before: RowChange["row"]][] =>
    replaced
      .filter(({ table }) => table === name)
      .map(({ key, row }): [number, RowChange["row"]] => [Number(key[0]), row])
      .sort(([a], [b]) => a - b);

  for (const entry of of("transcript").flatMap(([id, before]) => (!before && transcript.get(id)) || []))
    feed.emit("entry", { sessionKey, entry });
  for (const [id, before] of of("transcript")) {
    const entry = before?.role === "assistant" ? transcript.get(id) : undefined;
    if (entry && JSON.stringify(entry.entry) !== before?.entry) feed.emit("revised", { sessionKey, entry });
  }
  if (of("tasks").length > 0) feed.emit("task", { sessionKey });
  for (const [id, before] of of("outbox")) {
    const sent = before?.status !== "sent" && outbox.stateOf(id)?.status === "sent" ? outbox.get(id) : undefined;
    if (sent?.address.channel !== WEBCHAT) continue;
    const { content, media, buttons } = sent.chunk;
    feed.emit("reply", { sessionKey: sent.address.to, text: content.text, media, buttons });
  }
  for (const [id, before] of of("messages")) {
    const known = fromJson<unknown[]>(String(before?.timeline ?? "[]")).length;
    for (const { at: _at, ...verdict } of messages.stateOf(id)?.timeline.slice(known) ?? [])
      feed.emit("fate", { agentId, sessionKey, messageId: id, verdict, isFollowed: true });
  }
  const [added, stored] = [of("journal").filter(([, before]) => !before).length, sessions.snapshot(sessionKey)];
  if (added === 0 || !stored) return;
  for (const [, step] of feed.isWatched ? transitionsOf(store, sessionKey, added) : [])
    feed.emit("transition", { actorId: sessionKey, ...step });
  feed.emit("snapshot", { sessionKey, snapshot: decodeSnapshot(stored) });
}
