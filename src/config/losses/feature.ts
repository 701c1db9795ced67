import type { Loss } from "./loss.ts";

export type Test = (value: unknown) => boolean;

/**
 * A feature of OpenClaw's that Chartroom lacks.
 *
 * A pattern covers its key and all below it, unless a longer one does. `*` is any one key. `@agent` is
 * `agents.defaults` or one agent, whose `tools`, `memory` and `tts` count as the top-level ones. `@channel` is a
 * channel, an account or a room.
 */
export interface Feature extends Omit<Loss, "keys"> {
  /** Patterns, between spaces, of the keys that ask for it with any value but one that means "off". */
  keys?: string;
  /** Patterns of the keys that ask for it only with some values. */
  when?: Record<string, Test>;
}

export const is =
  (...values: unknown[]): Test =>
  (value) =>
    values.includes(value);

export const isNot =
  (...values: unknown[]): Test =>
  (value) =>
    !values.includes(value);

export const words = (text = ""): string[] => text.split(/\s+/).filter(Boolean);

/** The patterns of several keys in one block. */
export const under = (block: string, keys: string): string =>
  words(keys)
    .map((key) => `${block}.${key}`)
    .join(" ");
