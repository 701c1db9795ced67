import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { onTestFinished, vi } from "vitest";

/** The readers that are started. None is given its job, so each hangs as on a file that never ends. */
export function hangingReaders() {
  const readers = [];
  const { fork } = childProcess;
  const spy = vi.spyOn(childProcess, "fork").mockImplementation((...given) => {
    const reader = fork(...given);
    readers.push(Object.assign(reader, { send() {}, realSend: reader.send }));
    return reader;
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
    for (const reader of readers) reader.kill("SIGKILL");
  });
  return readers;
}
