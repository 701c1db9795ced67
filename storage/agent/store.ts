import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Access, Database } from "../database.ts";
import { Browsing } from "./browsing.ts";
import { type ErasedRows, Erasing } from "./erasing.ts";
import { PendingHistory } from "./history.ts";
import { type Job, Jobs } from "./jobs.ts";
import { Journal, type JournalEntry } from "./journal.ts";
import { type MessageContent, Messages, type MessageState, type StoredMessage } from "./messages.ts";
import { Outbox, type OutboxEntry, type OutboxState } from "./outbox.ts";
import { deleteOld, type OldRows } from "./pruning.ts";
import { agentSchema, OLDEST_READABLE_FORMAT } from "./schema.ts";
import { type Session, Sessions, type StoredSnapshot } from "./sessions.ts";
import { type Task, Tasks } from "./tasks.ts";
import { Told, type ToldRow } from "./told.ts";
import { type StoredEntry, Transcript } from "./transcript.ts";
import { type SenderDay, UsageLedger, type UsageRow } from "./usage.ts";
import { WebhookCalls } from "./webhook-calls.ts";

export function agentDatabaseFile(stateDir: string, agentId: string): string {
  return join(stateDir, "agents", agentId, "agent", "chartroom-agent.sqlite");
}

/** The agents that have a database, whether or not the config still names them. */
export function storedAgentIds(stateDir: string): string[] {
  const root = join(stateDir, "agents");
  return existsSync(root) ? readdirSync(root).filter((id) => existsSync(agentDatabaseFile(stateDir, id))) : [];
}

function openDatabase(file: string, access: Access): Database {
  if (access === "read") {
    const db = new Database(file, agentSchema, "inspect");
    if ((db.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0) >= OLDEST_READABLE_FORMAT)
      return db;
    db.close();
  }
  return new Database(file, agentSchema, access);
}

/** One change to an agent's database, as plain JSON. */
export type AgentRecord =
  | { type: "session"; session: Session }
  | { type: "snapshot"; state: string; snapshot: StoredSnapshot }
  | { type: "journal"; entry: JournalEntry }
  | { type: "message"; message: StoredMessage }
  | { type: "messageState"; message: MessageState }
  | { type: "messageContent"; message: MessageContent }
  | { type: "history"; source: string; id: number; isPending: boolean }
  | { type: "entry"; entry: StoredEntry }
  | { type: "entryContent"; entry: Pick<StoredEntry, "id" | "entry"> }
  | { type: "entriesRemoved"; ids: number[] }
  | { type: "outbox"; entry: OutboxEntry }
  | { type: "outboxState"; entry: OutboxState }
  | { type: "task"; task: Task }
  | { type: "job"; job: Job }
  | { type: "jobRemoved"; id: string }
  | { type: "usage"; row: UsageRow }
  | { type: "usageForgotten"; row: SenderDay }
  | { type: "told"; row: ToldRow; at: number }
  | { type: "erased"; rows: ErasedRows }
  | { type: "pruned"; rows: OldRows };

/** Everything that belongs to one agent, in one database so that it changes in one transaction. */
export class AgentStore {
  readonly db: Database;
  readonly sessions: Sessions;
  readonly messages: Messages;
  readonly webhookCalls: WebhookCalls;
  readonly history: PendingHistory;
  readonly journal: Journal;
  readonly transcript: Transcript;
  readonly outbox: Outbox;
  readonly tasks: Tasks;
  readonly jobs: Jobs;
  readonly usage: UsageLedger;
  readonly told: Told;
  readonly browsing: Browsing;
  readonly erasing: Erasing;

  constructor(
    stateDir: string,
    readonly agentId: string,
    access: Access = "write",
  ) {
    this.db = openDatabase(agentDatabaseFile(stateDir, agentId), access);
    this.sessions = new Sessions(this.db);
    this.messages = new Messages(this.db);
    this.webhookCalls = new WebhookCalls(this.db, this.messages);
    this.history = new PendingHistory(this.db);
    this.journal = new Journal(this.db);
    this.transcript = new Transcript(this.db);
    this.outbox = new Outbox(this.db);
    this.tasks = new Tasks(this.db);
    this.jobs = new Jobs(this.db);
    this.usage = new UsageLedger(this.db);
    this.told = new Told(this.db);
    this.browsing = new Browsing(this.db);
    this.erasing = new Erasing(this.db, this);
  }

  /** Stores a record of the scope `key`. */
  write(key: string, record: AgentRecord): void {
    switch (record.type) {
      case "session":
        return this.sessions.save(record.session);
      case "snapshot":
        return this.sessions.saveSnapshot(key, record.state, record.snapshot);
      case "journal":
        return this.journal.append(key, record.entry);
      case "message":
        return this.messages.add(record.message);
      case "messageState":
        return this.messages.saveState(record.message);
      case "messageContent":
        return this.messages.saveContent(record.message);
      case "history":
        return this.history[record.isPending ? "add" : "remove"](record.source, record.id);
      case "entry":
        return this.transcript.append(key, record.entry);
      case "entryContent":
        return this.transcript.complete(key, record.entry.id, record.entry.entry);
      case "entriesRemoved":
        return this.transcript.remove(key, record.ids);
      case "outbox":
        return this.outbox.add(record.entry);
      case "outboxState":
        return this.outbox.saveState(record.entry);
      case "task":
        return this.tasks.save(record.task);
      case "job":
        return this.jobs.save(record.job);
      case "jobRemoved":
        return this.jobs.remove(key, record.id);
      case "usage":
        return this.usage.add(record.row);
      case "usageForgotten":
        return this.usage.removeSender(record.row);
      case "told":
        return this.told.add(record.row, record.at);
      case "erased":
        return this.erasing.erase(record.rows);
      case "pruned":
        return deleteOld(this.db, record.rows);
    }
  }
}
