import { tryLockState } from "../../storage/lock.ts";
import { resolveStateDir } from "../config/paths.ts";
import { messageOf } from "../errors.ts";
import { isOriginal } from "../host/state.ts";
import type { StateOptions } from "./state.ts";

const SAY_AFTER_MS = 5000;

/** Only one session, or for no longer than `signal` allows. Both apply only while the gateway is running. */
export interface Extent {
  key?: string;
  signal?: AbortSignal;
}

async function withoutGateway(options: StateOptions): Promise<void> {
  const [{ catchUpAlone }, { prepareVisit }] = await Promise.all([import("../hosts.ts"), import("./visit.ts")]);
  await catchUpAlone(await prepareVisit(options, "error"));
}

/** Has a state directory that is a copy take in what is stored elsewhere. Any other is current already. */
export async function catchUp(options: StateOptions, { key, signal }: Extent = {}): Promise<void> {
  const stateDir = resolveStateDir(options.stateDir, process.env);
  if (isOriginal(stateDir)) return;
  const lock = tryLockState(stateDir);
  lock?.release();
  const say = (): boolean =>
    process.stderr.write("Copying the sessions that this machine lacks. The first time takes longest.\n");
  const timer = setTimeout(say, SAY_AFTER_MS);
  try {
    if (lock) await withoutGateway(options);
    else await (await import("./operate.ts")).overHttp(options, "catch-up", { key }, signal);
  } finally {
    clearTimeout(timer);
  }
}

/** For a command whose answer is of use even if it is not whole. */
export async function catchUpOrWarn(options: StateOptions, extent?: Extent): Promise<void> {
  await catchUp(options, extent).catch((error: unknown) => {
    const why = extent?.signal?.aborted ? "The rest is being copied." : messageOf(error);
    process.stderr.write(`This is only what this machine has, which may be old or a part. ${why}\n`);
  });
}
