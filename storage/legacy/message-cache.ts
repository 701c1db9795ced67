import type { Connection } from "../sqlite.ts";

const ENTRIES = "FROM plugin_state_entries WHERE plugin_id = ? AND namespace = ?";
/** It sorts behind every digit. */
const END = "~";

/**
 * The messages that one of OpenClaw's plugins has kept. A key is its chat's prefix, which ends in a colon, and a padded
 * number. Nothing limits how many there are, so each query seeks in the table's primary key.
 */
export class MessageCache {
  constructor(
    private readonly db: Connection,
    private readonly plugin: string,
    private readonly namespace: string,
  ) {}

  /** The prefix of each chat. The one that was written to last comes first. */
  prefixes(): string[] {
    const before = this.db.prepare<string[], { key: string; at: number }>(
      `SELECT entry_key AS key, created_at AS at ${ENTRIES} AND entry_key < ? ORDER BY entry_key DESC LIMIT 1`,
    );
    const chats: { prefix: string; at: number }[] = [];
    for (let last; (last = before.get(this.plugin, this.namespace, chats.at(-1)?.prefix ?? END));)
      chats.push({ prefix: last.key.replace(/:\d+$/, ":"), at: last.at });
    return chats.sort((a, b) => b.at - a.at).map(({ prefix }) => prefix);
  }

  /** The JSON of a chat's last messages, oldest first. */
  latest(prefix: string, count: number): string[] {
    const sql = `SELECT value_json ${ENTRIES} AND entry_key > ? AND entry_key < ? ORDER BY entry_key DESC LIMIT ?`;
    const query = this.db.prepare<unknown[], string>(sql).pluck();
    return query.all(this.plugin, this.namespace, prefix, prefix + END, count).reverse();
  }
}
