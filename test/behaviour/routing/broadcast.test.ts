import { describe, expect, it } from "vitest";
import { CURRENT, failCommits, HISTORY, receiveThenCrash } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm, inRoom } from "../../support/messages.ts";
import { failing, heard, newTexts } from "../../support/scripted-model.ts";
import { createTool } from "../../support/tools.ts";

const AGENTS = ["writer", "critic", "editor"];
const STRATEGIES = ["parallel", "sequential"];

const agentOf = ({ cacheKey }) => cacheKey.split(":")[1];
const ran = (h) => h.model.requests.map(agentOf);
const heardBy = (h, agentId) =>
  h.model.requests.filter((request) => agentOf(request) === agentId).flatMap((request) => newTexts(request));
const fatesOf = (h, message) => AGENTS.map((agentId) => h.fate(message, agentId));
const mention = (text) => inRoom("room", "1", text, { mentions: { bot: true } });

async function team(strategy, { channel = "telegram", block, group = AGENTS, entries, ...config } = {}, options) {
  const h = await startGateway(
    {
      agents: { entries: { writer: { name: "Wren" }, critic: {}, editor: {}, ...entries } },
      channels: { [channel]: { ...OPEN, ...block } },
      broadcast: { strategy, [`${channel}:room`]: group },
      ...config,
    },
    options,
  );
  h.model.script = (request) => `from ${agentOf(request)}`;
  return h;
}

describe("a parallel broadcast", () => {
  it("starts every agent together, each in its own session with its own tools, whatever the bindings say", async () => {
    const entries = { critic: { tools: { deny: ["deploy"] } }, other: {} };
    const bindings = [{ agentId: "other", match: { channel: "telegram", peer: { kind: "group", id: "room" } } }];
    const h = await team(undefined, { entries, bindings }, { tools: [createTool("deploy")] });
    h.model.hold();
    await h.receive(mention("go"));
    expect(h.model.requests.map(({ cacheKey, tools }) => [cacheKey, tools.length])).toEqual([
      ["agent:writer:telegram:group:room", 2],
      ["agent:critic:telegram:group:room", 1],
      ["agent:editor:telegram:group:room", 2],
    ]);
    expect(h.channel.sent).toHaveLength(2);
  });

  it("takes a bare key on WhatsApp, where replies carry no name", async () => {
    const h = await team("parallel", { channel: "whatsapp", broadcast: { "+1555": ["critic", "editor"] } });
    await h.dm("@critic hello", { from: "+1555" });
    expect(h.channel.texts()).toEqual(["from critic", "from editor"]);
  });

  it("opens each reply with the agent's name in bold, and shows no preview", async () => {
    const h = await team("parallel", {
      block: { streaming: { mode: "partial" } },
      entries: { critic: { name: "*C*_1" } },
    });
    const hold = h.model.hold();
    await h.receive(mention("go"));
    h.model.requests[0].onDelta({ type: "text", text: "from writer" });
    await h.advance(5000);
    hold.release({ text: "from writer", deltas: [] });
    await h.settle();
    expect(h.channel.sent).toMatchObject(
      [
        ["*C*_1", "critic"],
        ["editor", "editor"],
        ["Wren", "writer"],
      ].map(([name, id]) => ({
        text: `${name}\nfrom ${id}`,
        content: { spans: [{ type: "bold", start: 0, end: name.length }] },
        edits: [],
      })),
    );
  });

  it("of one agent carries no name", async () => {
    const h = await team("parallel", { group: ["critic"] });
    await h.receive(mention("go"));
    expect(h.channel.texts()).toEqual(["from critic"]);
  });
});

describe("a sequential broadcast", () => {
  it("starts each agent when the one before is done, also across a restart", async () => {
    const h = await team("sequential", { group: ["editor", "writer", "critic"] });
    h.model.hold();
    await h.receive(mention("go"));
    const hold = h.model.hold();
    await h.restart();
    expect(ran(h)).toEqual(["editor", "editor"]);
    hold.release("from editor");
    await h.settle();
    expect(h.channel.texts()).toEqual(["editor\nfrom editor", "Wren\nfrom writer", "critic\nfrom critic"]);
  });

  it("keeps a room's order for the next agent, although the first drops a later message", async () => {
    const queue = { mode: "followup", cap: 1, drop: "new" };
    const h = await team("sequential", { group: ["writer", "critic"], messages: { queue } });
    const hold = h.model.hold();
    for (const text of ["a", "b", "c"]) await h.receive(mention(text));
    hold.release("done");
    await h.advance(2000);
    expect(heardBy(h, "critic")).toEqual(["1: a", "1: b", "1: c"]);
  });

  it("stops without an error while one agent's copy waits and another's is being stored", async () => {
    const h = await team("sequential", { bindings: [{ agentId: "editor", match: { channel: "telegram" } }] });
    h.model.hold();
    await h.receive(mention("a"));
    const stored = h.channel.link().receive([dm("1", "b", { channel: "telegram" })]);
    await Promise.all([h.gateway.close(), stored]);
    expect(h.logs.filter(({ level }) => level >= 50)).toEqual([]);
  });

  it("gives every agent a debounced batch whole", async () => {
    const h = await team("sequential", { messages: { inbound: { debounceMs: 1000 } } });
    await h.receive(mention("hey"));
    await h.inRoom("what time is it");
    await h.advance(3000);
    expect(heard(h.model)).toEqual(AGENTS.map(() => "1: hey\nwhat time is it"));
  });
});

describe.each(STRATEGIES)("a %s broadcast", (strategy) => {
  it("goes on when one agent fails", async () => {
    const h = await team(strategy);
    h.model.queue(failing("invalid"));
    expect(fatesOf(h, await h.receive(mention("go")))).toEqual(["failed", "answered", "answered"]);
  });

  it.each(AGENTS)("loses and repeats nobody after a crash before the commit of %s", async (agentId) => {
    const h = await team(strategy);
    const message = mention("go");
    failCommits(h.store(agentId));
    expect(await receiveThenCrash(h, message)).toBe(false);
    await h.receive(message);
    expect([ran(h).toSorted(), h.channel.sent.length]).toEqual([AGENTS.toSorted(), 3]);
    expect(fatesOf(h, message)).toEqual(["answered", "answered", "answered"]);
  });

  it("is stopped for every agent by one /stop, which is confirmed once", async () => {
    const h = await team(strategy);
    h.model.script = () => new Promise(() => {});
    const message = await h.receive(mention("go"));
    const before = ran(h);
    await h.inRoom("/stop");
    await h.advance(10_000);
    expect([h.channel.texts(), ran(h)]).toEqual([["Stopped."], before]);
    expect(fatesOf(h, message)).toEqual(["stopped", "stopped", "stopped"]);
  });

  it("shows every agent the same history, once", async () => {
    const h = await team(strategy);
    await h.inRoom("lunch?");
    expect(ran(h)).toEqual([]);
    await h.receive(mention("first"));
    await h.receive(mention("second"));
    for (const agentId of AGENTS)
      expect(heardBy(h, agentId)).toEqual([`${HISTORY}\n1: lunch?\n\n${CURRENT}\n1: first`, "1: second"]);
  });

  it("runs only the agents that are named with @, which is mention enough, and uses up everyone's history", async () => {
    const h = await team(strategy);
    const named = inRoom("room", "1", "@editor and @wren, look");
    await h.channel.link().receive([inRoom("room", "1", "lunch?"), named]);
    await h.settle();
    expect(heard(h.model)).toEqual([1, 2].map(() => expect.stringContaining("1: lunch?")));
    expect(fatesOf(h, named)).toEqual(["answered", "silent", "answered"]);
    await h.receive(mention("all of you"));
    expect(heardBy(h, "critic")).toEqual(["1: all of you"]);
  });

  it("keeps later history when a message for one agent is delivered again", async () => {
    const h = await team(strategy);
    const named = await h.receive(mention("@writer look"));
    await h.inRoom("lunch?");
    await h.receive(named);
    await h.receive(mention("all of you"));
    expect(heardBy(h, "critic")).toEqual([expect.stringContaining("1: lunch?")]);
  });

  it("keeps the history of a turn that is still waiting when the next message is for another agent", async () => {
    const agents = { defaults: { maxConcurrent: 1 }, entries: { writer: {}, critic: {}, editor: {} } };
    const h = await team(strategy, { agents });
    const hold = h.model.hold();
    await h.inRoom("lunch?");
    await h.receive(mention("all of you"));
    await h.receive(mention("@writer quickly"));
    hold.release("done");
    await h.advance(1000);
    expect(heardBy(h, "editor")).toEqual([expect.stringContaining("1: lunch?")]);
  });

  it.each(["telegram", "signal", "whatsapp", "irc"])(
    "on %s, the agent that is called by name answers under it",
    async (channel) => {
      const h = await team(strategy, { channel });
      for (const text of ["ask @critic later", "wren, a title?", "the editor, she said no"]) await h.inRoom(text);
      expect(h.channel.texts()).toEqual(["critic\nfrom critic", "Wren\nfrom writer"]);
    },
  );

  it("under a bare WhatsApp key, takes a name for no mention and labels no answer", async () => {
    const h = await team(strategy, { channel: "whatsapp", broadcast: { strategy, room: AGENTS } });
    await h.inRoom("ask @critic later");
    await h.inRoom("go", { mention: true });
    expect(heard(h.model)).toEqual(AGENTS.map(() => expect.stringContaining("1: ask @critic later")));
    expect(h.channel.texts()).toEqual(AGENTS.map((agentId) => `from ${agentId}`));
  });

  it("does not label an answer whose prefix has the name", async () => {
    const entries = { writer: { identity: { name: "Wren" } } };
    const h = await team(strategy, { entries, messages: { responsePrefix: "[{identity.name}]" } });
    await h.inRoom("@writer hello");
    expect(h.channel.texts()).toEqual(["[Wren] from writer"]);
  });
});

describe("who a broadcast runs", () => {
  it("is everyone with mentionGating off", async () => {
    const h = await team("parallel", { group: { agents: AGENTS, mentionGating: false } });
    await h.inRoom("@critic look");
    expect(ran(h)).toEqual(AGENTS);
  });

  it("does not go by a name in history that an adapter wrapped around the message", async () => {
    const h = await team("parallel");
    await h.inRoom("Ana: @critic hi\n\ngo", { mention: true, BodyForCommands: "go" });
    expect(ran(h)).toEqual(AGENTS);
  });

  it("follows each agent's own choice of room events", async () => {
    const h = await team("parallel", {
      block: { groups: { room: { requireMention: false } } },
      entries: { critic: { groupChat: { unmentionedInbound: "room_event" } } },
    });
    await h.inRoom("nice day");
    expect(h.channel.texts()).toEqual(["Wren\nfrom writer", "editor\nfrom editor"]);
  });

  it("is nobody for a refused message, even when it comes again", async () => {
    const h = await team("parallel", { block: { allowBots: true, botLoopProtection: { maxEventsPerWindow: 1 } } });
    const sender = { id: "9", isBot: true };
    await h.inRoom("beep", { sender });
    await h.receive(await h.inRoom("beep", { sender, mention: true }));
    expect(ran(h)).toEqual([]);
  });
});
