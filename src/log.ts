import { type DestinationStream, type Logger, pino } from "pino";

export type Log = Pick<Logger, "debug" | "info" | "warn" | "error"> & { child(bindings: object): Log };

export interface LogOptions {
  level: string;
  /** Values that must never be written, wherever in a line they turn up. More may be added later. */
  secrets: Iterable<string>;
  destination: DestinationStream;
}

// Masking something as short as "1" would shred every line.
const SHORTEST_SECRET = 6;
const MAX_UNREAD = 1024 * 1024;

export function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((masked, secret) => masked.replaceAll(secret, "[redacted]"), text);
}

export function createLog({ level, secrets, destination }: LogOptions): Log {
  // Longest first, so that masking one never leaves the rest of a longer one in view.
  const asLogged = (): string[] =>
    [...secrets]
      .sort((a, b) => b.length - a.length)
      .flatMap((secret) => [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  return pino({ level, base: null, hooks: { streamWrite: (line) => redact(line, asLogged()) } }, destination);
}

const ignore = (): void => {};

/**
 * Coloured lines on a terminal, JSON lines anywhere else. A full disk or a reader that has stopped costs lines of the
 * log, and never holds up or ends the gateway.
 */
export async function stderrDestination(): Promise<DestinationStream> {
  const { stderr } = process;
  stderr.off("error", ignore).on("error", ignore);
  const format = stderr.isTTY
    ? (await import("pino-pretty")).prettyFactory({ singleLine: true, translateTime: "SYS:HH:MM:ss" })
    : String;
  return {
    write(line) {
      if (stderr.writableLength < MAX_UNREAD) stderr.write(format(line));
    },
  };
}

export const silentLog: Log = pino({ level: "silent" }, { write() {} });
