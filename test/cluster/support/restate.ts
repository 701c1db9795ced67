import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort } from "../../support/ports.ts";

const PACKAGE = `@restatedev/restate-server-${process.platform}-${process.arch}`;
const SERVER = fileURLToPath(
  new URL(`../../../.ci/restate/node_modules/${PACKAGE}/bin/restate-server`, import.meta.url),
);

const PARTITIONS = 4;

const configOf = ({ name, ports }, nodes, keyFile, streams) => `
cluster-name = "test"
node-name = "${name}"
bind-address = "127.0.0.1:${ports.fabric}"
advertised-address = "http://127.0.0.1:${ports.fabric}"
listen-mode = "tcp"
auto-provision = ${name === nodes[0].name}
default-replication = ${Math.min(2, nodes.length)}
default-num-partitions = ${PARTITIONS}
disable-telemetry = true
log-format = "compact"
log-disable-ansi-codes = true
rocksdb-total-memory-size = "512 MiB"

[metadata-client]
addresses = ${JSON.stringify(nodes.map((node) => `http://127.0.0.1:${node.ports.fabric}`))}

[ingress]
bind-address = "127.0.0.1:${ports.ingress}"

[admin]
bind-address = "127.0.0.1:${ports.admin}"

[worker.invoker]
request-identity-private-key-pem-file = "${keyFile}"
http2-keep-alive-interval = "5s"
http2-keep-alive-timeout = "10s"
${streams ? `http2-streams-per-connection-limit = ${streams}` : ""}
`;

/** Restate moves partitions by itself, and the gateway's own client asks again too. */
const isMoving = ({ message }) => message.includes("if the partition is being transferred");

async function retry(attempt, timeoutMs, mayPass = () => true) {
  for (const deadline = performance.now() + timeoutMs; ; await sleep(200)) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > deadline || !mayPass(error)) throw error;
    }
  }
}

async function ask(query, admin) {
  const headers = { "content-type": "application/json", accept: "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ query }), signal: AbortSignal.timeout(60_000) };
  const response = await fetch(`${admin}/query`, request);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).rows;
}

/**
 * Restate nodes on loopback. With few `streams` to a connection, a balancer spreads the calls over the gateways.
 * `null` leaves Restate's own limit.
 */
export async function startRestate(count, { streams = 4 } = {}) {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
    throw new Error("Restate calls out when it starts, so run these tests with `npm run test:cluster`.");
  const dir = mkdtempSync(join(tmpdir(), "chartroom-restate-"));
  const keyFile = join(dir, "identity.pem");
  writeFileSync(keyFile, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));

  const nodes = [];
  for (let number = 1; number <= count; number++) {
    const ports = { fabric: await freePort(), ingress: await freePort(), admin: await freePort() };
    nodes.push({ name: `n${number}`, ports, log: "" });
  }
  for (const node of nodes) {
    const file = join(dir, `${node.name}.toml`);
    writeFileSync(file, configOf(node, nodes, keyFile, streams));
    node.start = () => {
      const child = spawn(SERVER, ["--config-file", file, "--base-dir", dir], { env: {} });
      const ended = once(child, "close");
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (node.log += text));
      node.pid = child.pid;
      node.kill = () => (child.kill("SIGKILL"), ended);
    };
    node.start();
  }

  const urls = (port) => nodes.map(({ ports }) => `http://127.0.0.1:${ports[port]}`);
  const restate = {
    nodes,
    /** Asks Restate's own SQL interface, which needs every partition to have a leader. */
    query: (query, admin = urls("admin")[0]) => retry(() => ask(query, admin), 30_000, isMoving),
    /** Restate would go on retrying an installation's invocations, at the cost of the tests that follow. */
    async endWorkOf(name) {
      if (nodes.length > 1) return;
      const sql = `SELECT id FROM sys_invocation_status WHERE status <> 'completed' AND target_service_name ~ '^${name}[A-Z]'`;
      const kill = ({ id }) => fetch(`${urls("admin")[0]}/invocations/${id}/kill`, { method: "PATCH" });
      await Promise.all((await restate.query(sql)).map(kill));
    },
    /** Waits until every node answers for every partition. */
    ready: () =>
      retry(() => Promise.all(urls("admin").map((url) => restate.query("SELECT count(*) FROM state", url))), 100_000),
    /** The node that leads the partition of an object that has one key. Partitions share the keys evenly. */
    async leaderOf(object) {
      const [{ partition_key: key }] = await restate.query(
        `SELECT partition_key FROM state WHERE service_name = '${object}'`,
      );
      const partition = Math.floor((key / 2 ** 64) * PARTITIONS);
      const election = new RegExp(`became leader of epoch e(\\d+).* partition_id=${partition}\\b`, "g");
      const epochOf = ({ log }) => Math.max(0, ...[...log.matchAll(election)].map(([, epoch]) => Number(epoch)));
      return nodes.toSorted((a, b) => epochOf(b) - epochOf(a))[0];
    },
    async close() {
      await Promise.all(nodes.map((node) => node.kill()));
      rmSync(dir, { recursive: true, force: true });
    },
  };
  try {
    await restate.ready();
    // An operator finds the key in the same place.
    const [key] = /publickeyv1_\w+/.exec(nodes[0].log);
    return Object.assign(restate, { block: { ingress: urls("ingress"), admin: urls("admin"), identityKeys: [key] } });
  } catch (error) {
    await restate.close();
    throw new Error(`Restate did not start:\n${nodes[0].log}`, { cause: error });
  }
}
