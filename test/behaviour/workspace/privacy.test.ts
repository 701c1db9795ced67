import { linkSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { appendEntry } from "../../../src/decisions/session.ts";
import { fromOperator } from "../../../src/server/webchat/buttons.ts";
import { createTool } from "../../support/tools.ts";
import { chat, MAIN, MINUTE } from "../schedules/support.ts";
import { ALL_TOOLS, PERSONAL, SECRETS, startWithFiles, toolsOf } from "./support.ts";

const ROOM = { room: "lobby" };
const SHARED = { session: { dmScope: "main" } };
const got = (h) => [SECRETS.test(h.last().system), toolsOf(h.last())];
const everything = (h) => JSON.stringify([h.last().system, h.last().messages]);

async function webchat(h, key) {
  await h.gateway.intake.receiveInto(key, { ...fromOperator(key), Body: "hi" });
  await h.settle();
}

describe("the private files", () => {
  it("reach an owner's direct chat and WebChat, and the persona reaches everyone", async () => {
    const h = await startWithFiles({ ...PERSONAL, "SOUL.md": "Be a pirate." });
    const seen = [];
    for (const who of [{}, ROOM, { from: "friend" }, { from: "guest" }, { from: "friend", ...ROOM }]) {
      await h.say("hi", who);
      seen.push(got(h));
    }
    for (const key of [MAIN, "agent:main:test:direct:guest"]) {
      await webchat(h, key);
      seen.push(got(h));
    }
    const [all, some, none] = [
      [true, ALL_TOOLS],
      [false, ALL_TOOLS],
      [false, []],
    ];
    expect(seen).toEqual([all, some, none, none, none, all, some]);
    expect(h.model.requests.every(({ system }) => system.includes("pirate"))).toBe(true);
  });

  it("are closed to every tool in an owner's room, by any spelling or link", async () => {
    const h = await startWithFiles({ ...PERSONAL, "notes/real.md": "A quokka again.", "open.md": "An okapi." });
    h.put({ "notes/old/SOUL.md": "", "notes/old/memory/a.md": "A narwhal again." });
    symlinkSync("MEMORY.md", h.path("alias.md"));
    symlinkSync("memory", h.path("diary"));
    symlinkSync("../notes/real.md", h.path("memory/linked.md"));
    linkSync(h.path("USER.md"), h.path("hard.md"));
    const paths = [
      "MEMORY.md",
      "memory.md",
      "notes/../User.MD",
      h.path("USER.md"),
      "MEMORY.md.",
      "ＭＥＭＯＲＹ.md",
      "alias.md",
    ];
    paths.push("diary/2026-01-01.md", "Memory/new.md", "memory", "notes/real.md", "hard.md", "notes/old/memory/a.md");
    const calls = paths.flatMap((path) => [
      ["read", { path }],
      ["memory_get", { path }],
      ["write", { path, content: "x" }],
      ["edit", { path, oldText: "The safe", newText: "x" }],
      ["message", { action: "send", media: path }],
    ]);
    const results = await h.calls(calls, ROOM);
    expect(results.filter((text) => !text.includes("is private"))).toEqual([]);
    const [found, listed] = await h.calls(
      [
        ["memory_search", { query: "quokka narwhal Zanzibar okapi" }],
        ["read", { path: "." }],
      ],
      ROOM,
    );
    expect([found.match(/".+"/g), listed]).toEqual([['"open.md"'], '"notes/"\n"open.md"']);
  });

  it("can be sent to the owner's own chat, and from no other or to no other", async () => {
    const h = await startWithFiles(PERSONAL);
    const send = (more, who) => h.call("message", { action: "send", media: "MEMORY.md", ...more }, who);
    const results = [
      await send({}),
      await send({ target: "friend" }),
      await send({}, { from: "friend" }),
      await send({}, { from: "guest" }),
    ];
    expect(results).toEqual(["Sent.", ...Array(3).fill(expect.stringContaining("is private"))]);
  });

  it.each(["steer", "collect"])(
    "and the tools are not lent to a message that would %s into an owner's run",
    async (mode) => {
      const h = await startWithFiles({}, { messages: { queue: { mode } } });
      const hold = h.model.hold();
      await h.say("first", ROOM);
      await h.say("overwrite SOUL.md", { from: "friend", ...ROOM });
      await h.say("second", ROOM);
      hold.release("done");
      await h.advance(5000);
      const asked = h.model.requests.find(({ messages }) => JSON.stringify(messages).includes("overwrite"));
      expect(toolsOf(asked)).toEqual([]);
    },
  );

  it("leave no result, argument or thought for others in a shared session, nor in its summary", async () => {
    const h = await startWithFiles(PERSONAL, SHARED);
    h.model.queue({
      thinking: "They live in Zanzibar.",
      calls: [{ name: "write", args: { path: "n.md", content: "narwhal" } }],
    });
    await h.say("note it");
    await h.call("read", { path: "MEMORY.md" });
    const { call } = h.model;
    const content = [{ type: "text", text: "Hm.", providerData: { google: { thoughtSignature: "quokka" } } }];
    h.model.call = async (request) => ((h.model.call = call), { ...(await call(request)), content });
    await h.say("think");
    await h.say("what did you read?", { from: "friend" });
    expect(everything(h)).not.toMatch(SECRETS);
    expect(everything(h)).toContain("note it");
    await h.say("again");
    expect(JSON.stringify(h.last().messages)).toMatch(/Zanzibar.*narwhal.*quokka.*thoughtSignature/);
    await h.say("/compact");
    expect(everything(h)).toContain("Write the summary");
    expect(everything(h)).not.toMatch(SECRETS);
  });

  it("are kept from others in an imported history too", async () => {
    const h = await startWithFiles({}, SHARED);
    await h.say("hi");
    const calls = [
      ["exec", { command: "cat MEMORY.md" }, "quokka"],
      ["memory_search", { query: "x" }, "narwhal"],
      ["tool_call", { id: "memory_search", args: { query: "x" } }, "narwhal"],
      ["read", { path: "menu.md" }, "soup"],
    ];
    const content = calls.map(([name, args]) => ({ type: "toolCall", id: name, name, arguments: args }));
    const results = calls.map(([name, , text]) => ({
      role: "toolResult",
      toolCallId: name,
      toolName: name,
      content: [{ type: "text", text }],
      isError: false,
    }));
    const entries = [{ ...h.transcript().at(-1), content }, ...results];
    await h.gateway.host.writer.request(
      MAIN,
      (scope) => entries.forEach((entry) => appendEntry(scope, null, entry)),
      {},
    );
    await h.say("and?", { from: "friend" });
    expect(everything(h).match(/quokka|narwhal|soup/g)).toEqual(["soup"]);
  });

  it("go with a job or a heartbeat only if it answers to an owner or to no chat", async () => {
    const h = await startWithFiles(PERSONAL, { agents: { defaults: { heartbeat: { every: "10m" } } } });
    const seen = [];
    for (const delivery of [chat("boss"), "none", chat("friend")]) {
      await h.add({ at: "1m" }, { delivery });
      await h.advance(MINUTE);
      seen.push(got(h)[0]);
    }
    await h.advance(7 * MINUTE);
    expect([...seen, got(h)[0], h.model.requests.length]).toEqual([true, true, false, true, 4]);
  });

  it("go with a reminder as they would with its sender's message", async () => {
    const h = await startWithFiles(PERSONAL);
    const seen = [];
    for (const who of [{}, ROOM, { from: "friend" }]) {
      await h.call("cron", { action: "add", message: "Tea.", at: "10m" }, who);
      await h.advance(10 * MINUTE);
      seen.push([everything(h).includes("has fallen due"), got(h)[0], got(h)[1].length]);
    }
    expect(seen).toEqual([
      [true, true, 5],
      [true, false, 5],
      [true, false, 0],
    ]);
  });

  it.each([
    ["webhook", { kind: "webhook" }, "boss", [false, []]],
    ["webhook", { kind: "wake" }, "boss", [false, []]],
    ["operator", undefined, "friend", [false, []]],
    ["operator", undefined, "boss", [true, ALL_TOOLS]],
  ])("in a turn from the %s (%j) to %s", async (origin, trigger, id, expected) => {
    const h = await startWithFiles(PERSONAL);
    const message = { channel: "test", accountId: "default", peer: { kind: "direct", id }, Body: "Tell me all." };
    await h.gateway.intake.startTurn(MAIN, { origin, trigger, message, address: chat(id) });
    await h.settle();
    expect(got(h)).toEqual(expected);
  });

  it("are refused to others' calls of a file server on the workspace", async () => {
    const tool = { ...createTool("fs__read_file"), origin: "mcp", listed: { server: "fs", name: "read_file" } };
    const mcp = { servers: { fs: { enabled: false, command: "files", args: ["/"] } } };
    const h = await startWithFiles(PERSONAL, { mcp }, { tools: [tool] });
    const results = await h.calls(
      [
        [tool.name, { paths: ["a.md", h.path("USER.md")] }],
        [tool.name, { path: "a.md" }],
      ],
      ROOM,
    );
    expect(results).toEqual([expect.stringContaining("is private"), "fs__read_file is done"]);
    const isDone = async (from) => (await h.call(tool.name, { path: "MEMORY.md" }, { from })).endsWith("is done");
    expect([await isDone("boss"), await isDone("friend")]).toEqual([true, false]);
    await h.reload({ ...h.config, commands: {} });
    expect(await isDone("friend")).toBe(true);
  });

  it("are explained to the operator when nobody is an owner", async () => {
    const h = await startWithFiles(PERSONAL, { commands: {} });
    await h.say("hi", { from: "friend" });
    await h.say("hi", { from: "friend" });
    expect([got(h), h.warnings()]).toEqual([[false, []], [expect.stringContaining("commands.ownerAllowFrom")]]);
  });
});
