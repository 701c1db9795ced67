import { unlessDamaged } from "../damage.ts";
import type { Database } from "../database.ts";
import { Imported } from "./imported.ts";

/** Someone who writes to one channel account. */
export interface SenderRef {
  channel: string;
  accountId: string;
  senderId: string;
}

export interface PairingRequest extends SenderRef {
  senderName: string | null;
  /** The target that reaches the sender. */
  replyTo: string;
  /** The platform's ID of the message that asked. */
  messageId: string | null;
  code: string;
  expiresAt: number;
  /** Set once it is rejected. It stays until it expires, and keeps its sender from asking again. */
  rejectedAt?: number;
}

export interface PairedSender extends SenderRef {
  senderName: string | null;
  approvedAt: number;
}

/** Rows are read with `*` for these, which a file in format 1 lacks. */
interface LaterColumns {
  rejected_at?: number | null;
  sender_name?: string | null;
}

const IS_SENDER = "channel = ? AND account_id = ? AND sender_id = ?";
const IS_PAIRED = `SELECT 1 FROM paired_senders WHERE ${IS_SENDER}`;

/** Strangers who asked to talk, the senders an operator approved, and the owner that the first approval made. Whoever is on a damaged page has no rights. */
export class Pairing {
  constructor(private readonly db: Database) {}

  /** A channel's requests that have not expired, the rejected too, oldest first. */
  requests(channel: string, now: number): PairingRequest[] {
    const sql = `SELECT *, account_id AS accountId, sender_id AS senderId, reply_to AS replyTo, message_id AS messageId,
                   expires_at AS expiresAt
                 FROM pairing_requests WHERE channel = ? AND expires_at > ? ORDER BY expires_at`;
    return this.db.all<PairingRequest & LaterColumns>(sql, channel, now).map((row) => {
      const { accountId, senderId, sender_name: senderName = null, replyTo, messageId, code, expiresAt } = row;
      const request = { channel, accountId, senderId, senderName, replyTo, messageId, code, expiresAt };
      return typeof row.rejected_at === "number" ? { ...request, rejectedAt: row.rejected_at } : request;
    });
  }

  /** Those of them that nobody has decided. */
  waiting(channel: string, now: number): PairingRequest[] {
    return this.requests(channel, now).filter(({ rejectedAt }) => rejectedAt === undefined);
  }

  addRequest(request: PairingRequest, now: number): void {
    const { channel, accountId, senderId, senderName, replyTo, messageId, code, expiresAt } = request;
    this.db.run("DELETE FROM pairing_requests WHERE expires_at <= ?", now);
    const sql = "INSERT INTO pairing_requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)";
    this.db.run(sql, channel, accountId, senderId, senderName, replyTo, messageId, code, expiresAt);
  }

  dropRequest({ channel, accountId, senderId }: SenderRef): void {
    this.db.run(`DELETE FROM pairing_requests WHERE ${IS_SENDER}`, channel, accountId, senderId);
  }

  approve({ channel, accountId, senderId, senderName }: Omit<PairedSender, "approvedAt">, at: number): void {
    this.dropRequest({ channel, accountId, senderId });
    const sql = "INSERT OR IGNORE INTO paired_senders VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, channel, accountId, senderId, at, senderName);
  }

  reject({ channel, accountId, senderId }: SenderRef, at: number, until: number): void {
    const sql = `UPDATE pairing_requests SET rejected_at = ?, expires_at = ? WHERE ${IS_SENDER}`;
    this.db.run(sql, at, until, channel, accountId, senderId);
  }

  revoke({ channel, accountId, senderId }: SenderRef): void {
    this.db.run(`DELETE FROM paired_senders WHERE ${IS_SENDER}`, channel, accountId, senderId);
  }

  /** Who is approved on a channel's accounts, the latest first. */
  senders(channel: string): PairedSender[] {
    const sql = `SELECT *, account_id AS accountId, sender_id AS senderId, approved_at AS approvedAt
                 FROM paired_senders WHERE channel = ? ORDER BY approved_at DESC`;
    return this.db
      .all<PairedSender & LaterColumns>(sql, channel)
      .map(({ accountId, senderId, sender_name: senderName = null, approvedAt }) => ({
        channel,
        accountId,
        senderId,
        senderName,
        approvedAt,
      }));
  }

  isPaired(channel: string, accountId: string, senderId: string): boolean {
    return unlessDamaged(() => this.db.get(IS_PAIRED, channel, accountId, senderId)) !== undefined;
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

  /** Whether an approval may make the first owner. It may not once others have come approved from OpenClaw. */
  mayMakeOwner(): boolean {
    return unlessDamaged(() => new Imported(this.db).get("ownerless")) === undefined;
  }

  addOwner(owner: string): void {
    this.db.run("INSERT OR IGNORE INTO owners (owner) VALUES (?)", owner);
  }

  removeOwner(owner: string): void {
    this.db.run("DELETE FROM owners WHERE owner = ?", owner);
  }
}
