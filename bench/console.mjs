// Times the console's list with 100,000 stored sessions. Usage: npm run build && node scripts/run.mjs bench/console.mjs
import { once } from "node:events";
import { join } from "node:path";
import { WebSocket } from "ws";
import { withGateway } from "../scripts/with-gateway.mjs";
import { Sqlite } from "../storage/sqlite.ts";

const SESSIONS = 100_000;
const ROUNDS = 21;
const CASES = {
  "first page": {},
  "last page": { before: { lastInteractionAt: 51, key: "" } },
  "search that many match": { query: "telegram person" },
  "search that nothing matches": { query: "nobody" },
};

function seed(stateDir) {
  const db = new Sqlite(join(stateDir, "agents/main/agent/chartroom-agent.sqlite"));
  const insert = db.prepare("INSERT INTO sessions (key, started_at, last_interaction_at, origin) VALUES (?, 0, ?, ?)");
  db.transaction(() => {
    for (let n = 1; n <= SESSIONS; n++) {
      const peer = { kind: "direct", id: String(n) };
      const origin = { channel: "telegram", accountId: "default", peer, label: `Person ${n}` };
      insert.run(`agent:main:telegram:direct:${n}`, n, JSON.stringify(origin));
    }
  })();
  db.close();
}

/** How long the page takes to arrive, and the longest that the gateway keeps a ping waiting meanwhile. */
async function measure(socket, params, { pings }) {
  const start = performance.now();
  let page;
  const listen = (data) => {
    const { error, payload } = JSON.parse(data);
    if (error || payload.problem) throw new Error(error?.message ?? payload.problem);
    if (payload.data) page = { rows: payload.data.sessions.length, ms: performance.now() - start };
  };
  socket.on("message", listen);
  const watch = { view: "sessions", watchId: 1, params };
  socket.send(JSON.stringify({ type: "req", id: 1, method: "console.watch", params: watch }));
  let stall = 0;
  while (!page) {
    if (!pings) {
      await once(socket, "message");
      continue;
    }
    const pingedAt = performance.now();
    socket.ping();
    await once(socket, "pong");
    stall = Math.max(stall, performance.now() - pingedAt);
  }
  socket.off("message", listen);
  return { ...page, stall };
}

const median = (values) => Number(values.toSorted((a, b) => a - b)[values.length >> 1].toFixed(1));

await withGateway(async ({ url, token, stateDir }) => {
  seed(stateDir);
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${url}/ws`, { headers });
  await once(socket, "open");
  const rounds = async (params, options) => {
    const runs = [];
    while (runs.length < ROUNDS) runs.push(await measure(socket, params, options));
    return runs;
  };
  const cpuMs = async () => {
    const metrics = await (await fetch(`${url}/metrics`, { headers })).text();
    return 1000 * /^process_cpu_seconds_total (.+)/m.exec(metrics)[1];
  };
  await cpuMs();

  const results = {};
  for (const [name, params] of Object.entries(CASES)) {
    const pinged = await rounds(params, { pings: true });
    // Answering pings is work too, so time is measured without them.
    const cpuBefore = await cpuMs();
    const runs = await rounds(params, { pings: false });
    results[name] = {
      rows: runs[0].rows,
      "median ms": median(runs.map(({ ms }) => ms)),
      "mean CPU ms": Number((((await cpuMs()) - cpuBefore) / ROUNDS).toFixed(1)),
      "median longest stall ms": median(pinged.map(({ stall }) => stall)),
    };
  }
  console.table(results);
  socket.close();
});
