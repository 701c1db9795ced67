import { CommanderError } from "commander";
import { EXIT, printable } from "./output.ts";
import { createProgram } from "./program.ts";

/** Errors whose message says all there is to say. They are told by name, so that none of their modules loads here. */
const EXPLAINED = /^(?:User|Usage|Config|SqliteMissing|State|StateInUse|StorageUnavailable)Error$/;

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.misused;
  // A system call's error names the path and the cause, such as a state directory that cannot be written.
  const isExplained = error instanceof Error && (EXPLAINED.test(error.name) || "syscall" in error);
  console.error(isExplained ? `chartroom: ${printable(error.message)}` : error);
  return isExplained && /^(?:Usage|Config)Error$/.test(error.name) ? EXIT.misused : EXIT.failed;
}

// EPIPE means that a reader such as `head` has exited. No error on stdout may stop a gateway.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = exitCodeFor(error);
});

void createProgram()
  .parseAsync()
  .then(() => process.exitCode ?? EXIT.ok, exitCodeFor)
  // Connections that a library keeps alive would hold the process open.
  .then((code) => process.stdout.write("", () => setImmediate(() => process.exit(code || process.exitCode))));
