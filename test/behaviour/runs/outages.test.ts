import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm, inRoom } from "../../support/messages.ts";
import { createScriptedModel, failing, newTexts } from "../../support/scripted-model.ts";

const MINUTE = 60_000;
const LATE = expect.stringContaining("will be late");
const ANSWER = expect.stringMatching(/^re: /);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const apart = (defaults) => ({
  session: { dmScope: "per-peer" },
  agents: { defaults: { maxConcurrent: 8, ...defaults } },
});
const logged = (h, pattern) => h.logs.filter(({ msg }) => pattern.test(msg)).length;

/** Makes a model fail, and returns what mends it. */
function breakModel(model, ...failure) {
  const { script } = model;
  model.script = failing(...failure);
  return () => (model.script = script);
}

/** Half write directly, and half in a room each. Returns the chats. */
async function manyWrite(h, count) {
  const messages = range(count).map((index) =>
    index % 2
      ? dm(`p${index}`, "hi", { channel: "test" })
      : inRoom(`r${index}`, `p${index}`, "hi", { channel: "test", mentions: { bot: true } }),
  );
  await h.channel.link().receive(messages);
  return messages.map(({ peer }) => peer.id);
}

describe("a provider that is down", () => {
  it.each(["per-peer", "main"])(
    "is probed by a few calls, and all are told once and then answered, with dmScope %s",
    async (dmScope) => {
      const h = await startGateway({ ...apart(), session: { dmScope } });
      const mend = breakModel(h.model, "transient");
      const chats = await manyWrite(h, 100);
      await h.advance(4 * MINUTE);
      expect(h.model.requests.length).toBeLessThanOrEqual(30);
      expect(h.gateway.host.router.context.running).toEqual([]);
      expect(h.gateway.outages.list()).toEqual([
        { model: "test/scripted", failure: "transient", since: h.clock.now() - 4 * MINUTE, waiting: 100 },
      ]);

      mend();
      await h.advance(31_000);
      for (const chat of chats) expect(h.channel.texts(chat)).toEqual([LATE, ANSWER]);
      expect([h.gateway.outages.list(), logged(h, /is not answering/), logged(h, /answers again/)]).toEqual([[], 1, 1]);
    },
  );

  it.each([
    [undefined, 15],
    [180, 3],
  ])(
    "with outageWaitSeconds %s is given up after %i minutes, and rooms hear of that too",
    async (outageWaitSeconds, minutes) => {
      const h = await startGateway(apart({ outageWaitSeconds }));
      breakModel(h.model, "transient");
      const chats = await manyWrite(h, 12);
      await h.advance(minutes * MINUTE - 1);
      expect(new Set(h.fates())).toEqual(new Set(["running"]));
      await h.advance(1);
      expect(new Set(h.fates())).toEqual(new Set(["failed"]));
      for (const chat of chats) expect(h.channel.texts(chat)).toEqual([LATE, expect.stringContaining("ask again")]);
    },
  );

  it("is waited for by one person alone as well", async () => {
    const h = await startGateway();
    const mend = breakModel(h.model, "overloaded");
    const message = await h.dm("hi");
    await h.advance(10 * MINUTE);
    expect(h.verdict(message)).toMatchObject({ fate: "running", key: "agents.defaults.outageWaitSeconds" });
    expect([h.state(), h.model.requests.length < 30]).toEqual(["suspended", true]);
    mend();
    await h.advance(31_000);
    expect(h.channel.texts()).toEqual([LATE, "re: hi"]);
  });

  it.each([
    ["steer", 0],
    ["collect", 0],
    ["steer", 2000],
  ])(
    "leaves a later message its own wait and one notice, in %s mode with a debounce of %i",
    async (mode, debounceMs) => {
      const h = await startGateway({ messages: { queue: { mode }, inbound: { debounceMs } } });
      const mend = breakModel(h.model, "transient");
      const ask = (from) => h.inRoom(`from ${from}`, { from, mention: true });
      await ask("a");
      await h.advance(10 * MINUTE);
      for (const _ of range(5)) await ask("b").then(() => h.advance(MINUTE));
      await h.advance(MINUTE);
      mend();
      await h.advance(MINUTE);
      expect(h.channel.texts().slice(0, 4)).toEqual([LATE, LATE, expect.stringContaining("ask again"), ANSWER]);
      expect(h.fates().filter((fate) => fate === "failed")).toHaveLength(1);
    },
  );

  it("tells someone once whose message is still debounced", async () => {
    const h = await startGateway({ messages: { inbound: { debounceMs: 2000 } } });
    breakModel(h.model, "transient");
    await h.dm("hi", { from: "a" });
    await h.advance(31_000);
    await h.dm("hi", { from: "b" });
    await h.advance(MINUTE);
    expect(h.channel.texts("b")).toEqual([LATE]);
  });

  it.each(["per-peer", "main"].flatMap((dmScope) => ["restart", "reload"].map((how) => [how, dmScope])))(
    "is not waited for once a %s has brought another model, with dmScope %s",
    async (how, dmScope) => {
      const [down, up] = ["down", "up"].map((id) => createScriptedModel({ id }));
      const config = (model) => ({ ...apart({ model }), session: { dmScope } });
      const h = await startGateway(config("test/down"), { runtime: undefined });
      const use = (model) => (h.gateway.setups.current.runtime = { candidates: () => [model] });
      use(down);
      breakModel(down, "transient");
      const chats = await manyWrite(h, 30);
      await h.advance(3 * MINUTE);
      await (how === "reload" ? h.reload(config("test/up")) : h.restart({ config: config("test/up") }));
      use(up);
      await h.advance(35_000);
      for (const chat of chats) expect(h.channel.texts(chat)).toEqual([LATE, ANSWER]);
    },
  );

  it("for a few seconds is not mentioned", async () => {
    const h = await startGateway(apart());
    const mend = breakModel(h.model, "transient");
    await manyWrite(h, 20);
    await h.advance(5000);
    mend();
    await h.advance(5000);
    expect(h.channel.texts()).toEqual(range(20).map(() => ANSWER));
  });

  it("is still waited for after a restart, whose downtime does not count, and nobody is told again", async () => {
    const h = await startGateway(apart());
    const mend = breakModel(h.model, "transient");
    const chats = await manyWrite(h, 12);
    await h.advance(2 * MINUTE);
    await h.restart({ meanwhile: () => h.advance(60 * MINUTE) });
    expect(h.gateway.outages.list()).toMatchObject([{ waiting: 12 }]);
    await h.advance(10 * MINUTE);
    mend();
    await h.advance(MINUTE);
    for (const chat of chats) expect(h.channel.texts(chat)).toEqual([LATE, ANSWER]);
  });

  it("is not kept from others by people whose own requests fail", async () => {
    const h = await startGateway(apart());
    const { script } = h.model;
    h.model.script = (request) => (newTexts(request)[0] === "poison" ? failing("transient")() : script(request));
    for (const from of ["a", "b", "c", "d"]) await h.dm("poison", { from });
    await h.advance(5 * MINUTE);
    await h.dm("first", { from: "polite" });
    await h.advance(30_000);
    expect(h.channel.texts("polite").at(-1)).toBe("re: first");
    await h.advance(2 * MINUTE);
    expect(h.fate(await h.dm("second", { from: "polite" }))).toBe("answered");
  });

  it("gets a stop, and shows no typing once people have been told", async () => {
    const h = await startGateway();
    breakModel(h.model, "transient");
    const message = await h.dm("hi");
    await h.advance(3 * MINUTE);
    const typing = () => h.channel.calls.filter(({ call }) => call === "typing").length;
    const typed = typing();
    await h.advance(3 * MINUTE);
    expect([typed > 0, typing()]).toEqual([true, typed]);
    await h.dm("/stop");
    const asked = h.model.requests.length;
    await h.advance(20 * MINUTE);
    expect([h.fate(message), h.state(), h.model.requests.length]).toEqual(["stopped", "idle", asked]);
  });
});

describe("a provider that asks for an hour's pause", () => {
  it("holds no slot, also after a restart, and people and the operator are told at once", async () => {
    const models = { main: createScriptedModel({ provider: "limited" }), other: createScriptedModel() };
    const config = {
      channels: { test: OPEN },
      session: { dmScope: "per-peer" },
      agents: { defaults: { maxConcurrent: 2 }, entries: { main: { default: true }, other: {} } },
      bindings: [{ agentId: "other", match: { channel: "test", peer: { kind: "direct", id: "polite" } } }],
    };
    const h = await startGateway(config, { runtime: { candidates: (agentId) => [models[agentId]] } });
    const mend = breakModel(models.main, "rate_limit", 60 * MINUTE);
    const chats = await manyWrite(h, 2);
    await h.advance(1000);
    expect([chats.map((chat) => h.channel.texts(chat)), logged(h, /limited\/scripted is not answering/)]).toEqual([
      [[LATE], [LATE]],
      1,
    ]);
    await h.restart();
    expect(h.fate(await h.dm("hello", { from: "polite" }), "other")).toBe("answered");
    expect(h.gateway.outages.list()).toMatchObject([{ model: "limited/scripted", failure: "rate_limit", waiting: 2 }]);
    mend();
    await h.advance(60 * MINUTE - 1001);
    expect(models.main.requests).toHaveLength(2);
    await h.advance(1);
    for (const chat of chats) expect(h.channel.texts(chat)).toEqual([LATE, ANSWER]);
  });
});

describe("with a fallback", () => {
  const withFallback = async () => {
    const models = ["a", "b"].map((id) => createScriptedModel({ id }));
    return [await startGateway(apart(), { models }), ...models];
  };

  it("nobody waits for a model that is known to be down, and it is used again once it is back", async () => {
    const [h, first] = await withFallback();
    const mend = breakModel(first, "overloaded");
    await manyWrite(h, 20);
    await h.advance(1000);
    expect([h.channel.texts(), first.requests.length <= 11]).toEqual([range(20).map(() => ANSWER), true]);
    mend();
    await h.advance(31_000);
    await h.dm("again");
    expect(newTexts(first.requests.at(-1))).toEqual(["again"]);
  });

  it.each(["auth", "transient"])("that fails with %s, the run waits for the first model", async (failure) => {
    const [h, first, second] = await withFallback();
    const mend = breakModel(first, "transient");
    breakModel(second, failure);
    await h.dm("hi");
    await h.advance(10 * MINUTE);
    expect(first.requests.length + second.requests.length).toBeLessThan(70);
    mend();
    await h.advance(MINUTE);
    expect(h.channel.texts()).toEqual([LATE, "re: hi"]);
  });

  it("the wait ends when the provider is back with a failure that will not pass", async () => {
    const [h, first, second] = await withFallback();
    breakModel(first, "transient");
    breakModel(second, "auth");
    const message = await h.dm("hi");
    await h.advance(3 * MINUTE);
    breakModel(first, "billing");
    await h.advance(MINUTE);
    expect(h.fate(message)).toBe("failed");
  });
});

describe("a summary request", () => {
  async function overflowing(compaction, models) {
    const h = await startGateway({ agents: { defaults: { compaction } } }, models && { models });
    for (const text of ["one", "two"]) await h.dm(text);
    return h;
  }

  it("that meets a rate limit is made again, and then the turn is answered", async () => {
    const h = await overflowing();
    h.model.queue(failing("context_overflow"), failing("rate_limit", 1000), "a summary");
    await h.dm("three");
    await h.advance(1000);
    expect(h.channel.texts().at(-1)).toMatch(/a summary \| three$/);
  });

  it("waits out an outage", async () => {
    const h = await overflowing();
    const mend = breakModel(h.model, "transient");
    await h.dm("/compact");
    await h.advance(5 * MINUTE);
    mend();
    await h.advance(MINUTE);
    expect(h.channel.texts().slice(2)).toEqual([LATE, expect.stringContaining("Compacted")]);
  });

  it("to a model of its own is retried, and then the run goes on with the model that it had", async () => {
    const models = ["a", "b"].map((id) => createScriptedModel({ id }));
    const h = await overflowing({ model: "test/b" }, models);
    breakModel(models[1], "transient");
    h.model.queue(failing("context_overflow"));
    await h.dm("three");
    await h.advance(2 * MINUTE);
    expect([models[1].requests.length, h.channel.texts().slice(2)]).toEqual([7, ["re: three"]]);
  });
});
