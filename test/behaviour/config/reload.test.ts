import { resolve } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { createHome } from "../../support/embedded.ts";
import { startModel } from "../../support/fake-model.ts";
import { OPEN } from "../../support/harness.ts";

const TEAM = { agents: { entries: { main: {}, work: {} } } };
const lookup = { name: "lookup", description: "Looks.", inputSchema: { type: "object" }, execute: () => "found" };
const offered = (request) => request.tools.map(({ name }) => name);

async function running(config = {}, options = {}) {
  const home = createHome();
  const complete = (raw) => ({ channels: { test: OPEN }, ...raw });
  const gateway = await home.start({ config: complete(config), tools: [lookup], ...options });
  return {
    ...home,
    gateway,
    reload: (raw) => gateway.reload(complete(raw)).then(home.clock.settle),
    sessionsOf: async (text) => (await gateway.why(text)).map(({ sessionKey }) => sessionKey).sort(),
  };
}

async function startProvider(script) {
  const provider = await startModel(script);
  onTestFinished(provider.close);
  const models = { providers: { own: { baseUrl: provider.url, apiKey: "loopback-only-key" } } };
  return { models, agents: { defaults: { model: "own/m" } } };
}

describe("a reload applies", () => {
  it.each([
    ["agents", { agents: { entries: { work: {} } } }, ["agent:work:main"]],
    ["bindings", { ...TEAM, bindings: [{ agentId: "work", match: { channel: "test" } }] }, ["agent:work:main"]],
    ["broadcast", { ...TEAM, broadcast: { "test:1": ["main", "work"] } }, ["agent:main:main", "agent:work:main"]],
    ["session", { session: { dmScope: "per-channel-peer" } }, ["agent:main:test:direct:1"]],
  ])("%s", async (_, config, sessions) => {
    const h = await running();
    await h.ask("before");
    await h.reload(config);
    expect(await h.ask("after")).toEqual(sessions.map(() => expect.stringMatching(/^(main\n|work\n)?re: after$/)));
    expect([await h.sessionsOf("before"), await h.sessionsOf("after")]).toEqual([["agent:main:main"], sessions]);
  });

  it("tools", async () => {
    const h = await running();
    await h.ask("before");
    await h.reload({ tools: { deny: ["lookup"] } });
    await h.ask("after");
    expect(h.model.requests.map(offered)).toEqual([["message", "lookup"], ["message"]]);
  });

  it("surfaces", async () => {
    const h = await running();
    const inRoom = { room: "lobby", mentions: { bot: true } };
    await h.ask("before", inRoom);
    await h.reload({ surfaces: { test: { silentReply: { group: "disallow" } } } });
    await h.ask("after", inRoom);
    expect(h.model.requests.map(({ system }) => system.includes("NO_REPLY"))).toEqual([true, false]);
  });

  it("mcp, keeping a server that is the same, and ending another once its last turn is done", async () => {
    const server = { command: process.execPath, args: [resolve("test/src/agent/mcp/scripted-server.mjs")] };
    const h = await running({ mcp: { servers: { kept: server, gone: server } } });
    const pidCall = (name) => ({ calls: [{ name: `${name}__pid` }] });
    const pidSent = async (index) => Number((await vi.waitUntil(() => h.channel.texts()[index], 20_000)).slice(4));
    h.model.queue(pidCall("kept"));
    await h.ask("first");
    const kept = await pidSent(0);

    const hold = h.model.hold();
    await h.ask("second");
    await h.reload({ mcp: { servers: { kept: server, added: server } } });
    hold.release(pidCall("gone"));
    const gone = await pidSent(1);
    await h.clock.advance(5000);
    await vi.waitFor(() => expect(() => process.kill(gone, 0)).toThrow("ESRCH"), 20_000);

    h.model.queue(pidCall("kept"));
    await h.ask("third");
    expect(await pidSent(2)).toBe(kept);
    expect(offered(h.model.requests.at(-1)).filter((name) => name.endsWith("pid"))).toEqual([
      "added__pid",
      "kept__pid",
    ]);
  });

  it("a channel's policy, on the same connection", async () => {
    const h = await running();
    const link = h.channel.link();
    await h.reload({ channels: { test: { dmPolicy: "allowlist", allowFrom: ["2"] } } });
    expect([await h.ask("a", { from: "1" }), await h.ask("b", { from: "2" })]).toEqual([[], ["re: b"]]);
    expect(link.signal.aborted).toBe(false);
  });

  it("more run slots, to turns that wait for one", async () => {
    const slots = (maxConcurrent) => ({ session: { dmScope: "per-peer" }, agents: { defaults: { maxConcurrent } } });
    const h = await running(slots(1));
    h.model.hold();
    expect([await h.ask("a", { from: "1" }), await h.ask("b", { from: "2" })]).toEqual([[], []]);
    await h.reload(slots(2));
    expect(h.channel.texts()).toEqual(["re: b"]);
  });
});

describe("a turn that was admitted before a reload", () => {
  const FOLLOW = { queue: { mode: "followup" } };

  it("keeps its prefix, whether it runs or waits", async () => {
    const h = await running({ messages: { ...FOLLOW, responsePrefix: "[old]" } });
    const hold = h.model.hold();
    await h.ask("running");
    await h.ask("waiting");
    await h.reload({ messages: { ...FOLLOW, responsePrefix: "[middle]" } });
    await h.ask("between");
    await h.reload({ messages: { ...FOLLOW, responsePrefix: "[new]" } });
    await h.ask("after");
    await h.clock.advance(60_000);
    hold.release("done");
    await h.clock.advance(5000);
    expect(h.channel.texts()).toEqual(["[old] done", "[old] re: waiting", "[middle] re: between", "[new] re: after"]);
  });

  it("keeps its tools for its later steps", async () => {
    const h = await running();
    const hold = h.model.hold();
    await h.ask("a");
    await h.reload({ tools: { deny: ["lookup"] } });
    hold.release({ calls: [{ name: "lookup" }] });
    await h.clock.settle();
    expect(h.channel.texts()).toEqual(["re: found"]);
  });

  it("is answered by its agent, though the agent is gone and its sender no longer allowed", async () => {
    const h = await running({ agents: { entries: { work: {} } }, messages: { inbound: { debounceMs: 1000 } } });
    await h.ask("held");
    await h.reload({ channels: { test: { dmPolicy: "disabled" } } });
    await h.clock.advance(1000);
    expect([h.channel.texts(), await h.sessionsOf("held")]).toEqual([["re: held"], ["agent:work:main"]]);
  });

  it("keeps its provider, while the next turn has the new one", async () => {
    const messages = { ...FOLLOW, inbound: { debounceMs: 1000 } };
    const h = await running({ ...(await startProvider(() => "old")), messages }, { runtime: undefined });
    await h.ask("before");
    await h.reload(await startProvider(() => "new"));
    await h.clock.advance(1000);
    await expect.poll(h.channel.texts).toEqual(["old"]);
    await h.ask("after");
    await expect.poll(h.channel.texts).toEqual(["old", "new"]);
  });
});

describe("accounts after a reload", () => {
  const account = (token, rest) => ({ ...OPEN, token, ...rest });

  async function withAccounts(test, files) {
    const home = createHome(files);
    const opened = [];
    const open = (context) => {
      opened.push(`${context.accountId} ${context.settings.token ?? context.env.TEST_TOKEN}`);
      return home.channel.definition.open(context);
    };
    const definition = { id: "test", settings: z.object({ token: z.string().optional() }), open };
    const gateway = await home.start({ config: { channels: { test } }, channels: [definition] });
    const reload = (next) => gateway.reload({ channels: { test: next } }).then(home.clock.settle);
    return { ...home, gateway, opened, reload };
  }

  it("reconnect only where a credential changed", async () => {
    const h = await withAccounts({ accounts: { a: account("one"), b: account("two") } });
    const links = [h.channel.link("a"), h.channel.link("b")];
    await h.reload({ accounts: { a: account("one", { historyLimit: 3 }), b: account("three") } });
    expect(h.opened).toEqual(["a one", "b two", "b three"]);
    expect(links.map(({ signal }) => signal.aborted)).toEqual([false, true]);
    expect(await h.ask("a", { accountId: "b" })).toEqual(["re: a"]);
  });

  it("reconnect for a variable that the adapter read, and for no other", async () => {
    const h = await withAccounts(OPEN, { ".env": "TEST_TOKEN=one" });
    for (const variables of ["TEST_TOKEN=one\nOTHER=1", "TEST_TOKEN=two\nOTHER=1"]) {
      h.save(".env", variables);
      await h.reload(OPEN);
    }
    expect(h.opened).toEqual(["default one", "default two"]);
  });

  it("send a running turn's reply over the new connection", async () => {
    const h = await withAccounts(account("one"));
    const hold = h.model.hold();
    await h.ask("a");
    await h.reload(account("two"));
    hold.release("done");
    await h.clock.settle();
    expect([h.opened, h.channel.texts()]).toEqual([["default one", "default two"], ["done"]]);
  });

  it("disconnect when disabled, and send what was owed once they are back", async () => {
    const h = await withAccounts(account("one"));
    const hold = h.model.hold();
    await h.ask("a");
    await h.reload(account("one", { enabled: false }));
    hold.release("done");
    await h.clock.advance(60_000);
    expect([h.channel.link().signal.aborted, h.channel.texts()]).toEqual([true, []]);
    await h.reload(account("one"));
    expect(h.channel.texts()).toEqual(["done"]);
  });
});
