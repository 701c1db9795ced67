import { unlessDamaged } from "../damage.ts";
import type { Database } from "../database.ts";

export interface PairingRequest {
  channel: string;
  accountId: string;
  senderId: string;
  senderName: string | null;
  /** The target that reaches the sender. */
  replyTo: string;
  /** The platform's ID of the message that asked. */
  messageId: string | null;
  code: string;
  expiresAt: number;
}

/** Strangers who asked to talk, the senders an operator approved, and the owner that the first approval made. Whoever is on a damaged page has no rights. */
export class Pairing {
  constructor(private readonly db: Database) {}

  /** A channel's requests that have not expired, oldest first. */
  requests(channel: string, now: number): PairingRequest[] {
    return this.db.all(
      `SELECT channel, account_id AS accountId, sender_id AS senderId, sender_name AS senderName, reply_to AS replyTo,
         message_id AS messageId, code, expires_at AS expiresAt
       FROM pairing_requests WHERE channel = ? AND expires_at > ? ORDER BY expires_at`,
      channel,
      now,
    );
  }

  addRequest(request: PairingRequest, now: number): void {
    const { channel, accountId, senderId, senderName, replyTo, messageId, code, expiresAt } = request;
    this.db.run("DELETE FROM pairing_requests WHERE expires_at <= ?", now);
    const sql = "INSERT INTO pairing_requests VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    this.db.run(sql, channel, accountId, senderId, senderName, replyTo, messageId, code, expiresAt);
  }

  approve({ channel, accountId, senderId }: PairingRequest, at: number): void {
    const sql = "DELETE FROM pairing_requests WHERE channel = ? AND account_id = ? AND sender_id = ?";
    this.db.run(sql, channel, accountId, senderId);
    this.db.run("INSERT OR IGNORE INTO paired_senders VALUES (?, ?, ?, ?)", channel, accountId, senderId, at);
  }

  isPaired(channel: string, accountId: string, senderId: string): boolean {
    const sql = "SELECT 1 FROM paired_senders WHERE channel = ? AND account_id = ? AND sender_id = ?";
    return unlessDamaged(() => this.db.get(sql, channel, accountId, senderId)) !== undefined;
  }

  approved(channel: string, accountId: string): string[] {
    const sql = "SELECT sender_id AS id FROM paired_senders WHERE channel = ? AND account_id = ?";
    return unlessDamaged(() => this.db.all<{ id: string }>(sql, channel, accountId).map((row) => row.id)) ?? [];
  }

  /** Each is `<channel>:<id>`. */
  owners(): string[] {
    return (
      unlessDamaged(() => this.db.all<{ owner: string }>("SELECT owner FROM owners").map((row) => row.owner)) ?? []
    );
  }

  addOwner(owner: string): void {
    this.db.run("INSERT OR IGNORE INTO owners (owner) VALUES (?)", owner);
  }
}
