import { unlessDamaged } from "../damage.ts";
import type { Database } from "../database.ts";

/** Someone whom an operator has banned from a channel, or from one of its accounts. */
export interface Block {
  channel: string;
  /** `null` stands for every account, also those that are added later. */
  accountId: string | null;
  senderId: string;
  /** The other IDs that the platform had given for them. A message may come with just one of those. */
  aliases: string[];
  senderName: string | null;
  /** The operator's note. */
  reason: string | null;
  blockedAt: number;
}

export type BlockRef = Pick<Block, "channel" | "accountId" | "senderId">;

/** A block has a row for each of its IDs, so that a sender is looked up by the key. */
export const BLOCKED_SENDERS = `
  CREATE TABLE blocked_senders (
    channel     TEXT NOT NULL,
    id          TEXT NOT NULL,
    account_id  TEXT NOT NULL,
    sender_id   TEXT NOT NULL,
    sender_name TEXT,
    reason      TEXT,
    blocked_at  INTEGER NOT NULL,
    PRIMARY KEY (channel, id, account_id, sender_id)
  ) STRICT, WITHOUT ROWID;
`;

const EVERY_ACCOUNT = "";
const REF = `channel, nullif(account_id, '${EVERY_ACCOUNT}') AS accountId, sender_id AS senderId`;
const BY_ID = `SELECT ${REF} FROM blocked_senders WHERE channel = ? AND id = ?`;

/** A block on a damaged page does not hold, since the alternative is to refuse everybody. */
export class Blocks {
  constructor(private readonly db: Database) {}

  /** The blocks that have one of these IDs, on any account. One may come twice. */
  naming(channel: string, ids: readonly string[]): BlockRef[] {
    return unlessDamaged(() => ids.flatMap((id) => this.db.all<BlockRef>(BY_ID, channel, id))) ?? [];
  }

  isEmpty(): boolean {
    return unlessDamaged(() => this.db.get("SELECT 1 FROM blocked_senders")) === undefined;
  }

  /** It differs once a block has been added. */
  fingerprint(): string {
    return JSON.stringify(
      unlessDamaged(() => this.db.all("SELECT count(*), total(blocked_at) FROM blocked_senders")) ?? [],
    );
  }

  /** As `naming`, but whole, each once, and only from a file that can be read. */
  withAnyOf(channel: string, ids: readonly string[]): Block[] {
    const isNamed = ({ senderId, aliases }: Block): boolean => [senderId, ...aliases].some((id) => ids.includes(id));
    return this.list().filter((block) => block.channel === channel && isNamed(block));
  }

  /** The latest first. */
  list(): Block[] {
    // A command may read a file that no gateway has upgraded yet.
    if (!this.db.get("SELECT 1 FROM sqlite_schema WHERE name = 'blocked_senders'")) return [];
    const sql = `SELECT ${REF}, json_group_array(id) FILTER (WHERE id <> sender_id) AS aliases,
                   sender_name AS senderName, reason, blocked_at AS blockedAt
                 FROM blocked_senders GROUP BY channel, account_id, sender_id ORDER BY blocked_at DESC`;
    return this.db
      .all<Omit<Block, "aliases"> & { aliases: string }>(sql)
      .map((row) => Object.assign(row, { aliases: JSON.parse(row.aliases) as string[] }));
  }

  add({ channel, accountId, senderId, aliases, senderName, reason, blockedAt }: Block): void {
    const sql = "INSERT OR REPLACE INTO blocked_senders VALUES (?, ?, ?, ?, ?, ?, ?)";
    for (const id of [senderId, ...aliases])
      this.db.run(sql, channel, id, accountId ?? EVERY_ACCOUNT, senderId, senderName, reason, blockedAt);
  }

  remove({ channel, accountId, senderId }: BlockRef): void {
    const sql = "DELETE FROM blocked_senders WHERE channel = ? AND account_id = ? AND sender_id = ?";
    this.db.run(sql, channel, accountId ?? EVERY_ACCOUNT, senderId);
  }
}
