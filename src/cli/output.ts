import { once } from "node:events";
import type { StateOptions } from "./state.ts";

/** `stopped` is what service managers use for a program that is not running. */
export const EXIT = { ok: 0, failed: 1, misused: 2, stopped: 3 };

/** The flags of a command that prints a result. */
export interface ReportOptions extends StateOptions {
  json?: boolean;
}

/** Other people's text must not move the cursor or retitle the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_C}]/gu, "");
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** On standard error, so that standard output holds the result alone. */
export function printProgress(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Prints a result as JSON if that was asked for, and otherwise in words. */
export function report<T>({ json }: ReportOptions, result: T, inWords: (result: T) => string): void {
  if (json) process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
  else print(inWords(result));
}

/** The columns from `firstNumber` on are aligned to the right. */
/** One line of JSON. It waits for a slow reader. */
export async function writeLine(value: object): Promise<void> {
  if (!process.stdout.write(`${JSON.stringify(value)}\n`)) await once(process.stdout, "drain");
}

export function table(rows: readonly (readonly string[])[], firstNumber = Infinity): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replace(/\s+/g, " ")));
  const width = (column: number): number => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = cells[0]?.map((_, column) => width(column)) ?? [];
  const padded = cells.map((row) =>
    row.map((cell, column) => cell[column < firstNumber ? "padEnd" : "padStart"](widths[column] ?? 0)),
  );
  return padded.map((row) => row.join("  ").trimEnd()).join("\n");
}

/** Local time, in an order that sorts. */
export function timestamp(at: number): string {
  return new Date(at).toLocaleString("sv-SE");
}

/** The start of someone's text, quoted, on one line. */
export function excerpt(text: string, length = 70): string {
  const characters = Array.from(text.slice(0, 2 * length + 2));
  return JSON.stringify(characters.length > length ? `${characters.slice(0, length).join("")}…` : text);
}
