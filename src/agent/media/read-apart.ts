import { type Clock, withTimeout } from "../../clock.ts";
import type { End, Finding, Job, Stop } from "./reader/protocol.ts";

export const READ_SECONDS = 30;
const MOST_BYTES = 768 * 1024 * 1024;
const MOST_AT_ONCE = 3;

export interface ReadOptions {
  clock: Clock;
  signal?: AbortSignal;
  /** The files of one session are read one at a time, which leaves the other readers to other sessions. */
  session?: string;
}

/** All that was found before the reader ended. */
export interface Reading {
  findings: Finding[];
  stop?: Stop;
}

interface Ticket {
  session: string | undefined;
  start(): void;
}

const waiting = new Set<Ticket>();
const running = new Set<Ticket>();

function startNext(): void {
  for (const ticket of waiting) {
    if (running.size >= MOST_AT_ONCE) return;
    if (ticket.session !== undefined && [...running].some(({ session }) => session === ticket.session)) continue;
    waiting.delete(ticket);
    running.add(ticket);
    ticket.start();
  }
}

async function inTurn<T>({ session, signal }: ReadOptions, work: () => Promise<T>): Promise<T> {
  signal?.throwIfAborted();
  const ticket: Ticket = { session, start() {} };
  const wake = (): void => ticket.start();
  signal?.addEventListener("abort", wake);
  try {
    await new Promise<void>((resolve) => {
      ticket.start = resolve;
      waiting.add(ticket);
      startNext();
    });
    signal?.throwIfAborted();
    return await work();
  } finally {
    signal?.removeEventListener("abort", wake);
    waiting.delete(ticket);
    running.delete(ticket);
    startNext();
  }
}

async function runReader(job: Job, findings: Finding[], signal: AbortSignal): Promise<Stop | undefined> {
  const { fork } = await import("node:child_process");
  signal.throwIfAborted();
  // The build copies this folder to where its chunks are.
  const reader = fork(new URL("reader/main.mjs", import.meta.url), [String(MOST_BYTES)], {
    // It parses what strangers send, so it is given none of the gateway's keys.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    execArgv: [],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
    signal,
    killSignal: "SIGKILL",
  });
  return new Promise((resolve, reject) => {
    reader.on("message", (message: Finding | End) => {
      if (message.type !== "end") findings.push(message);
      else if (message.error === undefined) resolve(message.stop);
      else reject(new Error(`the file reader failed: ${message.error}`));
    });
    reader.on("error", reject);
    reader.on("close", (code, killer) => reject(new Error(`the file reader ended early (${killer ?? code})`)));
    // A process that could not be started has no channel, and reports an error.
    if (reader.connected) reader.send(job);
  });
}

/**
 * Reads a file in a process of its own, which is ended at its deadline or when it takes too much memory. Rejects only if
 * the signal aborts or the reader itself is broken.
 */
export function readApart(job: Job, options: ReadOptions): Promise<Reading> {
  const { clock, signal } = options;
  return inTurn(options, async () => {
    const findings: Finding[] = [];
    const expired = new Error("the file reader timed out");
    const run = (late: AbortSignal): Promise<Stop | undefined> =>
      runReader(job, findings, signal ? AbortSignal.any([late, signal]) : late);
    try {
      return { findings, stop: await withTimeout(clock, READ_SECONDS * 1000, () => expired, run) };
    } catch (error) {
      if (error !== expired) throw error;
      return { findings, stop: "too_slow" };
    }
  });
}
