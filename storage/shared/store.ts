import { join } from "node:path";
import { type Access, Database, type Schema } from "../database.ts";
import { type Block, BLOCKED_SENDERS, type BlockRef, Blocks } from "./blocks.ts";
import { type Deletion, DELETIONS, Deletions, type Mark } from "./deletions.ts";
import { IMPORTED, Imported } from "./imported.ts";
import { Pairing, type PairingRequest, type SenderRef } from "./pairing.ts";

const INITIAL = `
  CREATE TABLE cursors (
    channel    TEXT NOT NULL,
    account_id TEXT NOT NULL,
    cursor     TEXT NOT NULL,
    PRIMARY KEY (channel, account_id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE pairing_requests (
    channel     TEXT NOT NULL,
    account_id  TEXT NOT NULL,
    sender_id   TEXT NOT NULL,
    sender_name TEXT,
    reply_to    TEXT NOT NULL,
    message_id  TEXT,
    code        TEXT NOT NULL,
    expires_at  INTEGER NOT NULL,
    PRIMARY KEY (channel, account_id, sender_id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE paired_senders (
    channel     TEXT NOT NULL,
    account_id  TEXT NOT NULL,
    sender_id   TEXT NOT NULL,
    approved_at INTEGER NOT NULL,
    PRIMARY KEY (channel, account_id, sender_id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE owners (owner TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
`;

const REJECTIONS_AND_NAMES = `
  ALTER TABLE pairing_requests ADD COLUMN rejected_at INTEGER;
  ALTER TABLE paired_senders ADD COLUMN sender_name TEXT;
`;

export const sharedSchema: Schema = {
  applicationId: 0x43525f47,
  migrations: [INITIAL, REJECTIONS_AND_NAMES, BLOCKED_SENDERS, DELETIONS, IMPORTED],
  oldestReadable: 1,
};

export function sharedDatabaseFile(stateDir: string): string {
  return join(stateDir, "chartroom.sqlite");
}

/** Where each channel account has read up to. Only its adapter knows what a cursor means. */
class Cursors {
  constructor(private readonly db: Database) {}

  get(channel: string, accountId: string): string | undefined {
    const sql = "SELECT cursor FROM cursors WHERE channel = ? AND account_id = ?";
    return this.db.get<{ cursor: string }>(sql, channel, accountId)?.cursor;
  }

  save(channel: string, accountId: string, cursor: string): void {
    const sql = "INSERT OR REPLACE INTO cursors (channel, account_id, cursor) VALUES (?, ?, ?)";
    this.db.run(sql, channel, accountId, cursor);
  }
}

/** One change to the shared database, as plain JSON. */
export type SharedRecord =
  | { type: "cursor"; channel: string; accountId: string; cursor: string }
  | { type: "pairingRequest"; request: PairingRequest; at: number }
  | { type: "approval"; request: PairingRequest; at: number }
  | { type: "rejection"; sender: SenderRef; at: number; until: number }
  | { type: "revocation"; sender: SenderRef }
  | { type: "requestDropped"; sender: SenderRef }
  | { type: "deletion"; deletion: Deletion; marks: Mark[] }
  | { type: "block"; block: Block }
  | { type: "unblock"; block: BlockRef }
  | { type: "owner"; owner: string }
  | { type: "formerOwner"; owner: string };

/** What belongs to no agent. */
export class SharedStore {
  readonly db: Database;
  readonly cursors: Cursors;
  readonly pairing: Pairing;
  readonly blocks: Blocks;
  readonly deletions: Deletions;
  readonly imported: Imported;

  constructor(stateDir: string, access: Access = "write") {
    this.db = new Database(sharedDatabaseFile(stateDir), sharedSchema, access);
    this.cursors = new Cursors(this.db);
    this.pairing = new Pairing(this.db);
    this.blocks = new Blocks(this.db);
    this.deletions = new Deletions(this.db);
    this.imported = new Imported(this.db);
  }

  write(record: SharedRecord): void {
    switch (record.type) {
      case "cursor":
        return this.cursors.save(record.channel, record.accountId, record.cursor);
      case "pairingRequest":
        return this.pairing.addRequest(record.request, record.at);
      case "approval":
        return this.pairing.approve(record.request, record.at);
      case "rejection":
        return this.pairing.reject(record.sender, record.at, record.until);
      case "revocation":
        this.imported.noteRevoked(record.sender);
        return this.pairing.revoke(record.sender);
      case "requestDropped":
        return this.pairing.dropRequest(record.sender);
      case "deletion":
        return this.deletions.save(record.deletion, record.marks);
      case "block":
        return this.blocks.add(record.block);
      case "unblock":
        return this.blocks.remove(record.block);
      case "formerOwner":
        return this.pairing.removeOwner(record.owner);
      case "owner":
        return this.pairing.addOwner(record.owner);
    }
  }
}
