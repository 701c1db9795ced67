import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, it, vi } from "vitest";
import { failCommits, sessionsRun } from "../../support/conversation.ts";
import { createHold, heard } from "../../support/scripted-model.ts";
import { SECRET } from "../../support/server.ts";
import { keyed, MAIN, NAMED, startWithWebhooks, TOKEN } from "./support.ts";

const message = "The build failed.";
const AGENTS = { entries: { main: {}, ops: {} } };

describe("a webhook's endpoint", () => {
  it("takes its own token in either header, under any Host, and that token opens nothing else", async () => {
    const h = await startWithWebhooks();
    const status = async (path, headers, body = { message }) => (await h.port.request(path, { headers, body })).status;
    const own = { authorization: `Bearer ${TOKEN}` };
    expect(await status("/hooks/agent", {})).toBe(401);
    expect(await status("/hooks/agent", { authorization: `Bearer ${SECRET}` })).toBe(401);
    expect(await status("/hooks/agent", { authorization: "Bearer wrong", "x-openclaw-token": TOKEN })).toBe(401);
    expect(await status(`/hooks/agent?token=${TOKEN}`, own)).toBe(400);
    expect(await status("/api/send", own)).toBe(401);
    await expect(h.port.connect({ headers: own })).rejects.toThrow("401");
    expect(await h.port.request("/hooks/agent")).toMatchObject({ status: 405, headers: { allow: "POST" } });
    expect(h.fates()).toEqual([]);
    expect(await status("/hooks/agent", { ...own, host: "bot.example.org" })).toBe(200);
    expect(await status("/hooks/agent/", { "x-openclaw-token": TOKEN })).toBe(200);
  });

  it("slows wrong tokens and then answers 429, but lets the right one and the console in", async () => {
    const h = await startWithWebhooks();
    async function attempt(token) {
      let answer;
      void h.call("agent", { message }, { authorization: `Bearer ${token}` }).then((given) => (answer = given));
      while (!answer) await Promise.all([h.advance(20), new Promise((done) => setTimeout(done, 1))]);
      return answer;
    }
    for (let count = 0; count < 20; count++) expect((await attempt("wrong")).status).toBe(401);
    expect(await attempt("wrong")).toMatchObject({ status: 429, retryAfter: "60" });
    expect((await h.port.request("/api/status")).status).toBe(200);
    expect((await attempt(TOKEN)).status).toBe(200);
  });

  it("follows a reload", async () => {
    const h = await startWithWebhooks();
    await h.reload({ ...h.config, hooks: { enabled: true, token: "newer", path: "hooks/v2/" } });
    expect((await h.call("agent", { message })).status).toBe(404);
    expect((await h.call("v2/agent", { message })).status).toBe(401);
    expect((await h.call("v2/agent", { message }, { authorization: "Bearer newer" })).status).toBe(200);
    await h.reload({ ...h.config, hooks: { ...h.config.hooks, enabled: false } });
    expect((await h.call("agent", { message })).status).toBe(404);
  });

  it("says that mappings are not supported, to the caller and in the log", async () => {
    const h = await startWithWebhooks();
    const error = expect.stringContaining("hooks.mappings");
    expect(await h.call("gmail", {})).toMatchObject({ status: 404, ok: false, error });
    expect(h.logs.at(-1)).toMatchObject({ path: "/hooks/gmail", msg: error });
  });

  it("names the field of a bad request, and stores nothing", async () => {
    const h = await startWithWebhooks({ agents: AGENTS, hooks: { ...NAMED, allowedAgentIds: ["main"] } });
    const bad = [
      ["message", { message: " " }],
      ["message", { message: { text: "hi" } }],
      ["message", { message: "a".repeat(200_001) }],
      ["name", { name: {} }],
      ["agentId", { agentId: "ops" }],
      ["agentId", { agentId: "nobody" }],
      ["agentId", { agentId: "???" }],
      ["sessionKey", { sessionKey: "main" }],
      ["sessionKey", { sessionKey: "ci:\n" + "x" }],
      ["sessionKey", { sessionMode: "persistent" }],
      ["sessionMode", { sessionMode: "kept" }],
      ["wakeMode", { wakeMode: "later" }],
      ["deliver", { deliver: "false" }],
      ["waitForCompletion", { waitForCompletion: 1 }],
      ["model", { model: "no/such" }],
      ["thinking", { thinking: "deep" }],
      ["timeoutSeconds", { timeoutSeconds: -1 }],
      ["idempotencyKey", { idempotencyKey: "k".repeat(257) }],
      ["channel", { to: "9" }],
      ["channel", { accountId: "default" }],
      ["channel", { channel: "last", to: "9" }],
      ["channel", { channel: "webchat", to: MAIN }],
      ["channel", { channel: "fax", to: "9" }],
      ["to", { channel: "test" }],
      ["to", { channel: "test", to: "slack:C1" }],
      ["accountId", { channel: "test", to: "9", accountId: "other" }],
      ["text", { text: "" }, "wake"],
      ["mode", { text: "hi", mode: "soon" }, "wake"],
      ["sessionKey", { text: "hi", mode: "next-heartbeat", sessionKey: "ci:1" }, "wake"],
    ];
    for (const [field, fields, endpoint = "agent"] of bad) {
      const { status, error } = await h.call(endpoint, { message, ...fields });
      expect([status, error?.split(":")[0]], JSON.stringify(fields).slice(0, 80)).toEqual([400, field]);
    }
    for (const body of ["", "{", "[]", "null", "message=hi"]) expect((await h.call("agent", body)).status).toBe(400);
    expect((await h.call("agent", { message: "a".repeat(256 * 1024) })).status).toBe(413);
    expect(h.fates()).toEqual([]);
  });

  it("gives up on a body that does not come", async () => {
    const h = await startWithWebhooks();
    const headers = { authorization: `Bearer ${TOKEN}`, "content-length": 100 };
    const sent = request(`${h.port.url}/hooks/agent`, { method: "POST", headers, agent: false });
    let status;
    sent.on("response", (response) => (status = response.resume().statusCode)).write("{");
    await vi.waitUntil(() => h.advance(30_000).then(() => status), { timeout: 10_000, interval: 5 });
    expect(status).toBe(408);
    sent.destroy();
  });

  it("takes a body as senders make it, and names the fields that it ignores", async () => {
    const h = await startWithWebhooks();
    const body = `\ufeff${JSON.stringify({ message, channel: "test", to: 9, model: null, name: "", commit: "abc" })}`;
    const warnings = ['These fields are ignored: "commit".'];
    expect(await h.call("agent", body)).toMatchObject({ status: 200, ok: true, runId: "main/1", warnings });
    expect(h.channel.texts("9")).toEqual(["done"]);
  });

  it("answers 503 while nothing can be stored", async () => {
    const h = await startWithWebhooks();
    failCommits(h.store());
    let answer;
    void h.call("agent", { message }, keyed("a")).then((given) => (answer = given));
    await vi.waitUntil(() => h.advance(1000).then(() => answer), { timeout: 10_000, interval: 5 });
    expect(answer).toMatchObject({ status: 503, ok: false });
    await h.reboot();
    expect(h.fates()).toEqual([]);
  });
});

describe("a caller's session", () => {
  it("needs leave, and is always the allowed agent's", async () => {
    const h = await startWithWebhooks({ agents: AGENTS, hooks: { allowedAgentIds: ["ops"] } });
    const body = { message, agentId: "ops", sessionMode: "persistent", sessionKey: "agent:main:ci:1" };
    const reload = (hooks) => h.reload({ ...h.config, hooks: { ...h.config.hooks, ...hooks } });
    expect((await h.call("agent", { message })).error).toContain("does not allow the default agent");
    expect((await h.call("agent", body)).error).toContain("hooks.allowRequestSessionKey");
    await reload({ allowRequestSessionKey: true });
    expect((await h.call("agent", body)).error).toContain("hooks.allowedSessionKeyPrefixes");
    await reload(NAMED);
    expect(await h.call("agent", body)).toMatchObject({ runId: "ops/1", warnings: [expect.stringMatching(/another/)] });
    await h.call("wake", { text: "again", agentId: "ops", sessionKey: "agent:main:ci:1" });
    expect(sessionsRun(h)).toEqual(["agent:ops:ci:1", "agent:ops:ci:1"]);
    expect(h.model.requests[1].messages).toHaveLength(3);
  });

  it("has a fresh context unless it is persistent, and wipes no other session's", async () => {
    const h = await startWithWebhooks({ hooks: { allowRequestSessionKey: true, defaultSessionKey: "hook:all" } });
    await h.dm("hello");
    for (const sessionKey of ["main", "main", undefined, undefined])
      await h.call("agent", { message, sessionKey, deliver: false });
    const [, named, same, unnamed, alike] = sessionsRun(h);
    expect([same, alike, named === unnamed]).toEqual([named, unnamed, false]);
    expect(h.model.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1, 1, 1]);
    expect(h.transcript().map(({ role }) => role)).toEqual(["user", "assistant"]);
  });

  it("turns calls away at its cap, and answers all that it took, each in a turn of its own", async () => {
    const h = await startWithWebhooks({ hooks: NAMED, messages: { queue: { cap: 3, drop: "old" } } });
    const hold = createHold();
    h.model.script = () => hold.promise;
    const call = (text) => h.call("agent", { message: text, sessionKey: "ci:1", sessionMode: "persistent" });
    await call("first");
    const answers = await Promise.all("abcdef".split("").map(call));
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 200, 200, 429, 429, 429]);
    expect(answers.find(({ status }) => status === 429).retryAfter).toBe("60");
    await h.reboot({ messages: { queue: { cap: 1 } } });
    hold.release("done");
    await h.advance(10_000);
    expect(h.fates()).toEqual(Array(4).fill("answered"));
  });
});

it("turns a flood in fresh sessions away until some have run, but not a retry or a person", async () => {
  const h = await startWithWebhooks({ agents: { defaults: { maxConcurrent: 2 } } });
  const hold = createHold();
  h.model.script = () => hold.promise;
  const body = { message, deliver: false };
  await h.call("agent", body, keyed("a"));
  const headers = { authorization: `Bearer ${TOKEN}` };
  const flood = await Promise.all(Array.from({ length: 210 }, () => h.port.request("/hooks/agent", { body, headers })));
  const taken = 1 + flood.filter(({ status }) => status === 200).length;
  expect(taken).toBeLessThanOrEqual(202);
  for (let count = taken; count < 202; count++) expect((await h.call("agent", body)).status).toBe(200);
  expect(await h.call("agent", body, keyed("b"))).toMatchObject({ status: 429, retryAfter: "60" });
  expect((await h.call("agent", body, keyed("a"))).runId).toBe("main/1");
  await h.dm("hello");
  hold.release("done");
  await h.advance(10_000);
  expect(sessionsRun(h).slice(0, 4)).toContain(MAIN);
  expect((await h.call("agent", body, keyed("b"))).runId).toBe("main/204");
});

describe("waitForCompletion", () => {
  const waiting = { message, waitForCompletion: true };

  it("gives the same facts to the first call and to a retry, and none of the model's words", async () => {
    const h = await startWithWebhooks();
    const completion = { status: "ok", replyDisposition: "visible", delivered: true, deliveryAttempted: true };
    const answer = { status: 200, ok: true, runId: "main/1", completion };
    expect(await h.call("agent", waiting, keyed("a"))).toEqual(answer);
    expect(await h.call("agent", waiting, keyed("a"))).toEqual(answer);
    const unsent = { ...completion, delivered: false, deliveryAttempted: false };
    expect((await h.call("agent", { ...waiting, deliver: false })).completion).toEqual(unsent);
    h.model.script = () => "NO_REPLY";
    const silent = { ...unsent, replyDisposition: "silent", deliverySuppressionReason: "silent" };
    expect((await h.call("agent", waiting)).completion).toEqual(silent);
  });

  it("ends when the caller leaves, and tells one who stays that the gateway stops", async () => {
    const h = await startWithWebhooks();
    h.model.script = () => createHold().promise;
    const waits = () => h.gateway.feed.listenerCount("fate");
    const staying = h.call("agent", waiting);
    await vi.waitUntil(() => h.model.requests.length === 1);
    const before = waits();
    const headers = { authorization: `Bearer ${TOKEN}` };
    const leaving = request(`${h.port.url}/hooks/agent`, { method: "POST", headers, agent: false });
    leaving.end(JSON.stringify(waiting));
    await vi.waitUntil(() => waits() === before + 1);
    await once(leaving.destroy(), "error");
    await vi.waitUntil(() => waits() === before);

    h.model.script = () => "done";
    await h.reboot();
    const warnings = [expect.stringContaining("The gateway stopped")];
    expect(await staying).toEqual({ status: 202, ok: true, runId: "main/1", warnings });
    expect(h.channel.texts("boss")).toEqual(["done", "done"]);
  });
});

describe("an idempotency key", () => {
  it.each([
    ["agent", { message }, { message: "Another." }],
    ["wake", { text: message }, { text: message, mode: "next-heartbeat" }],
    ["wake", { text: message, mode: "next-heartbeat" }, { text: message, mode: "next-heartbeat", agentId: "ops" }],
  ])("holds on %s through retries, a restart and another owner and default agent", async (endpoint, body, other) => {
    const h = await startWithWebhooks({ agents: AGENTS });
    const answers = await Promise.all([
      h.call(endpoint, body, keyed("é1")),
      h.call(endpoint, { ...body, idempotencyKey: "ignored" }, keyed("é1")),
      h.call(endpoint, { ...body, sentAt: 2 }, { "x-openclaw-idempotency-key": "é1" }),
    ]);
    await h.reboot({ commands: { ownerAllowFrom: ["test:heir"] } });
    answers.push(await h.call(endpoint, { ...body, idempotencyKey: "é1" }));
    await h.reboot({ agents: { entries: { ops: {}, main: {} } } });
    answers.push(await h.call(endpoint, body, keyed("é1")));
    expect(answers.map(({ runId }) => runId)).toEqual(Array(5).fill("main/1"));
    const error = expect.stringMatching(/^idempotencyKey: .* a different request/);
    expect(await h.call(endpoint, other, keyed("é1"))).toMatchObject({ status: 422, error });
    expect(h.fates()).toHaveLength(1);
  });

  it("outlasts the transcript of its fresh session", async () => {
    const h = await startWithWebhooks({ cron: { sessionRetention: "1h" } });
    await h.call("agent", { message }, keyed("a"));
    await h.advance(3 * 3_600_000);
    expect(h.transcript(sessionsRun(h)[0])).toEqual([]);
    expect((await h.call("agent", { message }, keyed("a"))).runId).toBe("main/1");
    expect(h.channel.texts("boss")).toEqual(["done"]);
  });

  it("holds when its target is gone, and is not used up by a refusal", async () => {
    const h = await startWithWebhooks();
    const body = { message, channel: "test", to: "9" };
    expect((await h.call("agent", { ...body, to: null }, keyed("a"))).status).toBe(400);
    expect((await h.call("agent", body, keyed("a"))).runId).toBe("main/1");
    await h.reload({ ...h.config, channels: { test: { enabled: false } } });
    expect((await h.call("agent", body, keyed("a"))).runId).toBe("main/1");
    expect(heard(h.model)).toHaveLength(1);
  });

  it("makes /api/send post once, to where the first try went", async () => {
    const h = await startWithWebhooks();
    const headers = { authorization: `Bearer ${SECRET}`, ...keyed("a") };
    const send = (body, options = { headers }) => h.port.request("/api/send", { body, ...options });
    const text = "A long line. ".repeat(500);
    await h.dm("hello", { from: "1" });
    const answers = await Promise.all([send({ text }), send({ text }), send({ text, idempotencyKey: "a" }, {})]);
    const sent = h.channel.texts("1");
    await h.dm("hello", { from: "2" });
    await h.reboot();
    answers.push(await send({ text }));
    expect(answers[0].json()).toMatchObject({ status: "sent", address: { to: "1" } });
    expect(answers.map((answer) => answer.json())).toEqual(Array(4).fill(answers[0].json()));
    expect(sent.join("").match(/long/g)).toHaveLength(500);
    expect((await send({ text: "Another." })).status).toBe(422);
    expect((await send({ text, to: "2" })).status).toBe(422);
    expect([h.channel.texts("1"), h.channel.texts("2")]).toEqual([sent, ["done"]]);
  });
});
