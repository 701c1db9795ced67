import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { createGateway } from "../../src/index.ts";
import { createScriptedModel, createTestChannel } from "../../src/testing/index.ts";
import { eventually } from "../hosts/deployment.ts";
import { OPEN } from "../support/harness.ts";
import { calling, createTool } from "../support/tools.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1, { streams: 2 })));
afterAll(() => restate?.close());

/** Two gateways that run the same program. `heard` is what the listeners of both have been told. */
async function start(config, options) {
  const [channel, model] = [createTestChannel(), createScriptedModel()];
  const heard = { fate: [], reply: [], approval: [] };
  const on = Object.fromEntries(Object.entries(heard).map(([name, list]) => [name, (event) => list.push(event)]));
  const around = { channels: [channel.definition], runtime: { candidates: () => [model] }, logTo: { write() {} }, on };
  const gateways = await Promise.all(
    (await clusterBlocks(restate, 2)).map(async (cluster) => {
      const stateDir = mkdtempSync(join(tmpdir(), "chartroom-library-"));
      const own = { config: { channels: { test: OPEN }, ...config, cluster }, stateDir, env: {}, port: false };
      const gateway = await createGateway({ ...own, ...around, ...options });
      onTestFinished(() => gateway.stop().then(() => rmSync(stateDir, { recursive: true, force: true })));
      return gateway;
    }),
  );
  await eventually(() => channel.link());
  return { gateways, channel, model, heard };
}

it("starts a turn once through either gateway, awaits it on both, and tells one listener", async () => {
  const { gateways, model, heard } = await start();
  const jobs = ["a", "b", "c", "d", "e", "f"];
  const results = await Promise.all(
    jobs.flatMap((text) =>
      gateways.map(async (gateway) => {
        const turn = await gateway.startTurn({ text, sessionKey: `agent:main:${text}`, idempotencyKey: "k" });
        return (await turn.result()).reply;
      }),
    ),
  );
  const replies = jobs.map((text) => `re: ${text}`);
  expect([results, model.requests.length]).toEqual([replies.flatMap((reply) => [reply, reply]), jobs.length]);
  const listed = (items, name) => items.map((item) => item[name]).sort((a, b) => a.localeCompare(b));
  for (const gateway of gateways)
    expect(listed(await gateway.sessions.list(), "key")).toEqual(jobs.map((job) => `agent:main:${job}`));
  expect(listed(heard.reply, "text")).toEqual(replies);
  expect(listed(heard.fate, "text")).toEqual(jobs);
});

it("answers an approval and reads its session through either gateway", async () => {
  const write = createTool("write");
  const { gateways, channel, model, heard } = await start({ tools: { ask: ["write"] } }, { tools: [write] });
  for (const [index, gateway] of gateways.entries()) {
    model.queue(calling("write"), `Done ${index}.`);
    await channel.write("go");
    const [{ id }] = await eventually(async () => {
      const waiting = await gateway.approvals.list();
      expect(waiting).toHaveLength(1);
      return waiting;
    });
    await gateway.approvals.approve({ id });
    await eventually(() => expect(channel.texts()).toContain(`Done ${index}.`));
    expect((await gateway.sessions.transcript({ key: "agent:main:main" })).at(-1).text).toBe(`Done ${index}.`);
  }
  expect(heard.approval.map(({ status }) => status)).toEqual(["waiting", "approved", "waiting", "approved"]);
});

it("asks each hook once, whichever gateway has the session, and checks an operator's reply on either", async () => {
  const asked = [];
  const hook = (name, word) => (facts) => {
    const text = facts.text ?? facts.tool;
    asked.push(`${name}: ${text}`);
    return text.includes(word) ? { refuse: `by ${name}` } : undefined;
  };
  const hooks = {
    beforeTurn: hook("turn", "spam"),
    beforeTool: hook("tool", "write"),
    beforeSend: hook("send", "secret"),
  };
  const write = createTool("write");
  const { gateways, channel, model, heard } = await start({}, { hooks, tools: [write] });
  model.queue(calling("write"), "a secret");
  for (const [index, text] of ["spam", "one", "two"].entries()) {
    await channel.write(text);
    await eventually(() => expect(heard.fate).toHaveLength(index + 1));
  }
  expect(heard.fate.map(({ reason }) => reason)).toEqual(["by turn", "by tool", "by send"]);
  expect(asked).toEqual(["turn: spam", "turn: one", "tool: write", "turn: two", "send: a secret"]);

  const key = "agent:main:main";
  await gateways[0].sessions.takeOver({ key });
  for (const { sessions } of gateways) {
    await expect(sessions.reply({ key, text: "secret" })).rejects.toThrow("by send");
    expect(await sessions.reply({ key, text: "fine" })).toMatchObject({ status: "sent" });
  }
  expect([channel.texts().join().includes("secret"), write.calls]).toEqual([false, []]);
});
