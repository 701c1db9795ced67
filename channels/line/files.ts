import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { AccountContext, ServedFile } from "../contract.ts";
import { isSecret } from "../shared/secret.ts";
import { expandHome } from "../shared/settings.ts";
import type { Signer } from "./signer.ts";

const DAY_MS = 86_400_000;
export const KEPT_DAYS = 7;
const LIMITS = { bytes: 500 * 1024 * 1024, files: 2000 };

/** Its last day, its send and a signature. It is the file's name on disk too, with a suffix while it is written. */
const TOKEN = /^(\d{5})-([\da-f]{16})-([\da-f]{32})(?:\.[\da-f-]{36})?$/;

const today = (): number => Math.floor(Date.now() / DAY_MS);

/**
 * The files that LINE and its users fetch. All that is needed to serve one is in its address and its folder, so any
 * gateway that has the folder can, also after a restart.
 */
export class Files {
  constructor(
    private readonly account: Pick<AccountContext, "stateDir" | "accountId">,
    private readonly mediaDir: string | undefined,
    private readonly sign: Signer,
    private readonly limits = LIMITS,
  ) {}

  get folder(): string {
    return resolve(this.account.stateDir, expandHome(this.mediaDir ?? join("media", "line")), this.account.accountId);
  }

  /** Returns the query that finds it. Another attempt at the send `key` on the same day gets the same one. */
  async put(key: string, name: string, bytes: Uint8Array): Promise<URLSearchParams> {
    const lastDay = String(today() + KEPT_DAYS);
    const id = this.#idOf(key);
    const file = `${lastDay}-${id}-${this.sign("file", lastDay, id, name)}`;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.prune(bytes.length);
    // LINE may be reading what an earlier attempt wrote.
    const unfinished = join(this.folder, `${file}.${randomUUID()}`);
    try {
      await writeFile(unfinished, bytes, { mode: 0o600, flush: true });
      await rename(unfinished, join(this.folder, file));
    } finally {
      await rm(unfinished, { force: true });
    }
    return new URLSearchParams({ file, name });
  }

  /** `missing` is for an address that is ours and has not expired, but whose file is not here. */
  async find(query: URLSearchParams): Promise<ServedFile | "missing" | undefined> {
    const fileName = query.get("name") ?? "";
    const [, lastDay = "", id = "", signature] = TOKEN.exec(query.get("file") ?? "") ?? [];
    if (!isSecret(signature, this.sign("file", lastDay, id, fileName)) || Number(lastDay) < today()) return undefined;
    const path = join(this.folder, `${lastDay}-${id}-${signature}`);
    return (await stat(path).catch(ifGone)) ? { path, fileName } : "missing";
  }

  /** Deletes the files and previews of these sends. */
  async discard(keys: readonly string[]): Promise<void> {
    const ids = new Set(keys.map((key) => this.#idOf(key)));
    for (const name of (await readdir(this.folder).catch(ifGone)) ?? [])
      if (ids.has(TOKEN.exec(name)?.[2] ?? "")) await rm(join(this.folder, name), { force: true });
  }

  /** Deletes what has expired, and then the oldest until there is room for a file of this size. */
  async prune(roomFor = 0): Promise<void> {
    const names = ((await readdir(this.folder).catch(ifGone)) ?? []).filter((name) => TOKEN.test(name));
    const files = await Promise.all(
      names.map(async (name) => ({ name, stats: await stat(join(this.folder, name)).catch(ifGone) })),
    );
    files.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
    let bytes = roomFor;
    let count = roomFor > 0 ? 1 : 0;
    for (const { name, stats } of files) {
      bytes += stats?.size ?? 0;
      count++;
      const isKept = Number.parseInt(name) >= today() && bytes <= this.limits.bytes && count <= this.limits.files;
      if (!isKept) await rm(join(this.folder, name), { force: true });
    }
  }

  #idOf(key: string): string {
    return this.sign("send", key).slice(0, 16);
  }
}

/** Another gateway may prune the same folder. */
function ifGone(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT") return undefined;
  throw error;
}
