import type { ImportOptions } from "../legacy/importer.ts";
import { printable, printProgress } from "./output.ts";

const BAR_WIDTH = 24;
const REDRAW_EVERY_MS = 200;
const CLEAR_LINE = "\r\u001b[K";

type Progress = Pick<ImportOptions, "onProgress" | "progressEveryMs">;

/** The message loses its start, which is a path, since a line that wraps cannot be redrawn. */
export function progressBar(message: string, fraction: number, columns: number): string {
  const filled = Math.round(BAR_WIDTH * Math.min(fraction, 1));
  const bar = `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${String(Math.floor(100 * fraction)).padStart(3)}% `;
  const room = columns - bar.length - 1;
  return room > 0 ? bar + printable(message).slice(-room) : bar.trimEnd();
}

/** Shows an import's progress on standard error: as a bar on a terminal, and otherwise as a line now and then. */
export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY) return work({ onProgress: (message) => printProgress(message) });
  const onProgress: Progress["onProgress"] = (message, fraction) =>
    void stderr.write(CLEAR_LINE + progressBar(message, fraction, stderr.columns || 80));
  return work({ onProgress, progressEveryMs: REDRAW_EVERY_MS }).finally(() => stderr.write(CLEAR_LINE));
}
