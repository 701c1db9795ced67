import { UserError } from "../errors.ts";
import type { KeyPath } from "./key-path.ts";

/** A config that cannot be used. Each problem names its file and key, and none holds a credential. */
export class ConfigError extends UserError {
  override readonly name = "ConfigError";

  constructor(readonly problems: readonly string[]) {
    super(["The configuration is not valid:", ...problems].join("\n  "));
  }
}

export interface Finding {
  path: KeyPath;
  message: string;
  /** Set if the message says what a user of OpenClaw will miss: the nearest thing here. */
  nearest?: string;
}

export interface IgnoredKey {
  path: KeyPath;
  value: unknown;
  /** The known key that it may be a misspelling of. */
  meant?: string;
}

/** What reading a config turns up. Problems are collected, so that one start reports them all. */
export class Findings {
  readonly problems: Finding[] = [];
  readonly warnings: Finding[] = [];
  readonly ignored: IgnoredKey[] = [];
  readonly secrets = new Set<string>();

  problem(path: KeyPath, message: string): void {
    this.problems.push({ path, message });
  }

  warn(path: KeyPath, message: string): void {
    this.warnings.push({ path, message });
  }

  /** A warning that is also listed among the losses. */
  lose(path: KeyPath, message: string, nearest: string): void {
    this.warnings.push({ path, message, nearest });
  }
}
