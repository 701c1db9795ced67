import {
  type Directives,
  DROP_POLICIES,
  QUEUE_MODES,
  type QueueSettings,
  REASONING_LEVELS,
  VERBOSE_LEVELS,
} from "../../../machines/settings.ts";
import { thinkingLevelNamed } from "../../config/schema.ts";
import type { DirectiveName } from "./catalogue.ts";

/** What a directive's arguments ask for. */
export type Request =
  | { kind: "report" }
  | { kind: "invalid" }
  | { kind: "clear" }
  | { kind: "set"; directives: Directives }
  | { kind: "choose"; name: string }
  /** OpenClaw's flags that write a model to the config. */
  | { kind: "configure" };

/** A mode and three options. */
export const MOST_ARGUMENTS = 4;

const CLEARING = ["default", "reset", "inherit", "clear", "unpin"];

const UNIT_MS = new Map([
  ["ms", 1],
  ["s", 1000],
  ["m", 60_000],
  ["h", 3_600_000],
  ["d", 86_400_000],
]);

export function oneOf<T extends string>(options: readonly T[], word: string | undefined): T | undefined {
  return options.find((option) => option === word?.toLowerCase());
}

function parseDuration(text: string): number | undefined {
  const [, amount, unit = "ms"] = /^(\d+(?:\.\d+)?|\.\d+)(ms|s|m|h|d)?$/.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS.get(unit) ?? 1));
  return Number.isSafeInteger(ms) ? ms : undefined;
}

/** The inverse of a `debounce:` value, in the largest unit that divides it. */
export function formatDuration(ms: number): string {
  const [unit, size] = [...UNIT_MS].findLast(([, size]) => ms >= size && ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

function queueOption(name: string, value: string): Partial<QueueSettings> | undefined {
  if (name === "debounce") {
    const debounceMs = parseDuration(value);
    return debounceMs === undefined ? undefined : { debounceMs };
  }
  if (name === "cap") return /^[1-9]\d{0,8}$/.test(value) ? { cap: Number(value) } : undefined;
  const drop = oneOf(DROP_POLICIES, value);
  return drop && { drop };
}

function readQueue(words: readonly string[]): [Request, number] {
  if (oneOf(["default", "reset"], words[0])) return [{ kind: "clear" }, 1];
  const queue: Partial<QueueSettings> = {};
  let valid = true;
  let used = 0;
  for (const word of words) {
    const mode = queue.mode === undefined ? oneOf(QUEUE_MODES, word) : undefined;
    const [, name, value = ""] = /^(debounce|cap|drop):(.*)$/.exec(word.toLowerCase()) ?? [];
    if (mode === undefined && name === undefined) break;
    const setting = name === undefined ? { mode } : queueOption(name, value);
    valid &&= setting !== undefined;
    Object.assign(queue, setting);
    used++;
  }
  if (used === 0) return [{ kind: "report" }, 0];
  return [valid ? { kind: "set", directives: { queue } } : { kind: "invalid" }, used];
}

function readLevel(name: "reasoning" | "verbose", word: string | undefined): Directives | undefined {
  if (name === "reasoning") {
    const reasoning = oneOf(REASONING_LEVELS, word);
    return reasoning && { reasoning };
  }
  const verbose = oneOf(VERBOSE_LEVELS, word);
  return verbose && { verbose };
}

function readThinking([first, second]: readonly string[]): [Request, number] {
  if (oneOf(CLEARING, first)) return [{ kind: "clear" }, 1];
  const isTwoWords = `${first} ${second}`.toLowerCase() === "extra high";
  const thinking = isTwoWords ? "xhigh" : thinkingLevelNamed(first);
  return thinking ? [{ kind: "set", directives: { thinking } }, isTwoWords ? 2 : 1] : [{ kind: "report" }, 0];
}

function readModel([name = "", flag]: readonly string[], isModel: (word: string) => boolean): [Request, number] {
  if (oneOf(["list", "status"], name)) return [{ kind: "report" }, 1];
  const clears = oneOf(CLEARING, name) !== undefined;
  if (!clears && !(/^[\p{L}\p{N}]/u.test(name) && isModel(name))) return [{ kind: "report" }, 0];
  if (oneOf(["-a", "--agent", "-g", "--global"], flag)) return [{ kind: "configure" }, 2];
  return [clears ? { kind: "clear" } : { kind: "choose", name }, oneOf(["-s", "--session"], flag) ? 2 : 1];
}

/** Reads a directive's arguments from the words after it, and says how many of them it took. */
export function readArguments(
  name: DirectiveName,
  words: readonly string[],
  isModel: (word: string) => boolean,
): [request: Request, used: number] {
  if (name === "model") return readModel(words, isModel);
  if (name === "think") return readThinking(words);
  if (name === "queue") return readQueue(words);
  const directives = readLevel(name, words[0]);
  return directives ? [{ kind: "set", directives }, 1] : [{ kind: "report" }, 0];
}
