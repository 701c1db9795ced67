// Puts what release 0.1.0 left on a cluster into a test's Restate. test/released/cluster-scene.mjs says what that is.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http2";
import { join } from "node:path";
import { createEndpointHandler, handlers, object, serde } from "@restatedev/restate-sdk";
import { expect, vi } from "vitest";
import { withResolvers } from "../../../src/clock.ts";
import { AgentStore, storedAgentIds } from "../../../storage/agent/store.ts";
import { tablesOf } from "../../../storage/replica/tables.ts";
import { SharedStore } from "../../../storage/shared/store.ts";
import { decompressed } from "../../released/releases.ts";
import { scratchDir } from "../../support/scratch.ts";

const HANDLERS = {
  Session: { exclusive: ["apply", "grant", "ring", "takeOver"], shared: ["changes", "list", "rows"] },
  Hub: { exclusive: ["join", "append", "watch"], shared: ["read", "scopes"] },
  Run: { exclusive: ["work"], shared: [] },
  Reader: { exclusive: ["hold"], shared: [] },
};

const OPTIONS = {
  enableLazyState: true,
  journalRetention: 0,
  idempotencyRetention: { hours: 1 },
  retryPolicy: { initialInterval: 100, maxInterval: 1000, maxAttempts: 2 ** 31 - 1 },
};

const patiently = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function ask(url, method, body, headers = {}) {
  const request = { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
  const response = await fetch(url, request);
  const text = await response.text();
  if (!response.ok) throw new Error(`${response.status} ${text}`);
  return text ? JSON.parse(text) : undefined;
}

/** The port that src/migration takes. */
export function adminOf(restate, url = restate.block.admin[0]) {
  return {
    query: (sql) => restate.query(sql, url),
    request: (method, path, body) => ask(`${url}/${path}`, method, body),
  };
}

/**
 * A fresh copy of the fixture, which a test may change before it loads it: `state[object][key][name]` is a value,
 * `invocations` are the unfinished ones, and `stateDir` is one gateway's, with the ports of its day in its config.
 */
export function unpackFormat1() {
  const folder = scratchDir();
  execFileSync("tar", ["-xf", "-", "-C", folder], { input: decompressed("0.1.0", "cluster.tar.br") });
  const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  return { ...read("restate.json"), seen: read("seen.json"), stateDir: join(folder, "state") };
}

/** Every row that a cluster shares, by agent and table. */
export function rowsIn(stateDir) {
  const stores = [new SharedStore(stateDir), ...storedAgentIds(stateDir).map((id) => new AgentStore(stateDir, id))];
  const rowsOf = (db, table) => {
    const keys = db.all(`SELECT ${table.keyColumns.join()} FROM ${table.name} ORDER BY ${table.keyColumns.join()}`);
    return keys.map((key) => table.read(Object.values(key)).row);
  };
  const rows = {};
  for (const { db, agentId = "shared" } of stores) {
    rows[agentId] = Object.fromEntries([...tablesOf(db)].map(([name, table]) => [name, rowsOf(db, table)]));
    db.close();
  }
  return rows;
}

/** The old objects' handlers. Each does the chore that its input names, and otherwise never ends. */
function standIns(name, chores) {
  const handle = (ctx, input) => (input?.chore === undefined ? new Promise(() => {}) : chores[input.chore](ctx));
  const handlersOf = (kind, names) => names.map((handler) => [handler, handlers.object[kind](handle.bind(null))]);
  return Object.entries(HANDLERS).map(([suffix, { exclusive, shared }]) =>
    object({
      name: name + suffix,
      options: suffix === "Reader" ? { idempotencyRetention: 0 } : {},
      handlers: Object.fromEntries([...handlersOf("exclusive", exclusive), ...handlersOf("shared", shared)]),
    }),
  );
}

/** Returns a function that ends it as a kill would. */
async function serve(services, port) {
  // The SDK needs this, and Node 20 lacks it.
  Promise.withResolvers ??= withResolvers;
  const handler = createEndpointHandler({ services, defaultServiceOptions: OPTIONS, logger() {} });
  const server = createServer({ maxSessionMemory: 1024 }, handler);
  const sessions = [];
  server.on("session", (session) => sessions.push(session));
  await once(server.listen(port, "127.0.0.1"), "listening");
  return async () => {
    const closed = once(server.close(), "close");
    for (const session of sessions) session.destroy();
    await closed;
  };
}

/**
 * Leaves Restate as the killed gateways did, under the `name` of a `cluster` block. The old objects stay registered
 * at its `advertise`, which has to lead to its `port`. That port is free again afterwards. Returns the fixture.
 */
export async function loadFormat1(restate, { name, advertise, port }, fixture = unpackFormat1()) {
  const { state, invocations, seen } = fixture;
  const admin = adminOf(restate);
  const chores = [];
  const call = (suffix, key, path, ...request) =>
    ask(`${restate.block.ingress[0]}/${name}${suffix}/${encodeURIComponent(key)}/${path}`, "POST", ...request);
  const perform = (suffix, key, chore) =>
    call(suffix, key, HANDLERS[suffix].exclusive[0], { chore: chores.push(chore) - 1 });
  function send(ctx, { object: suffix, key, handler: method, input: parameter, status }) {
    const delay = status === "scheduled" ? parameter.due - seen.killedAt : undefined;
    ctx.genericSend({ service: name + suffix, key, method, parameter, delay, inputSerde: serde.json });
  }

  const kill = await serve(standIns(name, chores), port);
  try {
    await admin.request("POST", "deployments", { uri: advertise, force: true });
    // The ingress hears of a deployment a little later.
    await patiently(() => perform("Hub", "hub", async () => {}));
    const objects = Object.entries(state)
      .flatMap(([suffix, keys]) => Object.entries(keys).map(([key, values]) => ({ suffix, key, values })))
      .values();
    const store = async () => {
      for (const { suffix, key, values } of objects)
        await perform(suffix, key, async (ctx) => Object.entries(values).forEach((entry) => ctx.set(...entry)));
    };
    await Promise.all(Array.from({ length: 16 }, store));

    await perform("Hub", "hub", async (ctx) => {
      for (const invocation of invocations) if (invocation.invokedBy === "service") send(ctx, invocation);
    });
    for (const { invokedBy, object: suffix, key, handler, input, idempotencyKey } of invocations) {
      if (invokedBy === "ingress")
        await call(suffix, key, `${handler}/send`, input, idempotencyKey && { "idempotency-key": idempotencyKey });
    }
    await patiently(async () => expect(await unfinishedOf(restate, name)).toHaveLength(invocations.length));
  } finally {
    await kill();
  }
  return fixture;
}

/** The unfinished invocations of the old objects. */
export function unfinishedOf(restate, name) {
  const services = Object.keys(HANDLERS).map((suffix) => `'${name}${suffix}'`);
  return restate.query(
    `SELECT target, status FROM sys_invocation WHERE status <> 'completed' AND target_service_name IN (${services.join()})`,
  );
}
