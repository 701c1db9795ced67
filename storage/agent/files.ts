import { createHash } from "node:crypto";
import type { TranscriptEntry } from "../../machines/transcript.ts";
import { type Database, fromJson } from "../database.ts";

/** What a transcript row holds in the place of a file's `data`. */
interface Reference {
  /** The SHA-256 of what is stored. */
  digest: string;
  /** Of the `data`. */
  length: number;
  /** The `data` was not plain base64, so it is stored as the text that it was. */
  isText?: true;
}

/** An image, its small copy, a PDF, or a file for the person. */
interface Holder {
  data: string | Reference;
}

const references = new WeakMap<object, Reference>();

/** The size of a file. A stored one is not read for this. */
export function bytesIn(file: { data: string }): number {
  return Math.ceil(((references.get(file) ?? file.data).length * 3) / 4);
}

function holdersIn(entry: TranscriptEntry): Holder[] {
  if (entry.role !== "user" && entry.role !== "toolResult") return [];
  const images = entry.content.filter((part) => part.type === "image");
  const media = entry.role === "toolResult" ? (entry.media ?? []) : [];
  const pdfs = entry.content.flatMap((part) =>
    "pdf" in part ? [part.pdf.file ?? [], part.pdf.pictures ?? []].flat() : [],
  );
  return [...images, ...images.flatMap(({ smallCopy }) => smallCopy ?? []), ...pdfs, ...media].filter(Boolean);
}

/** The files of transcript entries, each stored once under its digest. A trigger deletes one with its last entry. */
export class Files {
  constructor(private readonly db: Database) {}

  /** Stores an entry's files for the row `entryId`, and returns the JSON for that row. */
  store(entryId: number, entry: TranscriptEntry): string {
    const stored = new Map<object, Reference>();
    for (const holder of holdersIn(entry))
      if (typeof holder.data === "string") stored.set(holder, this.#add(entryId, holder.data));
    if (stored.size === 0) return JSON.stringify(entry);
    return JSON.stringify(entry, function (this: object, key, value: unknown) {
      return key === "data" ? (stored.get(this) ?? value) : value;
    });
  }

  /** Lets go of a row's files before the row is written anew. */
  release(entryId: number): void {
    this.db.run("DELETE FROM entry_files WHERE entry_id = ?", entryId);
  }

  /** As `store`, for a row that is written anew. The old files go last, since `entry` may still have to read them. */
  replace(entryId: number, entry: TranscriptEntry): string {
    const json = this.store(entryId, entry);
    this.db.run("DELETE FROM entry_files WHERE entry_id = ? AND instr(?, digest) = 0", entryId, json);
    return json;
  }

  /** The entry in a row. Each `data` in it is a getter, which reads the file and does not keep it. */
  entryIn(json: string): TranscriptEntry {
    const entry = fromJson<TranscriptEntry>(json);
    for (const holder of holdersIn(entry)) {
      const reference = holder.data;
      if (typeof reference !== "object" || !reference?.digest) continue;
      references.set(holder, reference);
      Object.defineProperty(holder, "data", { get: () => this.#read(reference) });
    }
    return entry;
  }

  /** As `store`, for a row's JSON. A row that cannot be read stays as it is, so that the damage does not spread. */
  moveOut(entryId: number, json: string): string {
    const entry = this.#withFiles(json);
    return entry ? this.store(entryId, entry) : json;
  }

  /** A row's JSON with the files in it. */
  inlined(json: string): string {
    const entry = this.#withFiles(json);
    return entry ? JSON.stringify(entry) : json;
  }

  #withFiles(json: string): TranscriptEntry | undefined {
    if (!json.includes('"data":')) return undefined;
    try {
      return this.entryIn(json);
    } catch {
      return undefined;
    }
  }

  #add(entryId: number, data: string): Reference {
    const decoded = Buffer.from(data, "base64");
    const isText = decoded.toString("base64") !== data;
    const bytes = isText ? Buffer.from(data) : decoded;
    const digest = createHash("sha256").update(bytes).digest("base64url");
    this.db.run("INSERT INTO files VALUES (?, ?) ON CONFLICT DO NOTHING", digest, bytes);
    this.db.run("INSERT INTO entry_files VALUES (?, ?) ON CONFLICT DO NOTHING", entryId, digest);
    return { digest, length: data.length, ...(isText && { isText }) };
  }

  #read({ digest, isText }: Reference): string {
    const row = this.db.get<{ bytes: Buffer }>("SELECT bytes FROM files WHERE digest = ?", digest);
    if (!row) throw new Error(`The file ${digest} is not in ${this.db.file}`);
    return row.bytes.toString(isText ? "utf8" : "base64");
  }
}
