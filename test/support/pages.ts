import { closeSync, openSync, writeSync } from "node:fs";
import { Sqlite } from "../../storage/sqlite.ts";

const PAGE_BYTES = 4096;

/** Each page of a database with its table or index, after moving all that the log holds into the file. */
export function pagesOf(file) {
  const db = new Sqlite(file);
  try {
    db.pragma("wal_checkpoint(TRUNCATE)");
    return db.prepare("SELECT name, pageno AS number, pagetype AS type FROM dbstat ORDER BY name, path").all();
  } finally {
    db.close();
  }
}

export const leavesOf = (file, name) => pagesOf(file).filter((page) => page.name === name && page.type === "leaf");

export function zeroPage(file, { number }) {
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(PAGE_BYTES), 0, PAGE_BYTES, (number - 1) * PAGE_BYTES);
  closeSync(descriptor);
}
