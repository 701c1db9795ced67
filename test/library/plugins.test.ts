import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { ConfigError } from "../../src/index.ts";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";

const FILE = "chartroom.json5";
const tool = (fields = "") =>
  `{ name: "greet", description: "Greets.", inputSchema: { type: "object" }, execute: () => "hello", ${fields} }`;
const naming = (modules, rest) => ({ channels: { test: OPEN }, plugins: { modules }, ...rest });
const homeWith = (source, rest) =>
  createHome({ "plugin.mjs": `export default ${source}`, [FILE]: naming(["./plugin.mjs"], rest) });

function callGreet(home, args) {
  home.model.queue({ calls: [{ name: "greet", args }] });
  return home.ask("go");
}

describe("a plugin's tool", () => {
  it("is called with the model's arguments, the turn's context and the plugin's options", async () => {
    const execute = "execute: ({ who }, { sessionKey }) => [word, who, sessionKey].join(' ')";
    const home = createHome({
      "plugin.mjs": `export default async ({ word }) => ({ tools: [${tool(execute)}] })`,
      [FILE]: naming([{ module: "./plugin.mjs", options: { word: "${WORD}" } }]),
    });
    await home.start({ env: { WORD: "ahoy" } });
    expect(await callGreet(home, { who: "you" })).toEqual(["re: ahoy you agent:main:main"]);
  });

  it("comes from a package that is installed beside the config", async () => {
    const home = createHome({
      "node_modules/greeter/package.json": { name: "greeter", exports: { import: "./main.mjs" } },
      "node_modules/greeter/main.mjs": `export default { tools: [${tool()}] }`,
      [FILE]: naming(["greeter"]),
    });
    await home.start();
    expect(await callGreet(home)).toEqual(["re: hello"]);
  });

  it.each([
    ["the tool policy denies it", { tools: { deny: ["group:plugins"] } }],
    ["plugins are off", { plugins: { enabled: false, modules: ["./plugin.mjs"] }, channels: {} }],
  ])("is not offered if %s", async (_, config) => {
    const home = homeWith(`{ tools: [${tool()}] }`, config);
    const gateway = await home.start();
    await gateway.reload({ channels: { test: OPEN }, tools: config.tools ?? {} });
    expect(await callGreet(home)).toEqual([expect.stringContaining('There is no tool called "greet"')]);
  });

  it.each([
    ["throws", "execute() { throw new Error('no greetings left') }", "no greetings left"],
    ["returns nothing", "execute() {}", "greet ran, but returned neither a string nor"],
  ])("that %s gives the model a failed result", async (_, execute, text) => {
    const home = homeWith(`{ tools: [${tool(execute)}] }`);
    await home.start();
    expect(await callGreet(home)).toEqual([expect.stringContaining(text)]);
    expect(home.model.requests[1].messages.at(-1).isError).toBe(true);
  });

  it.each([
    ["unknown", 1],
    ["idempotent", 2],
  ])("with the effect %s runs %i times in all if a stop interrupts it", async (effect, times) => {
    const home = createHome({ [FILE]: naming([]) });
    let calls = 0;
    const execute = () => (++calls === 1 ? new Promise(() => {}) : "hello");
    const tools = [{ name: "greet", description: "", inputSchema: { type: "object" }, effect, execute }];
    await home.start({ tools });
    await callGreet(home);
    await home.stop();
    await home.start({ tools });
    expect([calls, home.channel.texts().length]).toEqual([times, 1]);
  });
});

describe("a plugin's channel", () => {
  const pager = (id) => `
    import { z } from "zod";
    export default { channels: [{
      id: "${id}",
      settings: z.object({ apiRoot: z.int() }),
      open: async ({ settings, accountId, log }) => ({
        async listen(link) {
          link.ready();
          const sender = { id: "1" };
          const peer = { kind: "direct", id: "1" };
          await link.receive([{ channel: "${id}", accountId, id: "m1", peer, sender, Body: "on " + settings.apiRoot }]);
          await new Promise((resolve) => link.signal.addEventListener("abort", resolve));
        },
        send: async ({ content }) => (log.info("paged " + content.text), {}),
      }),
    }] };`;

  function homeWithPager(id, channels) {
    const home = createHome({ "pager.mjs": pager(id), [FILE]: naming(["./pager.mjs"], { channels }) });
    symlinkSync(resolve("node_modules"), home.path("node_modules"));
    return home;
  }

  it.each([
    ["of its own", "pager", {}],
    ["that resembles another's", "tests", { test: OPEN }],
    ["of a built-in channel, whose keys it replaces", "telegram", {}],
  ])("answers under an ID %s", async (_, id, others) => {
    const home = homeWithPager(id, { ...others, [id]: { dmPolicy: "allowlist", allowFrom: ["1"], apiRoot: 7 } });
    await home.start();
    await expect.poll(() => home.logged("paged")).toEqual(["paged re: on 7"]);
    expect(home.logged("ignored")).toEqual([]);
  });

  it("has its keys checked, at the start and on a reload", async () => {
    const wrong = { pager: { apiRoot: "seven" } };
    const home = homeWithPager("pager", wrong);
    await expect(home.start()).rejects.toThrow("channels.pager.apiRoot: expected number");
    const gateway = await home.start({ config: naming(["./pager.mjs"]) });
    await expect(gateway.reload({ channels: wrong })).rejects.toThrow("channels.pager.apiRoot: expected number");
  });

  it("is under the same access rules", async () => {
    const gateway = await homeWithPager("pager", { pager: { dmPolicy: "disabled", apiRoot: 7 } }).start();
    await expect.poll(gateway.why).toMatchObject([{ fate: "refused", key: "channels.pager.dmPolicy" }]);
  });
});

describe("a plugin that owns a conversation", () => {
  const desk = (fields = "") =>
    `{ owners: [{ id: "desk", claims: (m) => m.threadId === "bound", reply: ({ text }) => "desk: " + text, ${fields} }] }`;
  const inThread = (threadId) => ({ room: "lobby", threadId, mentions: { bot: true } });

  it("is heard in its thread where the model would need the message tool", async () => {
    const home = homeWith(desk(), { messages: { groupChat: { visibleReplies: "message_tool" } } });
    await home.start();
    expect(await home.ask("help", inThread("bound"))).toEqual(["desk: help"]);
    expect([home.channel.sent[0].threadId, home.model.requests.length]).toEqual(["bound", 0]);
    expect([await home.ask("other", inThread("free")), home.model.requests.length]).toEqual([[], 1]);
  });

  it.each([
    ["claims throws", "claims() { throw new Error('no desk') }", "set_aside", "no desk"],
    ["reply returns nothing", "reply() {}", "failed", "desk returned no string"],
    ["reply is NO_REPLY", "reply: () => 'NO_REPLY'", "silent", ""],
  ])("leaves a recorded fate if %s", async (_, fields, fate, reason) => {
    const home = homeWith(desk(fields));
    const gateway = await home.start();
    await home.ask("help", inThread("bound"));
    expect(await gateway.why()).toMatchObject([{ fate, reason: expect.stringContaining(reason) }]);
    expect(home.model.requests).toEqual([]);
  });

  it.each([
    ["is asked again after a restart", ["./desk.mjs"], "answered"],
    ["does not hand its turn to the model if a restart removes it", [], "failed"],
  ])("%s", async (_, modules, fate) => {
    const home = homeWith(desk("reply: () => new Promise(() => {})"));
    await home.start();
    await home.ask("help", inThread("bound"));
    await home.stop();
    home.save("desk.mjs", `export default ${desk()}`);
    const gateway = await home.start({ config: naming(modules) });
    expect([(await gateway.why())[0].fate, home.model.requests]).toEqual([fate, []]);
  });
});

describe("a mistake in a plugin stops the start", () => {
  it.each([
    ["{ tool: [] }", /Unrecognized key: "tool"/],
    ["undefined", /it has no default export/],
    ["() => { throw new Error('needs a key') }", /needs a key/],
    [`{ tools: [${tool("execute: 1")}] }`, /tools\[0\]\.execute: expected a function/],
    [`{ tools: [${tool("name: 'message'")}] }`, /tools\[0\]\.name: the gateway has a tool of that name/],
    [`{ tools: [${tool("name: 'docs__find'")}] }`, /belong to MCP servers/],
    ["{ channels: [{ id: 'webchat', settings: {}, open() {} }] }", /reserved.*expected a z\.object/],
    ["{ owners: [{ id: 'a', claims: async () => false, reply() {} }] }", /claims: .*cannot be async/],
  ])("%s", async (source, problem) => {
    const error = await homeWith(source)
      .start()
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toContain("chartroom.json5: plugins.modules[0]: cannot load ./plugin.mjs: ");
    expect(error.message).toMatch(problem);
  });

  it.each(["./absent.mjs", "absent-package"])("%s, which is not there", async (module) => {
    const home = createHome({ [FILE]: naming([module]) });
    await expect(home.start()).rejects.toThrow(`plugins.modules[0]: cannot load ${module}: Cannot find`);
  });

  it("two tools of one name", async () => {
    await expect(homeWith(`{ tools: [${tool()}, ${tool()}] }`).start()).rejects.toThrow("two tools are called greet");
  });
});

it("a change to the plugins waits for a restart, and says so", async () => {
  const home = homeWith(`{ tools: [${tool()}] }`);
  await (await home.start()).reload(naming([]));
  expect(home.logged("restart")).toEqual(["these changes take a restart: plugins"]);
  expect(await callGreet(home)).toEqual(["re: hello"]);
});
