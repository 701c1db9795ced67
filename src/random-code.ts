import { randomInt } from "node:crypto";

/** For a code that people type and nobody can guess. */
export function randomCode(alphabet: string, length: number): string {
  return Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length))).join("");
}
