/**
 * The rows of one table that were used last, parsed. It is emptied at a rollback, and by any statement that names the
 * table, except its `ownWrites`. Whoever runs one of those has to bring it up to date.
 */
export class RowCache<Key, Row> {
  readonly #rows = new Map<Key, Row>();

  constructor(
    private readonly table: string,
    private readonly ownWrites: readonly string[],
    private readonly capacity: number,
  ) {}

  get(key: Key): Row | undefined {
    return this.#rows.get(key);
  }

  set(key: Key, row: Row): void {
    this.#rows.set(key, row);
    if (this.#rows.size > this.capacity) this.#rows.delete(this.#rows.keys().next().value ?? key);
  }

  /** Does nothing to a row that is not kept. */
  update(key: Key, changes: Partial<Row>): void {
    const row = this.#rows.get(key);
    if (row) this.#rows.set(key, { ...row, ...changes });
  }

  beforeWrite(sql: string): void {
    if (!this.ownWrites.includes(sql) && sql.includes(this.table)) this.clear();
  }

  clear(): void {
    this.#rows.clear();
  }
}
