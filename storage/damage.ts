import { type Database, isDamage } from "./database.ts";

// For reads outside a transaction that can do without what is damaged. The database has reported it already.

export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    ignoreDamage(error);
    return undefined;
  }
}

export function ignoreDamage(error: unknown): void {
  if (!isDamage(error)) throw error;
}

/** The rows that a partial index lists, in order, less those on damaged pages. `select` ends with the table. */
export function readableRows<Row>(db: Database, table: string, select: string, where: string): Row[] {
  const whole = unlessDamaged(() => db.all<Row>(`${select} WHERE ${where} ORDER BY id`));
  if (whole) return whole;
  const idsIn = (source: string): { id: number }[] | undefined =>
    unlessDamaged(() => db.all(`SELECT id FROM ${source} WHERE ${where} ORDER BY id`));
  const ids = idsIn(table) ?? idsIn(`${table} NOT INDEXED`) ?? [];
  return ids.flatMap(({ id }) => unlessDamaged(() => db.all<Row>(`${select} WHERE id = ?`, id)) ?? []);
}
