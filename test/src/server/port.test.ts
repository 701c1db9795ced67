import { describe, expect, it, onTestFinished } from "vitest";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { Sqlite } from "../../../storage/sqlite.ts";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { SECRET, servePort } from "../../support/server.ts";

const authorization = `Bearer ${SECRET}`;
const GUARDED = ["/api/sessions", "/api/status", "/api/nothing", "/api", "/metrics", "/ws"];

async function start(config, auth) {
  const h = await startGateway(config);
  return { h, ...(await servePort(h.gateway, auth)) };
}

describe("the token", () => {
  it.each([{}, { authorization: "Bearer wrong" }, { authorization: SECRET }])(
    "is needed, so %j gets 401",
    async (headers) => {
      const { request, connect } = await start();
      for (const path of GUARDED) expect([path, (await request(path, { headers })).status]).toEqual([path, 401]);
      expect((await request("/api/send", { headers, body: { text: "hi" } })).status).toBe(401);
      await expect(connect({ headers })).rejects.toThrow("401");
    },
  );

  it("is not taken from the address, where logs would keep it", async () => {
    const { request } = await start();
    expect((await request(`/api/sessions?token=${SECRET}`, { headers: {} })).status).toBe(401);
  });

  it("comes from a browser as a subprotocol, which is not echoed", async () => {
    const { connect } = await start({}, { mode: "password", secret: "pässword, with commas" });
    const protocols = ["chartroom", `bearer.${Buffer.from("pässword, with commas").toString("base64url")}`];
    expect((await connect({ headers: {}, protocols })).socket.protocol).toBe("chartroom");
  });

  it("is judged slowly after ten failures, right or wrong, until a minute has passed", async () => {
    const { h, request } = await start();
    // The first request starts the WebSocket pings.
    await request("/healthz");
    const timers = h.clock.pending();
    for (let guess = 0; guess < 10; guess++)
      await request("/api/status", { headers: { authorization: `Bearer ${guess}` } });
    const right = request("/api/status");
    await expect.poll(h.clock.pending).toBe(timers + 1);
    await h.advance(500);
    expect((await right).status).toBe(200);
    await h.advance(60_000);
    expect((await request("/api/status")).status).toBe(200);
  });
});

describe.each([{ mode: "token", secret: SECRET }, { mode: "none" }])("with auth $mode, from loopback", (auth) => {
  it.each([
    { host: "evil.example" },
    { host: "localhost.evil.example:18789" },
    { origin: "https://evil.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ])("%j is refused over HTTP and WebSocket", async (foreign) => {
    const { request, connect } = await start({}, auth);
    const headers = { authorization, ...foreign };
    for (const path of ["/", ...GUARDED])
      expect([path, (await request(path, { headers })).status]).toEqual([path, 403]);
    await expect(connect({ headers })).rejects.toThrow("403");
  });

  it("its own origin and an allowed one get in", async () => {
    const { url, request } = await start(
      { gateway: { controlUi: { allowedOrigins: ["https://chat.example"] } } },
      auth,
    );
    for (const place of [{ origin: url }, { host: "chat.example", origin: "https://chat.example" }])
      expect((await request("/api/status", { headers: { authorization, ...place } })).status).toBe(200);
  });
});

describe("the health routes", () => {
  const probe = async ({ request }, path) => {
    const { status, text } = await request(path, { headers: {} });
    return `${status} ${text}`;
  };

  it("are open, and readiness follows the channels", async () => {
    const port = await start();
    expect([await probe(port, "/healthz"), await probe(port, "/readyz")]).toEqual(["200 ok", "200 ready"]);
    port.h.channel.disconnect();
    await port.h.settle();
    expect([await probe(port, "/healthz"), await probe(port, "/readyz")]).toEqual(["200 ok", "503 not ready"]);
  });

  it("answer while another process holds the write lock, and say that it is not ready", async () => {
    const port = await start();
    const other = new Sqlite(agentDatabaseFile(port.h.stateDir, "main")).exec("BEGIN IMMEDIATE");
    onTestFinished(() => void other.close());
    const stored = port.h.channel.link().receive([dm("1", "a", { channel: "test" })]);
    await port.h.advance(10_000);
    expect([await probe(port, "/healthz"), await probe(port, "/readyz")]).toEqual(["200 ok", "503 not ready"]);
    other.exec("COMMIT");
    await Promise.all([stored, port.h.advance(1000)]);
    expect([await probe(port, "/readyz"), port.h.channel.texts()]).toEqual(["200 ready", ["re: a"]]);
  });
});

it("gives Prometheus the fates, sessions, outbox, channels and reply times", async () => {
  const { h, request } = await start({ session: { dmScope: "per-peer" } });
  await request("/metrics");
  const slow = h.model.hold();
  await h.dm("a");
  await h.advance(2000);
  slow.release("done");
  h.model.hold();
  await h.dm("b", { from: "2" });

  const { headers, text } = await request("/metrics");
  expect(headers["content-type"]).toContain("version=0.0.4");
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'chartroom_messages_total{fate="answered"} 1',
      'chartroom_sessions{agent="main",state="running"} 1',
      'chartroom_channel_connected{channel="test",account="default"} 1',
      'chartroom_outbox_unsent{agent="main"} 0',
      "chartroom_storage_failing 0",
      "chartroom_reply_seconds_sum 2",
    ]),
  );
});

it("lists sessions, the most recent first", async () => {
  const { h, request } = await start({ session: { dmScope: "per-peer" } });
  for (const from of ["1", "2", "3"]) await h.dm("a", { from }).then(() => h.advance(1));
  const { sessions } = (await request("/api/sessions?limit=2")).json();
  expect(sessions.map(({ key }) => key)).toEqual(["agent:main:direct:3", "agent:main:direct:2"]);
});

it.each([
  ["is not JSON", "{", 400, "not valid JSON"],
  ["lacks a field", {}, 400, "text"],
  ["nests too deeply", `${"[".repeat(100_000)}${"]".repeat(100_000)}`, 400, "at most 64 levels"],
  ["is too large", { text: "x".repeat(2 ** 20) }, 413, "at most 1048576 bytes"],
])("refuses a request that %s, and says so", async (_, body, status, words) => {
  const response = await (await start()).request("/api/send", { body });
  expect([response.status, response.json().error]).toEqual([status, expect.stringContaining(words)]);
});
