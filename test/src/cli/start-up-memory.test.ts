import { Session } from "node:inspector/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { releaseStartUpMemory } from "../../../src/cli/start-up-memory.ts";

function release() {
  const log = { debug: vi.fn() };
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  releaseStartUpMemory(log);
  vi.runAllTimers().useRealTimers();
  return log;
}

it("has V8 collect its garbage, and ends the session", async () => {
  const disconnect = vi.spyOn(Session.prototype, "disconnect");
  onTestFinished(() => disconnect.mockRestore());
  const log = release();
  await expect.poll(() => disconnect.mock.calls).toHaveLength(1);
  expect(log.debug).not.toHaveBeenCalled();
});

it("only logs that Node has no inspector", async () => {
  const connect = vi.spyOn(Session.prototype, "connect").mockImplementation(() => {
    throw new Error("not available");
  });
  onTestFinished(() => connect.mockRestore());
  const log = release();
  await expect.poll(() => log.debug.mock.calls).toEqual([[expect.stringContaining("not available")]]);
});
