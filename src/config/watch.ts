import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { PROXY_VARIABLES } from "../../channels/shared/proxy/rules.ts";
import { messageOf } from "../errors.ts";
import { ConfigError } from "./findings.ts";
import { valueAt } from "./key-path.ts";
import type { ParsedConfig } from "./parse.ts";

const POLL_MS = 500;
/** Editors write a file in several steps, and a half-written one would only be reported as invalid. */
const SETTLE_MS = 150;

/**
 * Has the config read again when one of its files is saved, created or deleted. Polling goes by the path, so it also
 * sees a file replaced by a rename, a symbolic link that is pointed elsewhere, and a mounted volume.
 */
export class ConfigWatch {
  #files: readonly string[] = [];
  #timer: NodeJS.Timeout | undefined;
  #problem: string | undefined;

  constructor(
    private readonly read: () => void,
    private readonly refused: (problem: string) => void,
  ) {}

  /** Watches these files and no others. */
  follow(files: readonly string[]): void {
    const added = files.filter((file) => !this.#files.includes(file));
    for (const file of this.#files) if (!files.includes(file)) unwatchFile(file, this.#saved);
    for (const file of new Set(added)) watchFile(file, { interval: POLL_MS }, this.#saved);
    this.#files = files;
    // One may have been saved between being read and being watched.
    if (added.length > 0) this.#readIn(POLL_MS);
  }

  close(): void {
    this.follow([]);
    clearTimeout(this.#timer);
  }

  readonly #saved = (): void => this.#readIn(SETTLE_MS);

  #readIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#tryRead(), ms);
  }

  #tryRead(): void {
    try {
      this.read();
      this.#problem = undefined;
    } catch (error) {
      if (messageOf(error) !== this.#problem) this.refused((this.#problem = messageOf(error)));
      // The fix may be made in a file that only the refused config includes, which is not watched.
      this.#readIn(2 * POLL_MS);
    }
  }
}

/** A secret file that is being rewritten is missing, empty or torn for a while, and that revokes nothing. */
export function refuseLostFiles(before: ParsedConfig, now: ParsedConfig): void {
  const lost = [...now.referredFiles.unread].filter(([file]) => before.referredFiles.read.has(file));
  if (lost.length > 0) throw new ConfigError(lost.map(([, why]) => why));
}

const VARIABLES = ["CHARTROOM_GATEWAY_PORT", "CHARTROOM_GATEWAY_TOKEN", "CHARTROOM_GATEWAY_PASSWORD"];

/** The keys and variables that are read only at start-up, and have changed since. */
export function changesNeedingRestart(atStart: ParsedConfig, now: ParsedConfig): string[] {
  const differs = (path: string[]): boolean => !isDeepStrictEqual(valueAt(atStart, path), valueAt(now, path));
  const listener = Object.keys({ ...atStart.config.gateway, ...now.config.gateway }).filter((key) => key !== "reload");
  const keys = [...listener.map((key) => `gateway.${key}`), "logging.level", "plugins", "cluster"];
  return [
    ...keys.filter((key) => differs(["config", ...key.split(".")])),
    ...[...VARIABLES, ...PROXY_VARIABLES].filter((name) => atStart.env[name] !== now.env[name]),
  ];
}
