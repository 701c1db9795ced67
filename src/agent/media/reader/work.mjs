/** @import { End, Finding, Job, Stop } from "./protocol.ts" */
import { parentPort, workerData } from "node:worker_threads";

/** @param {Finding | End} message */
const report = (message) => parentPort?.postMessage(message);

/**
 * Loads the libraries for a job. A failure here is not the file's.
 * @param {Job} job
 * @returns {Promise<() => Promise<Stop | undefined>>}
 */
async function readerFor(job) {
  if (job.type === "pdf") {
    const { readPdf } = await import("./pdf.mjs");
    return () => readPdf(job.bytes, job.bounds, job.picture, report);
  }
  const { toJpeg } = await import("./jpeg.mjs");
  const { decodeHeic } = job.type === "heic" ? await import("./heic.mjs") : {};
  return async () => {
    report({ type: "picture", jpeg: await toJpeg(decodeHeic ? await decodeHeic(job.bytes) : job.bytes, job.picture) });
    return undefined;
  };
}

/**
 * @param {unknown} error
 * @returns {Stop}
 */
const stopFor = (error) => (/pixel limit|memory|allocation/i.test(String(error)) ? "too_complex" : "damaged");

const read = await readerFor(/** @type {Job} */ (workerData));
report({ type: "end", stop: await read().catch(stopFor) });
