// A process that reads one file. A thread does the work, so that this one is free to watch the memory and the gateway.
/** @import { End, Finding } from "./protocol.ts" */
import { Worker } from "node:worker_threads";

const WATCH_MS = 20;
const mostBytes = Number(process.argv[2]);

/** An orderly exit would wait for a decoder that is still at work. */
const die = () => process.kill(process.pid, "SIGKILL");

/** @param {Finding | End} message */
function tell(message) {
  process.send?.(message, undefined, undefined, (error) => {
    if (error || message.type === "end") die();
  });
}

process.on("disconnect", die);
// Ctrl-C and a service manager signal every process of the gateway, which then finishes its runs.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.once("message", (job) => {
  const worker = new Worker(new URL("work.mjs", import.meta.url), { workerData: job });
  worker.on("message", tell);
  worker.on("error", (error) => tell({ type: "end", error: String(error) }));
  setInterval(() => {
    if (process.memoryUsage.rss() > mostBytes) tell({ type: "end", stop: "too_complex" });
  }, WATCH_MS);
});
