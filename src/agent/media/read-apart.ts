import { type Clock, withTimeout } from "../../clock.ts";
import type { End, Finding, Job, Stop } from "./reader/protocol.ts";

const READ_MS = 30_000;
const MOST_BYTES = 768 * 1024 * 1024;
const MOST_AT_ONCE = 3;

export interface ReadOptions {
  clock: Clock;
  signal?: AbortSignal;
  /** The files of one session are read one at a time, which leaves the other readers to other sessions. */
  session?: string;
  /** When to give up, however long the file has waited for a reader. */
  deadline?: number;
}

/** All that was found before the reader ended. */
export interface Reading {
  findings: Finding[];
  stop?: Stop;
}

type Read = (signal: AbortSignal) => Promise<Stop | undefined>;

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

async function inTurn<T>(
  { session, signal }: Pick<ReadOptions, "session" | "signal">,
  work: () => Promise<T>,
): Promise<T> {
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
export async function readApart(job: Job, { clock, signal, session, deadline }: ReadOptions): Promise<Reading> {
  const findings: Finding[] = [];
  const expired = new Error("the file reader timed out");
  const until = (time: number, outer: AbortSignal | undefined, work: Read): ReturnType<Read> => {
    const run: Read = (late) => work(outer ? AbortSignal.any([late, outer]) : late);
    return time > clock.now() ? withTimeout(clock, time - clock.now(), () => expired, run) : Promise.reject(expired);
  };
  const read = (outer?: AbortSignal): ReturnType<Read> =>
    inTurn({ session, signal: outer }, () => {
      const end = Math.min(clock.now() + READ_MS, deadline ?? Infinity);
      return until(end, outer, (own) => runReader(job, findings, own));
    });
  try {
    return { findings, stop: await (deadline === undefined ? read(signal) : until(deadline, signal, read)) };
  } catch (error) {
    if (error !== expired) throw error;
    return { findings, stop: "too_slow" };
  }
}
