import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { ChannelError, ConfigError, ModelError } from "../../src/index.ts";
import { createScriptedModel, createTestChannel } from "../../src/testing/index.ts";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";

const config = { channels: { test: OPEN } };

describe("createGateway", () => {
  it("answers with the given runtime, and says what became of the message", async () => {
    const home = createHome({ "chartroom.json5": "not read" });
    const gateway = await home.start({ config });
    expect(await home.ask("hello")).toEqual(["re: hello"]);
    expect(await gateway.why("hello")).toMatchObject([{ id: "main/1", fate: "answered", sends: [{ status: "sent" }] }]);
    expect(await gateway.why("hello", { sessionKey: "agent:main:other" })).toEqual([]);
    expect(gateway.url).toBeUndefined();
  });

  it("falls back through a runtime's candidates", async () => {
    const home = createHome();
    const first = createScriptedModel({ id: "first" });
    first.script = () => Promise.reject(new ModelError("billing", "no credit"));
    await home.start({ config, runtime: { candidates: () => [first, home.model] } });
    expect([await home.ask("hello"), first.requests.length]).toEqual([["re: hello"], 1]);
  });

  it("summarises with the agent's model if the runtime resolves no other", async () => {
    const home = createHome();
    await home.start({ config: { ...config, agents: { defaults: { compaction: { model: "other/small" } } } } });
    await home.ask("hello");
    await home.ask("/compact");
    expect(home.model.requests).toHaveLength(2);
  });

  it("listens behind the token in the state directory, until it stops", async () => {
    const home = createHome();
    const { url } = await home.start({ config, port: 0 });
    const authorization = `Bearer ${readFileSync(home.path("gateway.token"), "utf8").trim()}`;
    expect((await fetch(`${url}/api/sessions`)).status).toBe(401);
    expect((await fetch(`${url}/api/sessions`, { headers: { authorization } })).status).toBe(200);
    await home.stop();
    await expect(fetch(url)).rejects.toThrow("fetch failed");
  });

  it("refuses a state directory that is in use, and leaves its gateway alone", async () => {
    const home = createHome();
    await home.start({ config, port: 0 });
    await expect(home.start({ config })).rejects.toThrow("Another gateway is using");
    expect(readdirSync(home.stateDir)).toContain("gateway.url");
    expect(await home.ask("hello")).toEqual(["re: hello"]);
  });

  it("frees the state directory if its port is taken", async () => {
    const [first, second] = [createHome(), createHome()];
    const port = Number(new URL((await first.start({ config, port: 0 })).url).port);
    await expect(second.start({ config, port })).rejects.toThrow(String(port));
    await second.start({ config });
    expect(await second.ask("hello")).toEqual(["re: hello"]);
  });

  it.each([
    [{ statedir: "x" }, 'options: Unrecognized key: "statedir"'],
    [{ stateDir: "" }, "stateDir: "],
    [{ config, configFile: "x" }, "give config or configFile, not both"],
    [{ config: "bot.json5" }, "expected an object"],
    [{ config: { session: { dmScope: 1 } } }, "session.dmScope: "],
    [{ port: "80" }, "port: expected 0 to 65535, or false"],
    [{ runtime: { id: "a model" } }, "runtime.candidates: expected a function"],
    [{ channels: [createTestChannel()] }, "channels[0].open: expected a function"],
  ])("names the mistake, and writes nothing: %#", async (options, problem) => {
    const home = createHome();
    const error = await home.start(options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.problems).toContainEqual(expect.stringContaining(problem));
    expect(readdirSync(home.stateDir)).toEqual([]);
  });
});

describe("a running gateway", () => {
  it("sends to a target, or along the last route", async () => {
    const home = createHome();
    const gateway = await home.start({ config });
    await home.ask("hello", { from: "7" });
    expect(await gateway.send({ channel: "test", to: "9", text: "**news**" })).toMatchObject({ status: "sent" });
    expect(await gateway.send({ text: "more" })).toMatchObject({ status: "sent", address: { to: "7" } });
    expect([home.channel.texts("9"), home.channel.texts("7")]).toEqual([["news"], ["re: hello", "more"]]);
  });

  it("reports a send that the platform refuses, and one that makes no sense", async () => {
    const home = createHome();
    const gateway = await home.start({ config });
    home.channel.intercept = () => Promise.reject(new ChannelError("permanent", "blocked"));
    expect(await gateway.send({ channel: "test", to: "9", text: "a" })).toMatchObject({ status: "failed" });
    await expect(gateway.send({ channel: "test", to: "9" })).rejects.toThrow("text");
  });

  it("keeps the last good config if a reload is refused", async () => {
    const home = createHome();
    const gateway = await home.start({ config });
    await gateway.reload({ ...config, messages: { responsePrefix: "[good]" } });
    await expect(gateway.reload({ messages: { responsePrefix: 1 } })).rejects.toThrow("messages.responsePrefix");
    await gateway.reload();
    expect(await home.ask("hello")).toEqual(["[good] re: hello"]);
  });

  it("can be stopped twice, leaves no timer, and then refuses work", async () => {
    const home = createHome();
    const gateway = await home.start({ config });
    await home.ask("hello");
    await Promise.all([gateway.stop(), gateway.stop()]);
    expect(home.clock.pending()).toBe(0);
    for (const work of [gateway.why(), gateway.reload(), gateway.send({ text: "a" })])
      await expect(work).rejects.toThrow("The gateway has stopped.");
  });
});

it("errors are recognised across copies of the package", async () => {
  vi.resetModules();
  const copy = await import("../../src/index.ts");
  expect(copy.ChannelError).not.toBe(ChannelError);
  expect(new copy.UnansweredError("lost")).toBeInstanceOf(ChannelError);
  expect(new copy.ModelError("auth", "no")).toBeInstanceOf(ModelError);
  expect(new ChannelError("auth", "no")).not.toBeInstanceOf(copy.UnansweredError);
});
