import { UserError } from "../errors.ts";
import { formatPath, type KeyPath } from "./key-path.ts";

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

/** Why a value is not what its author meant to put there. */
export interface Unresolved {
  cause: string;
  /** The reference itself is wrong, and setting a variable would not help. */
  isMiswritten?: boolean;
  /** The secret exists, in a place that only OpenClaw reaches. */
  isElsewhere?: boolean;
}

/** What reading a config turns up. Problems are collected, so that one start reports them all. */
export class Findings {
  readonly problems: Finding[] = [];
  readonly warnings: Finding[] = [];
  /** Warnings about values that are used as written, and switch nothing off. */
  readonly doubts: Finding[] = [];
  /** By key. */
  readonly unresolved = new Map<string, Unresolved>();
  readonly ignored: IgnoredKey[] = [];
  readonly secrets = new Set<string>();

  problem(path: KeyPath, message: string): void {
    this.problems.push({ path, message });
  }

  warn(path: KeyPath, message: string): void {
    this.warnings.push({ path, message });
  }

  /** Blames the reference, where a value is wrong only because one was not filled in. */
  withCause({ path, message }: Finding): Finding {
    const { cause, isMiswritten } = this.unresolved.get(formatPath(path)) ?? {};
    if (cause === undefined || message.includes(cause)) return { path, message };
    // A variable gives text, so it would not help where another type is expected.
    return { path, message: isMiswritten && !/received \w+$/.test(message) ? cause : `${message} (${cause})` };
  }

  /** A warning that is also listed among the losses. */
  lose(path: KeyPath, message: string, nearest: string): void {
    this.warnings.push({ path, message, nearest });
  }
}
