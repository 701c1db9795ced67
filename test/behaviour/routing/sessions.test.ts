import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { destinations, lastPrompt, sessionsRun } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { calling, createTool, sending } from "../../support/tools.ts";

const TWO_ACCOUNTS = { ...OPEN, accounts: { default: {}, alt: {} } };
const channels = { telegram: TWO_ACCOUNTS, slack: OPEN };
const inChannel = (id) => ({ peer: { kind: "channel", id }, mention: true });

describe("several agents", () => {
  it("each have their own workspace, store and context", async () => {
    const h = await startGateway({
      channels,
      agents: { entries: { work: { workspace: "office" }, home: { default: true } } },
      bindings: [{ agentId: "work", match: { channel: "slack" } }],
    });
    for (const folder of ["office", "workspace"]) {
      mkdirSync(join(h.stateDir, folder));
      writeFileSync(join(h.stateDir, folder, "AGENTS.md"), `Rules of the ${folder}.`);
    }
    const atHome = await h.dm("private");
    const atWork = await h.dm("report", { channel: "slack" });
    expect([sessionsRun(h), lastPrompt(h)]).toEqual([["agent:home:main", "agent:work:main"], ["report"]]);
    expect(h.model.requests.map(({ system }) => system.match(/Rules of the \w+/g))).toEqual([
      ["Rules of the workspace"],
      ["Rules of the office"],
    ]);
    expect([h.stored(atHome, "work"), h.stored(atWork, "home")]).toEqual([undefined, undefined]);
    expect(h.stored(atWork, "work").timeline[0]).toMatchObject({ fate: "received", key: "bindings[0]" });
  });

  it("are chosen by the strongest tier that a message matches", async () => {
    const matches = {
      channel: { accountId: "*" },
      account: {},
      team: { teamId: "T" },
      guild: { guildId: "G" },
      roles: { guildId: "G", roles: ["mod"] },
      kind: { peer: { kind: "direct", id: "*" } },
      parent: { peer: { kind: "channel", id: "7" } },
      peer: { peer: { kind: "channel", id: "71" } },
    };
    const h = await startGateway({
      channels: { discord: TWO_ACCOUNTS, slack: OPEN },
      agents: { entries: Object.fromEntries(["fallback", ...Object.keys(matches)].map((id) => [id, {}])) },
      bindings: Object.entries(matches).map(([agentId, match]) => ({
        agentId,
        match: { channel: "discord", ...match },
      })),
    });
    const all = { ...inChannel("8"), teamId: "T", guildId: "G", sender: { id: "1", roles: ["mod"] } };
    const messages = {
      peer: { ...all, ...inChannel("7"), threadId: "71" },
      parent: { ...all, ...inChannel("7"), threadId: "72" },
      kind: { ...all, peer: { kind: "direct", id: "1" } },
      roles: all,
      guild: { ...all, sender: { id: "1" } },
      team: { ...all, guildId: "H" },
      account: inChannel("8"),
      channel: { ...all, accountId: "alt" },
      fallback: { ...all, channel: "slack" },
    };
    for (const fields of Object.values(messages)) await h.inRoom("hi", fields);
    expect(sessionsRun(h).map((key) => key.split(":")[1])).toEqual(Object.keys(messages));
  });
});

describe("direct chats", () => {
  const chats = [{ from: "55" }, { from: "66" }, { from: "55", accountId: "alt" }, { from: "55", channel: "slack" }];

  it.each([
    [{}, "main", ["0", "1", "2", "3"]],
    [{ mainKey: "Home" }, "home", ["0", "1", "2", "3"]],
    [{ dmScope: "per-peer" }, "direct:55", ["0", "2", "3"]],
    [{ dmScope: "per-channel-peer" }, "telegram:direct:55", ["0", "2"]],
    [{ dmScope: "per-account-channel-peer" }, "telegram:default:direct:55", ["0"]],
  ])("under %j share the context of %s", async (session, key, shared) => {
    const h = await startGateway({ channels, session });
    h.model.script = () => "ok";
    for (const [index, chat] of chats.entries()) await h.dm(String(index), chat);
    await h.dm("again", chats[0]);
    expect(sessionsRun(h).at(-1)).toBe(`agent:main:${key}`);
    expect(lastPrompt(h)).toEqual([...shared.flatMap((text) => [text, "ok"]), "again"]);
  });

  it("take their scope from the winning binding", async () => {
    const bindings = [{ agentId: "main", match: { channel: "slack" }, session: { dmScope: "per-channel-peer" } }];
    const h = await startGateway({ channels, bindings });
    await h.dm("a", { from: "U9X", channel: "slack" });
    await h.dm("b");
    expect(sessionsRun(h)).toEqual(["agent:main:slack:direct:u9x", "agent:main:main"]);
    expect(destinations(h.channels.slack)).toEqual(["default>U9X"]);
  });

  it("of a linked person are one session, which someone with that name for an ID cannot enter", async () => {
    const session = { dmScope: "per-peer", identityLinks: { Kim: ["tg:55", "slack:u9x"] } };
    const h = await startGateway({ channels, session });
    await h.dm("a", { from: "55" });
    await h.dm("b", { from: "U9X", channel: "slack" });
    expect([sessionsRun(h)[1], lastPrompt(h)]).toEqual(["agent:main:direct:kim", ["a", "re: a", "b"]]);
    await h.dm("c", { from: "kim", channel: "slack" });
    expect(lastPrompt(h)).toEqual(["c"]);
    expect(destinations(h.channels.slack)).toEqual(["default>U9X", "default>kim"]);
  });

  it("in the main session show tools a policy key of their own, unlike WebChat and rooms", async () => {
    const tool = createTool("look");
    const h = await startGateway({ channels, session: { identityLinks: { kim: ["55"] } } }, { tools: [tool] });
    h.model.script = ({ messages }) => (messages.at(-1).role === "user" ? calling("look") : "ok");
    await h.dm("a", { from: "66" });
    await h.dm("b", { from: "55", accountId: "alt" });
    await h.inRoom("c", { mention: true });
    await h.gateway.intake.receiveInto("agent:main:main", dm("agent:main:main", "d", { channel: "webchat" }));
    await h.settle();
    expect(tool.calls.map(({ sessionKey, policyKey }) => [sessionKey, policyKey])).toEqual([
      ["agent:main:main", "agent:main:telegram:default:direct:66"],
      ["agent:main:main", "agent:main:telegram:alt:direct:kim"],
      ["agent:main:telegram:group:room", "agent:main:telegram:group:room"],
      ["agent:main:main", "agent:main:main"],
    ]);
    expect(destinations(h.channel)).toEqual(["default>66", "alt>55", "default>room"]);
  });
});

describe("rooms", () => {
  it("have a session for each thread and topic, where the reply goes too", async () => {
    const h = await startGateway({ channels });
    await h.inRoom("a", { room: "-10077", threadId: "3", mention: true });
    await h.inRoom("b", { ...inChannel("C40"), threadId: "91", channel: "slack" });
    expect(sessionsRun(h)).toEqual([
      "agent:main:telegram:group:-10077:topic:3",
      "agent:main:slack:channel:c40:thread:91",
    ]);
    expect([...h.channel.sent, ...h.channels.slack.sent]).toMatchObject([
      { to: "-10077", threadId: "3" },
      { to: "C40", threadId: "91" },
    ]);
  });

  it("in the main session keep their own gate, history and reply", async () => {
    const h = await startGateway({ session: { groupScope: "main" } });
    h.model.script = () => "ok";
    await h.inRoom("overheard");
    await h.dm("private");
    await h.inRoom("hello", { mention: true });
    expect(lastPrompt(h)).toEqual(["private", "ok", expect.stringMatching(/1: overheard\n[^]*1: hello$/)]);
    expect(destinations(h.channel)).toEqual(["default>1", "default>room"]);
  });

  it("on Signal whose IDs differ by case are two sessions, and are sent to by their exact IDs", async () => {
    const h = await startGateway({ channels: { signal: OPEN } });
    for (const room of ["AbC=", "abc="]) await h.inRoom("hi", { room, id: "same", mention: true });
    expect(sessionsRun(h)).toEqual(["agent:main:signal:group:AbC=", "agent:main:signal:group:abc="]);
    expect(destinations(h.channel)).toEqual(["default>AbC=", "default>abc="]);
  });
});

describe("an answer goes only to its own chat", () => {
  it.each(["steer", "followup", "collect"])(
    "when another channel writes to the session during a run in %s mode",
    async (mode) => {
      const h = await startGateway({ channels, messages: { queue: { mode } } });
      const hold = h.model.hold();
      await h.dm("from A", { from: "A" });
      await h.dm("from B", { from: "B", channel: "slack" });
      await h.advance(500);
      h.model.queue("for A");
      hold.release(sending("a note for A"));
      await h.advance(500);
      expect(h.channel.sent).toMatchObject([
        { to: "A", text: "a note for A" },
        { to: "A", text: "for A" },
      ]);
      expect(h.channels.slack.sent).toMatchObject([{ to: "B", text: "re: from B" }]);
    },
  );

  it("on the second account: replies, command answers, typing and sends after a restart", async () => {
    const h = await startGateway({ channels });
    await h.dm("a", { accountId: "alt" });
    await h.dm("/status", { accountId: "alt" });
    h.model.hold();
    await h.dm("b", { accountId: "alt" });
    h.model.queue(sending("a note"), "done");
    await h.restart();
    expect(h.channel.texts()).toEqual(["re: a", expect.stringContaining("Status"), "a note", "done"]);
    expect(new Set(h.channel.calls.map(({ call, accountId }) => [call, accountId].join(" ")))).toEqual(
      new Set(["typing alt", "send alt"]),
    );
  });
});
