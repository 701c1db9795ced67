import { inGroups } from "../../storage/replica/pages.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { quoted } from "../cluster/restate.ts";
import { UserError } from "../errors.ts";
import { type Admin, quotedList, removeAll } from "./admin.ts";

// A scope is one `Session` object. Its state is a `RowChange` under a key that begins with `[` for each row, its last
// commits under `commit/<version>`, and a `head`.

/** Restate's nodes pass each other at most 32 MiB at a time, and a query that needs more fails. */
const PAGE_BYTES = 24 * 1024 * 1024;
const SCOPES_PER_PAGE = 500;
const IS_ROW = "starts_with(key, '[')";
/** What an entry adds to an answer. */
const BYTES = "value_length + key_length + octet_length(service_key) + 128";

export interface OldScope {
  scope: string;
  /** Of its newest commit. That is stored first, so the head and the rows may be behind it. */
  version: number;
  rows: number;
  /** Of all its entries. */
  bytes: number;
}

/** Changes to be written in this order. */
export type Page = { scope: string; changes: RowChange[] }[];

interface Entry {
  scope: string;
  key: string;
  value: string;
}

/** Restate's `scope` is unrelated to ours. Unless it is said to be null, a look-up by key scans the whole table. */
const stateOf = (name: string): string =>
  `FROM state WHERE service_name = ${quoted(`${name}Session`)} AND scope IS NULL`;

const commitKey = ({ version }: OldScope): string => `commit/${version}`;

/** One scan of the table, which reads no values out. */
export function oldScopes(admin: Admin, name: string): Promise<OldScope[]> {
  return admin.query(`
    SELECT service_key AS scope, count(*) FILTER (WHERE ${IS_ROW}) AS rows, CAST(sum(${BYTES}) AS BIGINT) AS bytes,
      max(CASE WHEN starts_with(key, 'commit/') THEN CAST(substr(key, 8) AS BIGINT) ELSE 0 END) AS version
    ${stateOf(name)} GROUP BY service_key ORDER BY service_key`);
}

/** An item that is larger than a page gets one to itself. */
/** Each item counts for at least its share of a page, so that no page has more than `most`. */
const inPages = <Item extends { bytes: number }>(items: readonly Item[], most = Infinity): Generator<Item[]> =>
  inGroups(items, PAGE_BYTES, ({ bytes }) => Math.max(bytes, PAGE_BYTES / most));

function entriesOf(admin: Admin, name: string, scopes: OldScope[], condition: string): Promise<Entry[]> {
  return admin.query(`SELECT service_key AS scope, key, value_utf8 AS value ${stateOf(name)}
                      AND service_key IN ${quotedList(scopes.map(({ scope }) => scope))} AND (${condition})`);
}

const isRow = ({ key }: Entry): boolean => key.startsWith("[");
const rowsIn = (entries: Entry[]): RowChange[] =>
  entries.filter(isRow).map(({ value }) => JSON.parse(value) as RowChange);

function commitIn(entries: Entry[], scope: OldScope): RowChange[] {
  if (scope.version === 0) return [];
  const entry = entries.find(({ key }) => key === commitKey(scope));
  if (!entry) throw changedMeanwhile(scope.scope);
  return (JSON.parse(entry.value) as { rows: RowChange[] }).rows;
}

export function changedMeanwhile(scope: string): Error {
  return new UserError(`${scope} changed while it was being copied. Stop every gateway, and try again.`);
}

async function readSmall(admin: Admin, name: string, scopes: OldScope[]): Promise<Page> {
  const entries = new Map(scopes.map(({ scope }) => [scope, [] as Entry[]]));
  const wanted = `${IS_ROW} OR key IN ${quotedList([...new Set(scopes.map(commitKey))])}`;
  for (const entry of await entriesOf(admin, name, scopes, wanted)) entries.get(entry.scope)?.push(entry);
  return scopes.map((old) => {
    const own = entries.get(old.scope) ?? [];
    const rows = rowsIn(own);
    if (rows.length !== old.rows) throw changedMeanwhile(old.scope);
    return { scope: old.scope, changes: [...rows, ...commitIn(own, old)] };
  });
}

/** Restate cannot seek within an object, so it scans this one for each page. */
async function* readLarge(admin: Admin, name: string, old: OldScope): AsyncGenerator<Page> {
  const { scope } = old;
  const keys = await admin.query<{ key: string; bytes: number }>(
    `SELECT key, CAST(${BYTES} AS BIGINT) AS bytes ${stateOf(name)} AND service_key = ${quoted(scope)} AND ${IS_ROW}
     ORDER BY key`,
  );
  for (const page of inPages(keys)) {
    const range = `key BETWEEN ${quoted(page[0]?.key ?? "")} AND ${quoted(page.at(-1)?.key ?? "")}`;
    const changes = rowsIn(await entriesOf(admin, name, [old], range));
    if (changes.length !== page.length) throw changedMeanwhile(scope);
    yield [{ scope, changes }];
  }
  yield [{ scope, changes: commitIn(await entriesOf(admin, name, [old], `key = ${quoted(commitKey(old))}`), old) }];
}

/** Each scope's rows, and then its newest commit, since an invocation may have stopped half-way through storing that. */
export async function* readScopes(admin: Admin, name: string, scopes: OldScope[]): AsyncGenerator<Page> {
  for (const page of inPages(scopes, SCOPES_PER_PAGE)) {
    const large = page.find(({ bytes }) => bytes > PAGE_BYTES);
    if (large) yield* readLarge(admin, name, large);
    else yield await readSmall(admin, name, page);
  }
}

/**
 * Deletes the state of every `Session` object, whether or not the service is still registered. Its invocations have to
 * have ended. The hub is left alone, since the admin API can only replace the whole state of an object.
 */
export async function deleteOldState(admin: Admin, name: string): Promise<void> {
  const sql = `SELECT DISTINCT service_key AS scope ${stateOf(name)}`;
  await removeAll(
    "sessions of format 1",
    async () => (await admin.query<{ scope: string }>(sql)).map(({ scope }) => scope),
    (scope) => admin.request("POST", `services/${name}Session/state`, { object_key: scope, new_state: {} }),
  );
}
