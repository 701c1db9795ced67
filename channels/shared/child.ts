import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { ChannelError } from "../contract.ts";
import type { Lifetime } from "./lifetime.ts";

const STDERR_KEPT = 500;

/**
 * Runs a platform's own program for as long as a connection lasts, and ends the connection if the program exits.
 * It has a process group of its own, so that Ctrl-C leaves it running while the gateway sends its last replies.
 * A gateway that is killed only closes the program's input, so the program must exit on that.
 */
export function startChild(
  name: string,
  [command, ...args]: readonly [string, ...string[]],
  lifetime: Lifetime,
): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { detached: true });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT)));
  // A write fails once the program has exited. The exit is what gets reported.
  child.stdin.on("error", () => {});
  child.on("error", (error) => {
    lifetime.end(new ChannelError("transient", `Cannot run ${name}: ${error.message}. Install it, or set cliPath`));
  });
  child.on("close", (code, signal) => {
    const cause = stderr.trim() && `: ${stderr.trim()}`;
    lifetime.end(new ChannelError("transient", `${name} exited (${code ?? signal})${cause}`));
  });
  lifetime.onEnd(() => {
    child.stdin.destroy();
    child.kill();
  });
  return child;
}
