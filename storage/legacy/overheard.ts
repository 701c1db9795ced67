import type { Reason } from "../../machines/fate.ts";
import type { Incoming } from "../../machines/message.ts";
import type { Session } from "../agent/sessions.ts";
import type { AgentStore } from "../agent/store.ts";

/** What OpenClaw overheard in one room or topic, for one agent. */
interface Overheard {
  /** It is stored if there is none with its key. */
  session: Session;
  source: string;
  rows: { message: Incoming; at: number; text: string }[];
  reasons: { route: Reason; gate: Reason };
  limit: number;
  /** Whether the bot has spoken in OpenClaw since a message that an earlier import brought. */
  isPassed: (message: Incoming) => boolean;
}

/** When the conversation's last admitted message came, or 0. */
export function lastReceivedAt({ db }: AgentStore, sessionKey: string, source: string): number {
  const sql = `SELECT max(received_at) AS at FROM messages
               WHERE session_key = ? AND source = ? AND fate NOT IN ('refused', 'duplicate')`;
  return db.get<{ at: number | null }>(sql, sessionKey, source)?.at ?? 0;
}

/** Stores the rows that overhearing them would have left, in one transaction. */
export function storeOverheard(store: AgentStore, overheard: Overheard): void {
  const { db, sessions, messages, history } = store;
  const { session, source, rows, reasons, limit, isPassed } = overheard;
  db.atomically(() => {
    for (const { id } of history.lines(source)) {
      const earlier = messages.find(id);
      if (earlier?.prompt?.imported && isPassed(earlier.message)) history.remove(source, id);
    }
    if (rows.length === 0) return;
    if (!sessions.get(session.key)) sessions.save(session);
    for (const { message, at, text } of rows) {
      const id = db.lastId("messages") + 1;
      messages.add({
        id,
        sessionKey: session.key,
        source,
        receivedAt: at,
        message,
        prompt: { kind: "unaddressed", text, directives: {}, mentioned: false, gate: reasons.gate, imported: true },
        fate: "history",
        joined: null,
        entryId: null,
        timeline: [
          { fate: "received", ...reasons.route, at },
          { fate: "history", ...reasons.gate, at },
        ],
      });
      history.add(source, id);
    }
    for (const { id } of history.lines(source).slice(0, -limit)) history.remove(source, id);
  });
}
