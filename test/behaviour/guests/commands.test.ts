import { describe, expect, it } from "vitest";
import { ModelError } from "../../../src/agent/models/model.ts";
import { createScriptedModel, newTexts } from "../../support/scripted-model.ts";
import { MEMBER, resultOf, startPublicBot } from "./support.ts";

const SESSION = "agent:main:test:direct:1";
const last = (h) => h.channel.texts().at(-1);
const failing = (failure) => () => Promise.reject(new ModelError(failure, "key sk-123 was refused"));
const atVendor = () => ({ models: [createScriptedModel({ provider: "vendor" })] });
const broken = {
  name: "lookup",
  origin: "plugin",
  effect: "readOnly",
  description: "Looks up",
  inputSchema: { type: "object" },
  execute: () => Promise.reject(Object.assign(new Error("db.internal refused the password"), { code: "28P01" })),
};

describe("a guest", () => {
  it.each([
    ["/verbose full", "guests.showDetails"],
    ["/verbose on", "guests.showDetails"],
    ["/reasoning stream", "guests.showDetails"],
    ["/model", "guests.showDetails"],
    ["/queue cap:100000", "guests.raiseLimits"],
    ["/queue collect debounce:1d", "guests.raiseLimits"],
  ])("is refused %s, until %s opens it", async (text, key) => {
    const h = await startPublicBot();
    expect(h.verdict(await h.dm(text))).toMatchObject({ fate: "answered" });
    expect(last(h)).toContain("Only people whom this bot's owner has listed or paired can");
    expect(h.store().sessions.get(SESSION).overrides).toEqual({});
    expect(h.stored(await h.dm(text)).timeline).toContainEqual(expect.objectContaining({ key }));
    await h.reload({ guests: { [key.split(".")[1]]: true } });
    await h.dm(text);
    expect(last(h)).not.toContain("Only people");
  });

  it("is offered by /help only what they can use", async () => {
    const h = await startPublicBot();
    await h.dm("/help");
    expect(last(h)).toContain("/queue");
    expect(last(h)).not.toMatch(/\/(?:model|think|verbose|reasoning|send|approve)/);
  });

  it("may lower a limit", async () => {
    const h = await startPublicBot();
    await h.dm("/queue collect cap:3 debounce:0");
    expect(last(h)).toBe("Queue is now collect (debounce 0ms, cap 3, drop summarize).");
  });

  it("gets nothing above the config from what another sender stored in the session", async () => {
    const h = await startPublicBot({ session: { dmScope: "main" } }, { ...atVendor(), tools: [broken] });
    await h.dm("/verbose full /reasoning on /queue followup cap:500", { from: MEMBER });
    h.model.script = failing("auth");
    h.model.queue({ thinking: "private thought", calls: [{ name: "lookup" }] });
    await h.dm("go /verbose full");
    await h.dm("/status");
    expect(h.channel.texts("1").join("\n")).not.toMatch(/private thought|lookup|internal|sk-123|vendor|scripted/);
    expect(last(h)).toContain("followup (debounce 500ms, cap 20,");
    await h.dm("/status", { from: MEMBER });
    expect(last(h)).toMatch(/vendor\/scripted.*cap 500/s);
  });

  it.each(["auth", "billing", "model_not_found"])("is told only that there is no answer, on %s", async (failure) => {
    const h = await startPublicBot({}, atVendor());
    h.model.script = failing(failure);
    const message = await h.dm("hello");
    // Guests read the room too.
    await h.inRoom("hello", { from: MEMBER, mention: true });
    expect(h.channel.texts()).toEqual(Array(2).fill("I cannot answer at the moment. Please try again later."));
    expect(h.verdict(message).reason).toContain("sk-123");
    await h.dm("hello", { from: MEMBER });
    expect(last(h)).toContain("vendor");
  });

  it("has a model that is not told how a tool broke, while the operator is", async () => {
    const h = await startPublicBot({}, { tools: [broken] });
    expect(await resultOf(h, "lookup", {})).toBe("The tool failed. Why is not shown in this conversation.");
    expect(h.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("db.internal"));
    expect(await resultOf(h, "lookup", {}, () => h.dm("go", { from: MEMBER }))).toContain("db.internal");
  });
});

it("tells a guest's model what a plugin threw for it to read", async () => {
  const tools = [{ ...broken, execute: () => Promise.reject(new Error("There is no such order.")) }];
  expect(await resultOf(await startPublicBot({}, { tools }), "lookup", {})).toBe("There is no such order.");
});

describe("where commands.allowFrom closes commands", () => {
  const commands = { allowFrom: { "*": [MEMBER] } };

  it.each(["/stop", "stop"])("%s still stops a person's own session", async (text) => {
    const h = await startPublicBot({ commands });
    h.model.hold();
    const request = await h.dm("a long job");
    await h.dm(text);
    expect([h.fate(request), last(h)]).toEqual(["stopped", "Stopped."]);
  });

  it.each([
    ["dm", {}, undefined, 1],
    ["inRoom", { mention: true }, undefined, 1],
    ["inRoom", {}, undefined, 0],
    ["dm", {}, false, 0],
  ])(
    "a plain stop by %s %j in a shared session, with basics %s, draws %i notice",
    async (write, fields, basics, count) => {
      const h = await startPublicBot({ commands: { ...commands, basics }, session: { dmScope: "main" } });
      h.model.hold();
      const request = await h[write]("a long job", { mention: true });
      await h[write]("Stop!", fields);
      expect(h.fate(request)).toBe("running");
      expect(h.channel.texts()).toEqual(Array(count).fill(expect.stringContaining("I cannot stop for you here")));
    },
  );

  it("they have /help and /new, and are told of any other", async () => {
    const h = await startPublicBot({ commands });
    await h.dm("/help");
    expect(last(h).match(/\/\w+/g)).toEqual(["/help", "/new", "/reset", "/stop"]);
    await h.dm("earlier");
    await h.dm("/new hello /queue cap:1");
    expect(h.model.requests.at(-1).messages).toHaveLength(1);
    expect(newTexts(h.model.requests.at(-1)).join()).toContain("hello /queue cap:1");
    for (const text of ["/status", "/help /queue cap:1", "/compact"]) {
      expect(h.stored(await h.dm(text)).timeline[0]).toMatchObject({ fate: "refused", key: "commands.allowFrom" });
      expect(last(h)).toBe("That command is not open to you. You can use /help, /new and /stop.");
    }
  });

  it.each([
    ["a shared session", { commands, session: { dmScope: "main" } }, "dm"],
    ["a room", { commands }, "inRoom"],
    ["their own, with commands.basics off", { commands: { ...commands, basics: false } }, "dm"],
  ])("they have none in %s", async (_, config, write) => {
    const h = await startPublicBot(config);
    expect(h.verdict(await h[write]("/new", { mention: true }))).toMatchObject({ fate: "refused" });
    expect(h.channel.texts()).toEqual([]);
  });
});
