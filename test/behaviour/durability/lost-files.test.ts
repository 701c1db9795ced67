import { copyFileSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { backUp } from "../../../storage/backup.ts";
import { LOCK_FILE, tryLockState } from "../../../storage/lock.ts";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { scratchDir } from "../../support/scratch.ts";
import { servePort } from "../../support/server.ts";

const mainFile = (h) => agentDatabaseFile(h.stateDir, "main");
const FILES = {
  "a database": mainFile,
  "its log": (h) => `${mainFile(h)}-wal`,
  "the lock": (h) => join(h.stateDir, LOCK_FILE),
};
const MISHAPS = {
  deleted: (file) => rmSync(file),
  replaced: (file) => (copyFileSync(file, `${file}.new`), renameSync(`${file}.new`, file)),
};

function putRescuedInPlace(h) {
  const [file, dir] = [mainFile(h), dirname(mainFile(h))];
  const copies = readdirSync(dir).filter((name) => name.includes(".rescued-"));
  expect(copies).toHaveLength(1);
  for (const side of ["-wal", "-shm"]) rmSync(file + side, { force: true });
  renameSync(join(dir, copies[0]), file);
}

describe.each(Object.keys(FILES))("%s", (name) => {
  it.each(Object.keys(MISHAPS))("that is %s stops acknowledgements and backups, and nothing is lost", async (kind) => {
    const h = await startGateway();
    const { request } = await servePort(h.gateway);
    await h.dm("before");
    const file = FILES[name](h);
    MISHAPS[kind](file);
    await expect(backUp(h.stateDir, join(scratchDir(), "backup"))).rejects.toThrow(`${file} was ${kind}`);
    expect(tryLockState(h.stateDir)).toBeUndefined();

    const message = dm("1", "during", { channel: "test" });
    const refusal = h.channel
      .link()
      .receive([message])
      .catch((error) => error.message);
    await h.advance(31_000);
    expect(await refusal).toContain(`${file} was ${kind}`);
    expect(h.logs.filter(({ level }) => level >= 50)).toMatchObject([{ file }]);
    expect(await request("/readyz")).toMatchObject({ status: 503, text: expect.stringContaining(`was ${kind}`) });
    expect((await request("/api/status")).json()).toMatchObject({
      storageFailing: true,
      storageFaults: [{ file, kind }],
    });

    await h.restart({ meanwhile: () => name === "the lock" || putRescuedInPlace(h) });
    await h.receive(message);
    expect([h.fates(), h.channel.texts()]).toEqual([
      ["answered", "answered"],
      ["re: before", "re: during"],
    ]);
  });
});

it("a database that is moved back goes on by itself", async () => {
  const h = await startGateway();
  renameSync(mainFile(h), `${mainFile(h)}.away`);
  const acknowledged = vi.fn();
  void h.channel
    .link()
    .receive([dm("1", "a", { channel: "test" })])
    .then(acknowledged);
  await h.advance(5000);
  expect(acknowledged).not.toHaveBeenCalled();
  renameSync(`${mainFile(h)}.away`, mainFile(h));
  await h.advance(1000);
  expect([acknowledged.mock.calls.length, h.channel.texts(), h.gateway.stores.health.faults()]).toEqual([
    1,
    ["re: a"],
    [],
  ]);
});

it("an agent's folder that is deleted under an idle gateway is saved when it stops", async () => {
  const h = await startGateway();
  await h.dm("before");
  rmSync(join(h.stateDir, "agents"), { recursive: true });
  await h.restart({ meanwhile: () => putRescuedInPlace(h) });
  expect(h.fates()).toEqual(["answered"]);
});
