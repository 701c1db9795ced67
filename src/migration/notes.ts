import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { storedAgentIds } from "../../storage/agent/store.ts";
import { sharedDatabaseFile } from "../../storage/shared/store.ts";
import { replaceFile } from "../../storage/sync.ts";
import { UserError } from "../errors.ts";

/** Lines of a room's pending history that another session has been shown, and that `to` is yet to delete. */
export interface HistoryTaken {
  to: string;
  source: string;
  ids: number[];
}

/** What a migration keeps beside its databases, for when it is run again. */
export interface Notes {
  taken: HistoryTaken[];
  /** Set once the copy is whole. It has the version of each scope. */
  copy?: { versions: [scope: string, version: number][]; rows: number };
}

const fileIn = (folder: string): string => join(folder, "format-1.json");

/** A copy replaces the folder's databases, so a folder that has someone else's is refused. */
export function readNotes(folder: string): Notes {
  if (existsSync(fileIn(folder))) return JSON.parse(readFileSync(fileIn(folder), "utf8")) as Notes;
  if (existsSync(sharedDatabaseFile(folder)) || storedAgentIds(folder).length > 0)
    throw new UserError(`${folder} holds databases that no migration wrote. Move it away.`);
  return { taken: [] };
}

export function saveNotes(folder: string, notes: Notes): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  replaceFile(fileIn(folder), JSON.stringify(notes));
}
