import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { getEventListeners } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { McpServers } from "../../../../src/agent/mcp/servers.ts";
import { createLog } from "../../../../src/log.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import { listen } from "../loopback.ts";

const node = (...args) => ({ command: process.execPath, args });
const installed = (name) => join(process.cwd(), `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const everything = node(installed("everything"), "stdio");
const scripted = node(fileURLToPath(new URL("scripted-server.mjs", import.meta.url)));

function start(configs, afterwards = onTestFinished) {
  const lines = [];
  const log = createLog({
    level: "debug",
    secrets: [],
    destination: { write: (line) => lines.push(JSON.parse(line)) },
  });
  const clock = createVirtualClock();
  const servers = new McpServers(configs, log, clock);
  afterwards(() => servers.close());
  servers.start();
  const tool = async (name) => (await servers.tools()).find((offered) => offered.name === name);
  const call = async (name, args = {}, signal = new AbortController().signal) =>
    (await tool(name)).execute(args, { signal });
  return {
    servers,
    clock,
    tool,
    call,
    say: async (name, args) => (await call(name, args)).content[0].text,
    names: async () => (await servers.tools()).map(({ name }) => name),
    warnings: () => lines.filter(({ level }) => level === 40).map(({ msg }) => msg),
    stderr: () => lines.filter(({ level, stderr }) => level === 20 && stderr).map(({ stderr }) => stderr),
  };
}

function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "chartroom-mcp-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("with no server enabled there are no tools", async () => {
  expect(await start(undefined).names()).toEqual([]);
  expect(await start({ off: { ...scripted, enabled: false } }).names()).toEqual([]);
});

describe("over stdio", () => {
  test("a tool can be excluded by the name that it is offered under", async () => {
    const names = await start({ all: { ...everything, toolFilter: { exclude: ["all__get-*"] } } }).names();
    expect(names).toContain("all__echo");
    expect(names.filter((name) => name.includes("__get-"))).toEqual([]);
  });

  test("tools are offered in a stable order, and give text, images, details and errors", async () => {
    const { servers, names, call, say } = start({ "1 kit": everything });
    expect(await names()).toEqual((await names()).toSorted());
    expect(await names()).not.toContain("mcp-1-kit__simulate-research-query");
    expect(await say("mcp-1-kit__echo", { message: "ahoy" })).toBe("Echo: ahoy");
    expect(await servers.tools()).toBe(await servers.tools());
    expect((await call("mcp-1-kit__get-tiny-image")).content).toContainEqual(
      expect.objectContaining({ type: "image", mimeType: "image/png" }),
    );
    expect((await call("mcp-1-kit__get-structured-content", { location: "Chicago" })).details).toHaveProperty(
      "humidity",
    );
    expect((await call("mcp-1-kit__get-sum", { a: "x" })).isError).toBe(true);
  });

  test("a server gets its configured variables and PATH, and no others", async () => {
    const { say } = start({ kit: { ...everything, env: { TOKEN: "t" } } });
    const { __CF_USER_TEXT_ENCODING: _addedByMacOs, ...env } = JSON.parse(await say("kit__get-env"));
    expect(env).toEqual({ TOKEN: "t", PATH: process.env.PATH });
  });

  test("cwd, toolFilter and the hints about effects are honoured", async () => {
    const cwd = temporaryFolder();
    const toolFilter = {
      include: ["read_*", "WRITE_file", "move_file"],
      exclude: ["*media*", "read_file", "*multiple*"],
    };
    const { servers, call } = start({ fs: { ...node(installed("filesystem"), "."), cwd, toolFilter } });
    expect((await servers.tools()).map(({ name, effect, origin }) => [name, effect, origin])).toEqual([
      ["fs__move_file", "unknown", "mcp"],
      ["fs__read_text_file", "readOnly", "mcp"],
      ["fs__write_file", "idempotent", "mcp"],
    ]);
    await call("fs__write_file", { path: join(cwd, "log.txt"), content: "calm" });
    expect(readFileSync(join(cwd, "log.txt"), "utf8")).toBe("calm");
  });

  test("every page of tools is read, also after a change, and a renamed tool is called by its own name", async () => {
    const { names, tool, say } = start({ s: scripted });
    expect(await names()).toEqual(["s__die", "s__dotted-name", "s__grow", "s__hang", "s__pid"]);
    expect((await tool("s__pid")).inputSchema).toEqual({ type: "object", properties: {} });
    expect(await say("s__dotted-name")).toBe("dotted.name");
    await say("s__grow");
    await expect.poll(names).toContain("s__added");
  });

  test("an abort cancels the call at the server, whose stderr reaches the debug log", async () => {
    const { call, stderr } = start({ s: scripted });
    const controller = new AbortController();
    await call("s__pid", {}, controller.signal);
    expect(getEventListeners(controller.signal, "abort")).toEqual([]);
    const hanging = call("s__hang", {}, controller.signal);
    await expect.poll(stderr).toEqual(["hanging"]);
    controller.abort("stopped");
    await expect(hanging).rejects.toBe("stopped");
    await expect.poll(stderr).toEqual(["hanging", "cancelled"]);
  });

  test("a call ends at requestTimeoutMs", async () => {
    await expect(start({ s: { ...scripted, requestTimeoutMs: 20 } }).call("s__hang")).rejects.toThrow(/"s".*timed out/);
  });

  test("progress gives a call its requestTimeoutMs anew", async () => {
    const { call } = start({ s: { ...scripted, requestTimeoutMs: 1000 } });
    await call("s__pid");
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    let failure;
    call("s__hang").catch((error) => (failure = error.message));
    await call("s__pid");
    await vi.advanceTimersByTimeAsync(900);
    await call("s__pid", { reportProgress: true });
    await vi.advanceTimersByTimeAsync(900);
    expect(failure).toBeUndefined();
    await vi.advanceTimersByTimeAsync(100);
    expect(failure).toMatch(/timed out/);
  });

  test("a server that dies keeps its tools, is started again by the next call, and ends with close", async () => {
    const { servers, call, say } = start({ s: scripted });
    const first = await say("s__pid");
    await expect(call("s__die")).rejects.toThrow("Connection closed");
    const [second, same] = await Promise.all([say("s__pid"), say("s__pid")]);
    expect(second).not.toBe(first);
    expect(same).toBe(second);
    await servers.close();
    expect(() => process.kill(Number(second), 0)).toThrow("ESRCH");
    await expect(call("s__pid")).rejects.toThrow("stopped");
  });
});

describe("a failing server", () => {
  test.each([
    [{ command: "chartroom-no-such-command" }, "ENOENT"],
    [node("-e", ""), "Connection closed"],
    [{}, "neither a command nor a url"],
    [{ url: "http://me:secret@127.0.0.1:1" }, "put that in headers$"],
    [{ url: "${DOCS_URL}/mcp" }, "variable DOCS_URL"],
    [{ url: "http://127.0.0.1:1", headers: { Authorization: "" } }, "headers.Authorization is empty"],
  ])("is logged and skipped: %#", async (bad, words) => {
    const { names, warnings } = start({ bad, good: { ...scripted, toolFilter: { include: ["pid"] } } });
    expect(await names()).toEqual(["good__pid"]);
    expect(warnings()).toEqual([expect.stringMatching(new RegExp(`^mcp.servers.bad .*${words}`))]);
  });

  test("is waited for only until connectionTimeoutMs, and its process is ended", async () => {
    const mute = { ...node("-e", "console.error(process.pid); setInterval(() => {}, 1000)"), connectionTimeoutMs: 9e5 };
    const { servers, clock, names, stderr, warnings } = start({ mute });
    await expect.poll(stderr).toHaveLength(1);
    await clock.advance(9e5);
    expect(await names()).toEqual([]);
    expect(warnings()).toEqual([expect.stringContaining("connectionTimeoutMs")]);
    await servers.close();
    expect(() => process.kill(Number(stderr()[0]), 0)).toThrow("ESRCH");
  });

  test("is tried again after half a minute", async () => {
    const cwd = join(temporaryFolder(), "later");
    const { clock, names } = start({ s: { ...scripted, cwd } });
    expect(await names()).toEqual([]);
    mkdirSync(cwd);
    await clock.advance(30_000);
    await expect.poll(names).toContain("s__pid");
  });

  test("is tried again after half a minute also if the clock is set back meanwhile", async () => {
    const cwd = join(temporaryFolder(), "later");
    const { clock, names } = start({ s: { ...scripted, cwd } });
    expect(await names()).toEqual([]);
    mkdirSync(cwd);
    const { now } = clock;
    clock.now = () => now() - 3_600_000;
    await clock.advance(30_000);
    await expect.poll(names).toContain("s__pid");
  });
});

const STUCK = expect.stringMatching(/^mcp.servers.\w+ is stuck/);

/** Leaves a call unanswered, as a run's deadline does. */
async function abandon({ call, clock }, name, args = {}) {
  const controller = new AbortController();
  const calling = call(name, args, controller.signal);
  await clock.settle();
  controller.abort("stopped");
  await expect(calling).rejects.toBe("stopped");
}

/** An orphan stays a zombie where nothing reaps it. */
function isRunning(pid) {
  if (process.platform !== "linux") return spawnSync("ps", ["-p", String(pid)]).status === 0;
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

describe.concurrent("a stdio server that stays alive but stops reading", { timeout: 30_000 }, () => {
  const launched = { command: "sh", args: ["-c", '"$0" "$1"; exit', scripted.command, ...scripted.args] };
  const freeze = (_, pid) => process.kill(pid, "SIGSTOP");

  test.for([
    ["frozen", scripted, freeze],
    ["frozen behind a launcher", launched, freeze],
    ["still writing", scripted, ({ call }) => call("s__pid", { stopReading: true })],
  ])(
    "%s, it is ended and started again, and a call made meanwhile is answered",
    async ([, config, stop], { expect, onTestFinished }) => {
      const mcp = start({ s: config }, onTestFinished);
      const stuck = Number(await mcp.say("s__pid"));
      await stop(mcp, stuck);
      await abandon(mcp, "s__pid");
      const waiting = mcp.say("s__pid");
      await mcp.clock.advance(59_999);
      expect([mcp.warnings(), isRunning(stuck)]).toEqual([[], true]);
      await mcp.clock.advance(1);
      const fresh = Number(await waiting);
      expect([mcp.warnings(), isRunning(stuck), isRunning(fresh)]).toEqual([[STUCK], false, true]);
    },
  );
});

describe("a server that is slow on one call", () => {
  test.each([{}, { IGNORE_PINGS: "1" }])("keeps its process and its other calls: %j", async (env) => {
    const mcp = start({ s: { ...scripted, env } });
    const pid = await mcp.say("s__pid");
    const other = new AbortController();
    const calling = mcp.call("s__hang", {}, other.signal);
    await abandon(mcp, "s__hang");
    expect(await mcp.say("s__pid")).toBe(pid);
    await mcp.clock.advance(600_000);
    expect([await mcp.say("s__pid"), mcp.warnings()]).toEqual([pid, []]);
    other.abort("still open");
    await expect(calling).rejects.toBe("still open");
  });

  test("is left alone if it reads again within requestTimeoutMs", async () => {
    const mcp = start({ s: scripted });
    const pid = await mcp.say("s__pid");
    process.kill(Number(pid), "SIGSTOP");
    await abandon(mcp, "s__pid");
    const waiting = mcp.say("s__pid");
    await mcp.clock.advance(59_999);
    process.kill(Number(pid), "SIGCONT");
    expect([await waiting, mcp.warnings()]).toEqual([pid, []]);
  });
});

/** Serves the reference server on loopback. `forget` ends its sessions, as a restart would. */
async function serveEverything(kind) {
  const sessions = new Map();
  const tokens = new Set();
  const frozen = new Set();
  const attach = async (transport) => {
    const { server, cleanup } = createEverything();
    onTestFinished(() => cleanup(transport.sessionId));
    await server.connect(transport);
    return transport;
  };
  const streamable = async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const fresh = randomUUID();
    sessions.set(fresh, await attach(new StreamableHTTPServerTransport({ sessionIdGenerator: () => fresh })));
    return sessions.get(fresh).handleRequest(request, response);
  };
  const sse = async (request, response) => {
    const id = request.url.split("sessionId=")[1];
    if (request.method === "POST") {
      return sessions.get(id)?.handlePostMessage(request, response) ?? response.writeHead(404).end();
    }
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(transport.sessionId, transport);
    return attach(transport);
  };
  const { url } = await listen((request, response) => {
    tokens.add(request.headers.authorization);
    if (frozen.has(request.headers["mcp-session-id"] ?? request.url.split("sessionId=")[1])) return;
    void (kind === "sse" ? sse : streamable)(request, response);
  });
  const forget = async () => {
    for (const transport of sessions.values()) await transport.close();
    sessions.clear();
  };
  const freeze = () => sessions.forEach((_, id) => frozen.add(id));
  return { url: `${url}/mcp`, tokens, forget, freeze };
}

describe.each(["streamable-http", "sse"])("over %s", (kind) => {
  test.each([kind, undefined])("with transport %s, tools work and every request has the headers", async (transport) => {
    const { url, tokens } = await serveEverything(kind);
    const { say } = start({ web: { url, transport, headers: { Authorization: "Bearer t" } } });
    expect(await say("web__echo", { message: "ahoy" })).toBe("Echo: ahoy");
    expect([...tokens]).toEqual(["Bearer t"]);
  });

  test("a session whose calls time out and that responds to nothing is replaced, with a warning", async () => {
    const { url, freeze } = await serveEverything(kind);
    const { say, clock, warnings } = start({ web: { url, transport: kind } });
    await say("web__echo", { message: "one" });
    freeze();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const lost = say("web__echo", { message: "two" }).catch((error) => error.message);
    await clock.settle();
    await vi.advanceTimersByTimeAsync(60_000);
    vi.useRealTimers();
    expect(await lost).toMatch(/timed out/);
    await clock.advance(60_000);
    expect([await say("web__echo", { message: "three" }), warnings()]).toEqual(["Echo: three", [STUCK]]);
  });

  test("a call after the server has forgotten the session makes a new one", async () => {
    const { url, forget } = await serveEverything(kind);
    const { say, warnings } = start({ web: { url, transport: kind } });
    await say("web__echo", { message: "one" });
    await forget();
    await expect.poll(warnings).toEqual(kind === "sse" ? ["mcp.servers.web disconnected"] : []);
    expect(await say("web__echo", { message: "two" })).toBe("Echo: two");
  });
});
