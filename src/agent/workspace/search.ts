import type { Stats } from "node:fs";
import { posix } from "node:path";
import { type Hit, MemoryIndex, type Passage } from "../../../storage/memory-index.ts";
import { getOrCreate } from "../../config/setting.ts";
import { entriesOf, settledVersion, statsOf, versionOf } from "./disk.ts";
import { isPrivateName } from "./private-files.ts";
import { inSlices } from "./slices.ts";
import { causeOf, decode, isMarkdown, readBytes, withLineFeeds } from "./text.ts";
import { type Located, OPENCLAWS_INBOX, type Workspace } from "./workspace.ts";

export const SEARCH_LIMITS = { entries: 50_000, files: 5000, bytes: 32 * 2 ** 20 };
/** A file is read and split in one go, while everything else waits. */
const MOST_FILE_MB = 2;
const PASSAGE_CHARS = 700;
const PASSAGES_AT_ONCE = 50;

/** Runs of lines, each ending before a heading or once it is long enough. A longer line is split between words. */
export function passagesOf(text: string): Passage[] {
  const pieces = new RegExp(String.raw`.{1,${PASSAGE_CHARS}}(?:\s|$)|.{1,${PASSAGE_CHARS}}`, "gsu");
  const passages: Passage[] = [];
  for (const [index, line] of withLineFeeds(text).split("\n").entries()) {
    for (const piece of line.length > PASSAGE_CHARS ? (line.match(pieces) ?? []) : [line]) {
      if (piece.trim() === "") continue;
      const last = passages.at(-1);
      const joint = "\n".repeat(last ? index + 1 - last.lastLine : 0);
      if (last && !/^#{1,6} /.test(piece) && last.text.length + joint.length + piece.length <= PASSAGE_CHARS)
        Object.assign(last, { lastLine: index + 1, text: last.text + joint + piece });
      else passages.push({ firstLine: index + 1, lastLine: index + 1, text: piece });
    }
  }
  return passages;
}

export interface Found {
  hits: Hit[];
  /** For the operator: what was not searched. */
  gaps: string[];
}

/** The index of one workspace. Each search first brings it up to date, so it needs no watcher. */
export class MemorySearch {
  readonly #index = new MemoryIndex();
  /** What is indexed, by name. A file without a version is read again. */
  readonly #versions = new Map<string, string | undefined>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly limits = SEARCH_LIMITS) {}

  search(
    workspace: Workspace,
    request: { query: string; limit: number; isPrivate: boolean },
    signal: AbortSignal,
  ): Promise<Found> {
    const { query, limit, isPrivate } = request;
    const found = this.#last.then(async () => {
      const gaps = await this.#refresh(workspace, signal);
      const verdicts = new Map<string, boolean>();
      // The name alone spares a room's search a look at the disk for each of thousands of notes.
      const isOpen = (name: string): boolean =>
        (isPrivate || !isPrivateName(name)) && typeof workspace.find(`./${name}`, isPrivate) !== "string";
      const mayShow = (name: string): boolean => getOrCreate(verdicts, name, () => isOpen(name));
      return { hits: this.#index.search(query, limit, mayShow), gaps };
    });
    this.#last = found.catch(() => {});
    return found;
  }

  async close(): Promise<void> {
    await this.#last;
    this.#index.close();
  }

  /** The top folder first, then the daily notes from the newest, then the rest. `undefined` marks the end of a folder. */
  *#markdownIn(workspace: Workspace, gaps: string[]): Generator<Located | undefined> {
    const folders = [""];
    const walked = new Set<string>();
    let entries = 0;
    const locate = (name: string): Located | undefined => {
      const found = workspace.find(`./${name}`, true);
      return typeof found === "string" ? undefined : found;
    };
    for (let next = folders.shift(); next !== undefined; next = folders.shift()) {
      const folder = locate(next);
      if (!folder?.stats?.isDirectory() || walked.has(folder.real) || OPENCLAWS_INBOX.test(folder.name)) continue;
      walked.add(folder.real);
      for (const entry of entriesOf(folder.real).sort((a, b) => (a.name < b.name ? 1 : -1))) {
        if (++entries > this.limits.entries) return void gaps.push(`it has more than ${this.limits.entries} files`);
        if (entry.name.startsWith(".")) continue;
        const written = posix.join(next, entry.name);
        const [name, real] = [posix.join(folder.name, entry.name), posix.join(folder.real, entry.name)];
        if (entry.isFile() && !isMarkdown(name)) continue;
        const stats = entry.isFile() ? statsOf(real) : undefined;
        // What has not changed has been checked, and a hit is checked again.
        if (stats && this.#versions.get(name) === versionOf(stats)) yield { name, real, stats };
        else if (!entry.isDirectory() && isMarkdown(name)) yield locate(written);
        else folders[/^memory(?:\/|$)/.test(written) ? "unshift" : "push"](written);
      }
      yield undefined;
    }
  }

  async #read(name: string, real: string, stats: Stats, giveWay: () => Promise<void>): Promise<void> {
    const version = settledVersion(stats);
    const passages = passagesOf(decode(readBytes(real, MOST_FILE_MB))?.text ?? "");
    this.#versions.set(name, undefined);
    this.#index.remove(name);
    for (let at = 0; at < passages.length; at += PASSAGES_AT_ONCE) {
      await giveWay();
      this.#index.add(name, passages.slice(at, at + PASSAGES_AT_ONCE));
    }
    this.#versions.set(name, version);
  }

  async #refresh(workspace: Workspace, signal: AbortSignal): Promise<string[]> {
    const gaps: string[] = [];
    const present = new Set<string>();
    let bytes = 0;
    const giveWay = inSlices(signal);
    for (const file of this.#markdownIn(workspace, gaps)) {
      await giveWay();
      if (!file?.stats?.isFile() || present.has(file.name)) continue;
      const { name, real, stats } = file;
      if (present.size >= this.limits.files) {
        gaps.push(`it has more than ${this.limits.files} Markdown files`);
        break;
      }
      try {
        if (bytes + stats.size > this.limits.bytes)
          gaps.push(`its Markdown is more than ${this.limits.bytes / 2 ** 20} MB`);
        else {
          if (this.#versions.get(name) !== versionOf(stats)) await this.#read(name, real, stats, giveWay);
          present.add(name);
          bytes += stats.size;
        }
      } catch (error) {
        signal.throwIfAborted();
        gaps.push(`${JSON.stringify(name)} is left out, because ${causeOf(error)}`);
      }
    }
    for (const name of this.#versions.keys()) {
      if (present.has(name)) continue;
      this.#index.remove(name);
      this.#versions.delete(name);
      await giveWay();
    }
    return [...new Set(gaps)];
  }
}
