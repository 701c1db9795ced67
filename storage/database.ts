import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { damaged, faultInWords } from "./faults.ts";
import { RowCache } from "./row-cache.ts";
import { type Connection, Sqlite, type Statement } from "./sqlite.ts";

export interface Schema {
  /** Stamped on the file, so that a database which something else created is never written to. */
  applicationId: number;
  /** Migration N takes version N - 1 to N, as SQL or as code. A released one is never edited. */
  migrations: readonly (string | ((db: Database) => void))[];
  /** The oldest format that `read` opens as it is. By default, only today's. */
  oldestReadable?: number;
}

/**
 * `inspect` reads without needing today's tables, so it also opens an older format. `serve` writes, and does not throw
 * for a file that is too damaged to open: each of its statements fails instead.
 */
export type Access = "serve" | "write" | "read" | "inspect";
export type SqlValue = string | number | Uint8Array | null;

/** The state directory cannot be used as it is. The message says why. */
export class StateError extends Error {
  override readonly name = "StateError";
}

/** A page of the file cannot be read. The same work will fail again, and other work may well succeed. */
export class DamageError extends StateError {
  constructor(
    readonly file: string,
    /** In SQLite's words. */
    readonly detail: string,
  ) {
    super(`${faultInWords(damaged(file))} SQLite says: ${detail}.`);
  }
}

export const isDamage = (error: unknown): error is DamageError => error instanceof DamageError;

const OPEN_TIMEOUT_MS = 5000;
const CACHED_ROWS = 512;

/** Reports damage in the database that was read last, which is where the text given to `fromJson` is from. */
let reportDamagedRow: (() => void) | undefined;

/** The disk, a lock or the file is at fault rather than the statement. All but damage may pass. */
export function isStorageFailure(error: unknown): boolean {
  const codes = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|NOMEM|CANTOPEN|READONLY|PROTOCOL)/;
  return isDamage(error) || (error instanceof Sqlite.SqliteError && codes.test(error.code));
}

export function isBusy(error: unknown): boolean {
  return error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");
}

/** Opens a file that only its owner can read. SQLite gives its side files the same mode. */
export function openPrivate(file: string, timeout: number): Connection {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    // Exclusive, because closing a second descriptor on an open database would drop this process's locks on it.
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return new Sqlite(file, { timeout });
}

/** One SQLite file, with its statements prepared once. */
export class Database {
  readonly #db: Connection;
  readonly #statements = new Map<string, Statement<SqlValue[]>>();
  readonly #caches: Pick<RowCache<never, unknown>, "beforeWrite" | "clear">[] = [];
  readonly #reportDamage = (): void => this.onDamage?.();
  #cannotOpen: DamageError | undefined;
  /** The damage that the open transaction has met. SQLite then refuses its writes, even if the error was caught. */
  #spoiledBy: DamageError | undefined;
  /** Counts the rollbacks, and the rows that a cluster's copy has taken in. What was read before one may be wrong. */
  invalidations = 0;
  /** Called each time that damage is met. */
  onDamage: (() => void) | undefined;

  constructor(
    readonly file: string,
    schema: Schema,
    access: Access,
  ) {
    const writes = access === "write" || access === "serve";
    this.#db = writes ? openPrivate(file, OPEN_TIMEOUT_MS) : new Sqlite(file, { readonly: true });
    // SQLite's own `lower` knows only ASCII.
    this.#db.function("fold_case", { deterministic: true }, (text: unknown) => String(text).toLowerCase());
    try {
      const version = this.#checkedVersion(schema);
      if (writes) this.#prepareForWriting(schema, version);
      else if (access === "read" && version < (schema.oldestReadable ?? schema.migrations.length))
        throw new StateError(`${file} needs an upgrade: start the gateway once`);
    } catch (error) {
      this.#db.close();
      const failure = this.#failure(error);
      if (access === "serve" && isDamage(failure)) this.#cannotOpen = failure;
      else if (failure instanceof Sqlite.SqliteError) throw new StateError(`Cannot open ${file}: ${failure.message}`);
      else throw failure;
    }
  }

  /** The damage for which it could not be opened. */
  get cannotOpen(): DamageError | undefined {
    return this.#cannotOpen;
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    try {
      return this.#statement(sql).get(...values) as Row | undefined;
    } catch (error) {
      throw this.#failure(error);
    }
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    try {
      return this.#statement(sql).all(...values) as Row[];
    } catch (error) {
      throw this.#failure(error);
    }
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    for (const cache of this.#caches) cache.beforeWrite(sql);
    try {
      return this.#statement(sql).run(...values).changes;
    } catch (error) {
      throw this.#failure(error);
    }
  }

  /** For rows that a turn reads at each step. A reader's stays empty, since another process may be writing. */
  cacheOf<Key, Row>(table: string, ownWrites: readonly string[]): RowCache<Key, Row> {
    const cache = new RowCache<Key, Row>(table, ownWrites, this.#db.readonly ? 0 : CACHED_ROWS);
    this.#caches.push(cache);
    return cache;
  }

  /** Throws if the open transaction has met damage, after which it cannot be committed. */
  checkUnspoiled(): void {
    if (this.#spoiledBy) throw this.#spoiledBy;
  }

  /** The highest ID that a table has ever had. */
  lastId(table: string): number {
    return this.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = ?", table)?.seq ?? 0;
  }

  /** Lets SQL call back, as from a trigger. */
  define(name: string, callback: (...values: SqlValue[]) => SqlValue | undefined): void {
    if (this.#cannotOpen) throw this.#cannotOpen;
    this.#db.function(name, { varargs: true }, callback as (...values: unknown[]) => unknown);
  }

  /** Runs `work` in a transaction, or in a savepoint if one is open. A throw undoes what it wrote. */
  atomically<T>(work: () => T): T {
    const nested = this.#db.inTransaction;
    this.run(nested ? "SAVEPOINT work" : "BEGIN IMMEDIATE");
    if (!nested) this.#spoiledBy = undefined;
    try {
      const result = work();
      this.run(nested ? "RELEASE work" : "COMMIT");
      return result;
    } catch (error) {
      this.invalidations++;
      for (const cache of this.#caches) cache.clear();
      // After some failures, such as a full disk, SQLite has already rolled everything back.
      if (this.#db.inTransaction) this.#db.exec(nested ? "ROLLBACK TO work; RELEASE work" : "ROLLBACK");
      throw error;
    }
  }

  /** Whatever `read` reads is of one moment, although another process may be writing. */
  consistently<T>(read: () => T): T {
    if (this.#cannotOpen) throw this.#cannotOpen;
    return this.#db.transaction(read).deferred();
  }

  /** Writes a compact copy as of one moment, without holding up the writer. */
  copyTo(file: string): void {
    openPrivate(file, 0).close();
    this.run("VACUUM INTO ?", file);
  }

  /** What SQLite finds wrong with the file. */
  damage(): string[] {
    try {
      const rows = this.all<{ integrity_check: string }>("PRAGMA integrity_check");
      return rows.map((row) => row.integrity_check).filter((finding) => finding !== "ok");
    } catch (error) {
      if (isDamage(error)) return [error.detail];
      if (error instanceof Sqlite.SqliteError) return [error.message];
      throw error;
    }
  }

  close(): void {
    this.#db.close();
  }

  #failure(error: unknown): unknown {
    if (!(error instanceof Sqlite.SqliteError && /^SQLITE_(?:CORRUPT|NOTADB)/.test(error.code))) return error;
    this.#spoiledBy = new DamageError(this.file, error.message);
    this.#reportDamage();
    return this.#spoiledBy;
  }

  #statement(sql: string): Statement<SqlValue[]> {
    if (this.#cannotOpen) throw this.#cannotOpen;
    reportDamagedRow = this.#reportDamage;
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare<SqlValue[]>(sql)));
    return statement;
  }

  #pragma(name: string): number {
    return this.#db.pragma(name, { simple: true }) as number;
  }

  #checkedVersion({ applicationId, migrations }: Schema): number {
    const isBlank = this.#pragma("schema_version") === 0 && this.#pragma("application_id") === 0;
    if (!isBlank && this.#pragma("application_id") !== applicationId) {
      throw new StateError(`${this.file} was not created by Chartroom, so it is left alone. Move it away.`);
    }
    const version = this.#pragma("user_version");
    if (version > migrations.length) {
      throw new StateError(`${this.file} was written by a newer Chartroom (format ${version}). Upgrade to open it.`);
    }
    return version;
  }

  #prepareForWriting({ applicationId, migrations }: Schema, version: number): void {
    // On macOS a plain fsync leaves the data in the drive's cache. Elsewhere these do nothing.
    this.#db.pragma("fullfsync = ON");
    this.#db.pragma("checkpoint_fullfsync = ON");
    this.#db.pragma("journal_mode = WAL");
    this.#db.pragma("synchronous = FULL");
    // Each job has a savepoint, whose undo pages would otherwise spill into a temporary file.
    this.#db.pragma("temp_store = MEMORY");
    if (version < migrations.length) {
      this.atomically(() => {
        // In one commit with the tables, so a crash during the first open leaves a blank file and not a foreign one.
        this.#db.pragma(`application_id = ${applicationId}`);
        // Read again under the write lock, in case another process has just migrated.
        for (const migration of migrations.slice(this.#pragma("user_version"))) {
          if (typeof migration === "string") this.#db.exec(migration);
          else migration(this);
        }
        this.#db.pragma(`user_version = ${migrations.length}`);
      });
    }
    // Waiting for a lock here would block the event loop. Callers wait and try again instead.
    this.#db.pragma("busy_timeout = 0");
  }
}

/** Reads a JSON column that this program wrote. */
export function fromJson<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch (error) {
    // SQLite does not notice when the last page of a long row is zeroed. No JSON holds a zero byte.
    if (text.includes("\0")) reportDamagedRow?.();
    throw error;
  }
}

export function fromOptionalJson<T>(text: string | null): T | undefined {
  return text === null ? undefined : fromJson<T>(text);
}

export function toOptionalJson(value: unknown): string | null {
  return value === undefined ? null : JSON.stringify(value);
}
