import { existsSync, statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { agentDatabaseFile, AgentStore } from "../../storage/agent/store.ts";
import { Imports } from "../../storage/legacy/imports.ts";
import { Scratch } from "../../storage/legacy/scratch.ts";
import { readStoreFile } from "../../storage/legacy/store-file.ts";
import { type LegacyEvent, readTranscript } from "../../storage/legacy/transcript.ts";
import type { Config } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import { isOriginal, NO_IMPORT_INTO_COPY } from "../host/state.ts";
import { fingerprintOf, type LegacyStore } from "./discovery.ts";
import { type ImportStep, StoreReport } from "./report.ts";
import { type Found, toSession } from "./session.ts";

const PROGRESS_EVERY_MS = 2000;

export interface ImportOptions {
  config: Config;
  registry: ChannelRegistry;
  stateDir: string;
  /** Leaves out the sessions of other agents. */
  onlyAgent?: string;
  /** Called every few seconds, so never on short work. */
  onProgress(message: string): void;
}

const percent = (fraction: number): string => `${Math.floor(100 * fraction)}%`;

/** One step of the import of one store. Only `import` writes, and its caller must hold the state directory's lock. */
class StoreImport {
  readonly #report: StoreReport;
  readonly #scratch = new Scratch();
  readonly #agents = new Map<string, AgentStore>();
  #total = 0;
  #lastProgress = performance.now();

  constructor(
    private readonly store: LegacyStore,
    private readonly step: ImportStep,
    private readonly options: ImportOptions,
  ) {
    this.#report = new StoreReport(store.file, store.agentId);
  }

  async run(): Promise<StoreReport> {
    const { errors } = this.#report;
    const { file, agentId } = this.store;
    try {
      if (this.step === "import" && !isOriginal(this.options.stateDir)) throw new Error(NO_IMPORT_INTO_COPY);
      const fingerprint = fingerprintOf(this.store);
      await this.#readRows().catch((error) => errors.add(`${file} cannot be read to its end: ${messageOf(error)}`));
      this.#total = this.#scratch.countRows();
      for (const session of this.#scratch.rows<Found>()) {
        await this.#take(session).catch((error) => errors.add(`${session.key}: ${messageOf(error)}`));
        // Sessions without a transcript do no I/O, so yield to let process signals be handled.
        await setImmediate();
      }
      if (this.step === "import") {
        for (const agent of this.#agents.values()) new Imports(agent).settle();
        if (errors.count + this.#report.ofOtherAgents === 0) this.#importsOf(agentId)?.markDone(file, fingerprint);
      }
    } catch (error) {
      errors.add(`${file}: ${messageOf(error)}`);
    } finally {
      for (const { db } of this.#agents.values()) db.close();
      this.#scratch.close();
    }
    return this.#report;
  }

  async #readRows(): Promise<void> {
    const { store, options } = this;
    const onProblem = (message: string): void => this.#report.warnings.add(message);
    const reading = { ...options, store, at: Math.round(statSync(store.file).mtimeMs), onProblem };
    const addRow = (key: string, value: unknown): void => {
      const session = toSession(reading, key, value);
      if (!session) return;
      if (session.agentId !== (options.onlyAgent ?? session.agentId)) this.#report.ofOtherAgents++;
      else this.#scratch.addRow(session.key, session.updatedAt, session);
    };
    await readStoreFile(store.file, addRow, (fraction) => this.#progress(() => `${percent(fraction)} read`));
  }

  async #take(session: Found): Promise<void> {
    const report = this.#report;
    const { step } = this;
    const bytes = session.transcript?.bytes ?? 0;
    report.sessions++;
    report.transcripts += session.transcript ? 1 : 0;
    report.bytes += bytes;
    this.#progress(() => this.#position());
    const imports = this.#importsOf(session.agentId);
    const wasDeleted = imports?.wasDeleted(session.key);
    const standing = wasDeleted ? "kept" : (imports?.standing(session, bytes) ?? "new");
    report.standing[standing]++;
    if (wasDeleted) return;
    if (step === "inspect" || (step === "import" && (standing === "current" || standing === "kept"))) return;

    for (const loss of session.losses) report.warnings.add(`${session.key}: ${loss}`);
    if (step === "import" && imports) {
      const written = await imports.write(session, bytes, (firstId) => this.#eventsOf(session, firstId));
      report.events += written;
      report.imported++;
      return;
    }
    let events = 0;
    for await (const _ of this.#eventsOf(session)) events++;
    report.events += events;
    if (step !== "validate") return;

    const stored = imports?.storedEvents(session.key);
    if (standing === "kept") throw new Error("has been used here, so what OpenClaw has added to it was not imported");
    if (stored === undefined) throw new Error("is not in the database");
    if (stored !== events)
      throw new Error(`has ${events} events in OpenClaw's transcript and ${stored} in the database`);
    if (standing === "changed") throw new Error("has changed since it was imported");
    report.validated++;
  }

  async *#eventsOf({ transcript, origin, lastInteractionAt }: Found, firstId?: number): AsyncGenerator<LegacyEvent> {
    if (!transcript) return;
    const source = {
      ...transcript,
      channel: origin?.channel ?? "imported",
      at: lastInteractionAt,
      scratch: this.#scratch,
      onProblem: (message: string) => this.#report.warnings.add(message),
      onProgress: (fraction: number) => this.#progress(() => `${this.#position()}, ${percent(fraction)} of it`),
    };
    yield* readTranscript(source, firstId);
  }

  /** A step that only reads does not create a database. */
  #importsOf(agentId: string): Imports | undefined {
    const { stateDir } = this.options;
    const open = this.#agents.get(agentId);
    if (open) return new Imports(open);
    const writes = this.step === "import";
    if (!writes && !existsSync(agentDatabaseFile(stateDir, agentId))) return undefined;
    const agent = new AgentStore(stateDir, agentId, writes ? "write" : "read");
    this.#agents.set(agentId, agent);
    const imports = new Imports(agent);
    if (writes) imports.deferSync();
    return imports;
  }

  #position(): string {
    return `session ${this.#report.sessions} of ${this.#total}`;
  }

  #progress(describe: () => string): void {
    if (performance.now() - this.#lastProgress < PROGRESS_EVERY_MS) return;
    this.#lastProgress = performance.now();
    this.options.onProgress(`${this.store.file}: ${describe()}`);
  }
}

/** Never rejects: a failure is recorded in its store's report. */
export async function runImportStep(
  step: ImportStep,
  stores: readonly LegacyStore[],
  options: ImportOptions,
): Promise<StoreReport[]> {
  const reports: StoreReport[] = [];
  for (const store of stores) reports.push(await new StoreImport(store, step, options).run());
  return reports;
}
