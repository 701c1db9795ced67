import { existsSync } from "node:fs";
import { join } from "node:path";
import { clearDamageNote, isStillDamaged, noteDamage } from "./damage-note.ts";
import type { Database } from "./database.ts";
import { damaged, LOCK_FIX, rescueFix, type StorageFault } from "./faults.ts";
import { LOCK_FILE } from "./lock.ts";
import { OpenFiles } from "./open-files.ts";
import { rescue } from "./rescue.ts";

/** Knows what is wrong with the files of a state directory whose lock this process has just taken. */
export class StorageHealth {
  readonly #files: OpenFiles;
  readonly #lockFile: string;
  readonly #databases: Database[] = [];
  readonly #damaged = new Map<Database, StorageFault>();
  /** By the database's or the lock's path. */
  readonly #lost = new Map<string, StorageFault>();
  #report: ((fault: StorageFault) => void) | undefined;
  #isClosed = false;

  constructor(private readonly stateDir: string) {
    this.#files = new OpenFiles(stateDir);
    this.#lockFile = join(stateDir, LOCK_FILE);
    this.#files.add(this.#lockFile);
  }

  watch(db: Database): void {
    this.#databases.push(db);
    if (!db.cannotOpen) this.#files.add(db.file, `${db.file}-wal`);
    if (db.cannotOpen || isStillDamaged(db)) this.#foundDamage(db);
    else clearDamageNote(db.file);
    db.onDamage = () => this.#foundDamage(db);
  }

  /** `report` hears of each fault once, also of those that are known already. */
  onFault(report: (fault: StorageFault) => void): void {
    this.#report = report;
    for (const fault of this.#damaged.values()) report(fault);
  }

  isDamaged(db: Database): boolean {
    return this.#damaged.has(db);
  }

  /** Why nothing may be committed to `db`, if so. It costs three `stat` calls. */
  lossAffecting(db: Database): StorageFault | undefined {
    return this.#lossOf(db) ?? this.#lossOfLock();
  }

  faults(): StorageFault[] {
    const losses = this.#isClosed ? [] : [...this.#databases.map((db) => this.#lossOf(db)), this.#lossOfLock()];
    return [...losses.filter((loss) => loss !== undefined), ...this.#damaged.values()];
  }

  /** Called before the databases close, which is the last chance to save one. */
  close(): void {
    // Whoever deletes the whole directory and stops the gateway does not want it back.
    if (existsSync(this.stateDir)) this.faults();
    if (!this.#isClosed && !this.#files.lossOf(this.#lockFile)) this.#files.close();
    this.#isClosed = true;
  }

  #foundDamage(db: Database): void {
    if (this.#damaged.has(db)) return;
    const fault = damaged(db.file);
    this.#damaged.set(db, fault);
    noteDamage(db.file);
    this.#report?.(fault);
  }

  #lossOfLock(): StorageFault | undefined {
    return this.#check(this.#lockFile, [this.#lockFile], () => LOCK_FIX);
  }

  #lossOf(db: Database): StorageFault | undefined {
    return this.#check(db.file, [db.file, `${db.file}-wal`], () => {
      // Nothing is committed from now on, so one copy holds all.
      try {
        return rescueFix(db.file, rescue(db));
      } catch (error) {
        const { code = "it is damaged" } = error as { code?: string };
        return `Nothing more is acknowledged into it, and what it held could not be saved (${code}). Put the file back, or stop the gateway and run chartroom restore with a backup.`;
      }
    });
  }

  /** A file that is moved back is no longer lost. */
  #check(name: string, files: string[], fix: () => string): StorageFault | undefined {
    const [loss] = files.flatMap((file) => this.#files.lossOf(file) ?? []);
    if (!loss) return void this.#lost.delete(name);
    const known = this.#lost.get(name);
    if (known) return known;
    const fault = { ...loss, fix: fix() };
    this.#lost.set(name, fault);
    this.#report?.(fault);
    return fault;
  }
}
