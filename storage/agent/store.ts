import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Access, Database } from "../database.ts";
import { Browsing } from "./browsing.ts";
import { PendingHistory } from "./history.ts";
import { Journal } from "./journal.ts";
import { Messages } from "./messages.ts";
import { Outbox } from "./outbox.ts";
import { agentSchema } from "./schema.ts";
import { Sessions } from "./sessions.ts";
import { Transcript } from "./transcript.ts";

export function agentDatabaseFile(stateDir: string, agentId: string): string {
  return join(stateDir, "agents", agentId, "agent", "chartroom-agent.sqlite");
}

/** The agents that have a database, whether or not the config still names them. */
export function storedAgentIds(stateDir: string): string[] {
  const root = join(stateDir, "agents");
  return existsSync(root) ? readdirSync(root).filter((id) => existsSync(agentDatabaseFile(stateDir, id))) : [];
}

/** Everything that belongs to one agent, in one database so that it changes in one transaction. */
export class AgentStore {
  readonly db: Database;
  readonly sessions: Sessions;
  readonly messages: Messages;
  readonly history: PendingHistory;
  readonly journal: Journal;
  readonly transcript: Transcript;
  readonly outbox: Outbox;
  readonly browsing: Browsing;

  constructor(
    stateDir: string,
    readonly agentId: string,
    access: Access = "write",
  ) {
    this.db = new Database(agentDatabaseFile(stateDir, agentId), agentSchema, access);
    this.sessions = new Sessions(this.db);
    this.messages = new Messages(this.db);
    this.history = new PendingHistory(this.db);
    this.journal = new Journal(this.db);
    this.transcript = new Transcript(this.db);
    this.outbox = new Outbox(this.db);
    this.browsing = new Browsing(this.db);
  }
}
