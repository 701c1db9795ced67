import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { expect, it, onTestFinished } from "vitest";
import { listen } from "../../src/agent/loopback.ts";
import { startGateway } from "../../support/harness.ts";
import { newTexts } from "../../support/scripted-model.ts";
import { calling, sending } from "../../support/tools.ts";

const node = (script, ...args) => ({ command: process.execPath, args: [join(process.cwd(), script), ...args] });
const installed = (name, ...args) => node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
const scripted = node("test/src/agent/mcp/scripted-server.mjs");
const call = (name, args) => ({ calls: [{ name, args }] });
const stderrOf = (h) => h.logs.flatMap(({ stderr }) => stderr ?? []);

async function ask(h, text, ...replies) {
  h.model.queue(...replies);
  const message = await h.dm(text);
  await expect.poll(() => h.fate(message)).toBe("answered");
  return newTexts(h.model.requests.at(-1));
}

it("a stdio server works on the workspace, within its filter and the policy, beside one that is broken", async () => {
  const h = await startGateway();
  const workspace = join(h.stateDir, "workspace");
  mkdirSync(workspace);
  const files = {
    ...installed("filesystem", workspace),
    toolFilter: { include: ["write_*", "read_text_*", "move_*"] },
  };
  const servers = { "my files": files, broken: { command: join(workspace, "missing") } };
  await h.restart({ config: { mcp: { servers }, tools: { deny: ["*move*"] } } });

  const path = join(workspace, "note.txt");
  const write = call("my-files__write_file", { path, content: "ahoy" });
  expect(await ask(h, "note it", write, call("my-files__read_text_file", { path }))).toEqual(["ahoy"]);
  expect(readFileSync(path, "utf8")).toBe("ahoy");
  expect(h.model.requests[0].tools.map(({ name }) => name)).toEqual([
    "message",
    "my-files__read_text_file",
    "my-files__write_file",
  ]);
  expect(h.logs.filter(({ level }) => level >= 40)).toMatchObject([{ mcpServer: "broken" }]);
});

it("a server over HTTP gives the model an image, which the message tool can send on", async () => {
  const { server, cleanup } = createEverything();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "session" });
  await server.connect(transport);
  onTestFinished(() => cleanup("session"));
  const { url } = await listen((request, response) => transport.handleRequest(request, response));
  const h = await startGateway({ mcp: { servers: { kit: { url, transport: "streamable-http" } } } });

  const sendIt = (request) => sending("Here.", { media: /tool:[\w/]+/.exec(newTexts(request)[0])[0] });
  await ask(h, "draw", calling("kit__get-tiny-image"), sendIt, "NO_REPLY");
  const image = h.model.requests[1].messages.at(-1).content.find(({ type }) => type === "image");
  expect(h.channel.sent.flatMap(({ media }) => media ?? [])).toMatchObject([{ kind: "image", data: image.data }]);
});

it("a stop cancels the call at the server, which goes on serving and ends with the gateway", async () => {
  const h = await startGateway({ mcp: { servers: { s: scripted } } });
  h.model.queue(calling("s__hang"));
  await h.dm("go");
  await expect.poll(() => stderrOf(h)).toEqual(["hanging"]);
  await h.dm("/stop");
  await expect.poll(() => stderrOf(h)).toEqual(["hanging", "cancelled"]);

  const pid = Number(await ask(h, "who?", calling("s__pid")));
  expect(process.kill(pid, 0)).toBe(true);
  await h.gateway.stop();
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

it("a call that a restart interrupts is not made again, and the model is told that its outcome is unknown", async () => {
  const h = await startGateway({ mcp: { servers: { s: scripted } } });
  h.model.queue(calling("s__hang"));
  await h.dm("go");
  await expect.poll(() => stderrOf(h)).toEqual(["hanging"]);
  await h.restart();
  await expect.poll(h.channel.texts).toEqual([expect.stringContaining("outcome is unknown")]);
  expect(stderrOf(h).filter((line) => line === "hanging")).toHaveLength(1);
});

it("a server that dies in a call costs that call alone", async () => {
  const h = await startGateway({ mcp: { servers: { s: scripted } } });
  expect(await ask(h, "go", calling("s__die", "s__pid"))).toEqual([
    expect.stringMatching(/closed/i),
    expect.stringMatching(/^\d+$/),
  ]);
});
