import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Address } from "../../machines/message.ts";
import { agentDatabaseFile, AgentStore } from "../../storage/agent/store.ts";
import { Imports, type ReadEvents } from "../../storage/legacy/imports.ts";
import { Scratch } from "../../storage/legacy/scratch.ts";
import { readTranscript, type Sink, type TranscriptSource } from "../../storage/legacy/transcript.ts";
import type { Config } from "../config/schema.ts";
import { messageOf } from "../errors.ts";
import { isOriginal, NO_IMPORT_INTO_COPY } from "../host/state.ts";
import { EarlierDeletions } from "./deletions.ts";
import type { LegacyStore } from "./discovery.ts";
import { HEARTBEATS } from "./heartbeats.ts";
import { unusedParts } from "./unused.ts";
import { type ImportStep, type OnProgress, StoreReport } from "./report.ts";
import { type Found, toSession } from "./session.ts";
import { readStore, type StoreReader } from "./store-reader.ts";
import { userEntry } from "./user-entry.ts";

const PROGRESS_EVERY_MS = 2000;
const NOWHERE: Sink = { entry: () => 0, aside: () => undefined };

export interface ImportOptions {
  config: Config;
  registry: ChannelRegistry;
  stateDir: string;
  env: Environment;
  /** A step that only reads adds the last routes that an import would store, by session. */
  routes?: Map<string, Address>;
  /** Leaves out the sessions of other agents. */
  onlyAgent?: string;
  /** Never called on short work. */
  onProgress: OnProgress;
  progressEveryMs?: number;
  /** Where a database is copied to be read. By default the state directory, if the step writes there anyway. */
  copyDir?: string;
}

const percent = (fraction: number): string => `${Math.floor(100 * fraction)}%`;
const bytesOf = ({ ended, current }: Found): number => ended.reduce((sum, { bytes }) => sum + bytes, current.bytes);

/** One step of the import of one store. Only `import` writes, and its caller must hold the state directory's lock. */
class StoreImport {
  readonly #report: StoreReport;
  readonly #scratch = new Scratch();
  readonly #agents = new Map<string, AgentStore>();
  #deletions: EarlierDeletions | undefined;
  #total = { sessions: 0, bytes: 0 };
  /** How far the step has come through the transcripts. */
  #bytesRead = 0;
  #lastProgress = performance.now();

  constructor(
    private readonly store: LegacyStore,
    private readonly step: ImportStep,
    private readonly options: ImportOptions,
  ) {
    this.#report = new StoreReport(store.file, store.agentId);
  }

  async run(): Promise<StoreReport> {
    const writes = this.step === "import";
    const { stateDir, copyDir = writes ? stateDir : tmpdir() } = this.options;
    try {
      if (writes && !isOriginal(stateDir)) throw new Error(NO_IMPORT_INTO_COPY);
      this.#deletions = new EarlierDeletions(stateDir);
      await readStore(this.store, copyDir, (reader) => this.#takeAll(reader));
    } catch (error) {
      this.#report.errors.add(`${this.store.file}: ${messageOf(error)}`);
    } finally {
      for (const { db } of this.#agents.values()) db.close();
      this.#deletions?.close();
      this.#scratch.close();
    }
    return this.#report;
  }

  async #takeAll(reader: StoreReader): Promise<void> {
    const { errors } = this.#report;
    const { file, agentId } = this.store;
    await this.#readRows(reader).catch((error) => errors.add(`${file} cannot be read to its end: ${messageOf(error)}`));
    this.#total.sessions = this.#scratch.countRows();
    for (const session of this.#scratch.rows<Found>()) {
      await this.#take(session, reader).catch((error) => errors.add(`${session.key}: ${messageOf(error)}`));
      // Sessions without a transcript do no I/O, so yield to let process signals be handled.
      await setImmediate();
    }
    if (this.step !== "import") return;
    for (const agent of this.#agents.values()) new Imports(agent).settle();
    if (errors.count + this.#report.ofOtherAgents === 0) this.#importsOf(agentId)?.markDone(file, reader.fingerprint);
  }

  async #readRows(reader: StoreReader): Promise<void> {
    const { store, options } = this;
    const onProblem = (message: string): void => this.#report.warnings.add(message);
    const reading = { ...options, store, reader, at: Math.round(statSync(store.file).mtimeMs), onProblem };
    const addRow = (key: string, value: unknown): void => {
      const session = toSession(reading, key, value);
      if (!session) return;
      if (session.agentId === (options.onlyAgent ?? session.agentId)) {
        const twin = this.#scratch.rowAt<Found>(session.key);
        this.#scratch.addRow(session.key, session.updatedAt, session);
        if (twin && twin.current.sessionId !== session.current.sessionId)
          onProblem(`${session.key}: OpenClaw has two conversations for it, and the older is left out`);
        this.#total.bytes += bytesOf(session);
      } else this.#report.ofOtherAgents++;
    };
    await reader.readRows(addRow, (fraction) => this.#progress(() => `${percent(fraction)} read`));
  }

  async #take(session: Found, reader: StoreReader): Promise<void> {
    const report = this.#report;
    const { step } = this;
    const transcripts = [...session.ended, session.current].filter(({ bytes }) => bytes > 0);
    this.#bytesRead = report.bytes;
    report.sessions++;
    report.transcripts += transcripts.length;
    report.bytes += bytesOf(session);
    this.#progress(() => this.#position());
    const imports = this.#importsOf(session.agentId);
    const asStored = imports?.standing(session) ?? "new";
    const wasDeleted =
      imports?.wasDeleted(session.key) || (asStored !== "current" && (await this.#isDeleted(session, reader, imports)));
    const standing = wasDeleted ? "kept" : asStored;
    report.standing[standing]++;
    report.deleted += wasDeleted ? 1 : 0;
    if (step !== "import" && !wasDeleted && standing !== "current" && session.lastRoute)
      this.options.routes?.set(session.key, session.lastRoute);
    if (wasDeleted || step === "inspect" || (step === "import" && standing === "current")) return;

    for (const loss of [...session.losses, ...unusedParts(this.options, session)])
      report.warnings.add(`${session.key}: ${loss}`);
    const read = this.#readerOf(session, reader);
    if (step === "import" && imports) {
      const isUsed = standing === "kept";
      const events = await (isUsed ? imports.merge(session, read, this.#scratch) : imports.write(session, read));
      report.events += events;
      report.imported++;
      return;
    }
    if (step === "dry-run") {
      for (const transcript of transcripts) {
        const events = await read(transcript, NOWHERE);
        report.events += events;
      }
      return;
    }

    if (!imports || standing === "new") throw new Error("is not in the database");
    if (standing === "kept") throw new Error("has been used here, and lacks some of what OpenClaw has");
    const { events, stored } = await imports.compare(session, read, this.#scratch);
    report.events += events;
    if (stored !== events)
      throw new Error(`has ${events} events in OpenClaw's transcript and ${stored} in the database`);
    if (standing === "changed") throw new Error("has changed since it was imported");
    report.validated++;
  }

  /** An import notes it for good, since the deletion's own digests expire. */
  async #isDeleted(session: Found, reader: StoreReader, imports?: Imports): Promise<boolean> {
    const reason = await this.#deletions?.reasonAgainst(session, reader);
    if (reason === undefined) return false;
    this.#report.warnings.add(`${session.key}: OpenClaw's history is left out, since ${reason}`);
    if (this.step === "import") imports?.noteDeleted(session.key);
    return true;
  }

  #readerOf(session: Found, reader: StoreReader): ReadEvents {
    const place = { ...this.options, session, readsFiles: this.step === "import" };
    return async (transcript, sink) => {
      const { name, bytes } = transcript;
      if (bytes === 0) return 0;
      const start = this.#bytesRead;
      const source: TranscriptSource = {
        name,
        bytes,
        lines: () => reader.lines(transcript),
        userEntry: (message, at) => userEntry(place, message, at),
        heartbeats: HEARTBEATS,
        at: session.lastInteractionAt,
        scratch: this.#scratch,
        onProblem: (message) => this.#report.warnings.add(message),
        onProgress: (fraction) => {
          this.#bytesRead = start + fraction * bytes;
          this.#progress(() => `${this.#position()}, ${percent(fraction)} of it`);
        },
      };
      return readTranscript(source, sink);
    };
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
    return `session ${this.#report.sessions} of ${this.#total.sessions}`;
  }

  #progress(describe: () => string): void {
    const { progressEveryMs = PROGRESS_EVERY_MS } = this.options;
    if (performance.now() - this.#lastProgress < progressEveryMs) return;
    this.#lastProgress = performance.now();
    this.options.onProgress(`${this.store.file}: ${describe()}`, this.#bytesRead / (this.#total.bytes || 1));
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
