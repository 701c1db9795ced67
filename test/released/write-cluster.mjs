// Freezes what a release's cluster holds into fixtures/<its version>/cluster.tar.br. FOLDER has the release, built:
// scripts/with-restate node scripts/run.mjs test/released/write-cluster.mjs FOLDER
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync } from "node:zlib";
import { startRestate } from "../cluster/support/restate.ts";
import { playCluster } from "./cluster-scene.mjs";

const NAME = "Chartroom";

const [source] = process.argv.slice(2);
if (!source) throw new Error("Name a folder with a build.");
const build = resolve(source);
const { version } = JSON.parse(readFileSync(join(build, "package.json"), "utf8"));
const out = join("test/released/fixtures", version, "cluster.tar.br");
if (existsSync(out)) throw new Error(`${out} is frozen. Has the release a version of its own?`);

const objectOf = (service) => service.slice(NAME.length);

async function stateIn(restate) {
  const rows = await restate.query("SELECT service_name, service_key, key, value_utf8 FROM state ORDER BY 1, 2, 3");
  const state = {};
  for (const { service_name: service, service_key: object, key, value_utf8: value } of rows)
    ((state[objectOf(service)] ??= {})[object] ??= {})[key] = JSON.parse(value);
  return state;
}

async function invocationsIn(restate) {
  const rows = await restate.query(`
    SELECT target_service_name, target_service_key, target_handler_name, status, invoked_by, idempotency_key, entry_json
    FROM sys_invocation JOIN sys_journal USING (id) WHERE status <> 'completed' AND index = 0 ORDER BY created_at`);
  return rows.map((row) => ({
    object: objectOf(row.target_service_name),
    key: row.target_service_key,
    handler: row.target_handler_name,
    status: row.status,
    invokedBy: row.invoked_by,
    idempotencyKey: row.idempotency_key,
    input: JSON.parse(Buffer.from(JSON.parse(row.entry_json).Command.Input.payload).toString()),
  }));
}

const folder = mkdtempSync(join(tmpdir(), "chartroom-release-"));
const save = (file, value) => writeFileSync(join(folder, file), JSON.stringify(value, null, 1));
const restate = await startRestate(1);
try {
  const { gateways, telegram, photo, close } = await playCluster({ build, restate, name: NAME, folder });
  await close();
  const sent = telegram.sent.map(({ chatId, text }) => ({ chatId, text }));
  save("seen.json", { killedAt: Date.now(), sent, photo: photo.toString("base64") });
  // Restate has to notice that they are gone.
  await sleep(2000);
  save("restate.json", { state: await stateIn(restate), invocations: await invocationsIn(restate) });
  renameSync(gateways[0].stateDir, join(folder, "state"));
  const archive = join(folder, "cluster.tar");
  execFileSync("tar", ["-cf", archive, "--numeric-owner", "-C", folder, "state", "restate.json", "seen.json"]);
  writeFileSync(out, brotliCompressSync(readFileSync(archive)));
} finally {
  await restate.close();
  rmSync(folder, { recursive: true });
}
