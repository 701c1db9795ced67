import { expect, test } from "vitest";
import { strangersInWords } from "../../../src/doctor/strangers/words.ts";
import { patient, telegram } from "./support.ts";

const OPEN = { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "disabled" };
const APART = { session: { dmScope: "per-channel-peer" } };
const MCP = { servers: { files: { command: "node" }, shop: { command: "node" }, off: { enabled: false } } };

const strangersIn = async (config) => (await patient(config).examine()).strangers;
const linesFor = async (config) => strangersInWords(await strangersIn(config)).split("\n");

test("one line says that nothing is open", async () => {
  const config = telegram({ allowFrom: [7], groups: { "-1": {} } });
  expect(await linesFor(config)).toEqual(["No stranger can reach an agent or spend anything."]);
});

test("a support bot is told in a few lines", async () => {
  const tools = { deny: ["write_file", "attachment"], toolsBySender: { "*": { ask: ["shop"] }, "id:7": {} } };
  const budgets = { sender: { tokensPerDay: 50_000 }, total: { costPerMonth: 20 } };
  const config = telegram(OPEN, { ...APART, mcp: MCP, tools, budgets, commands: { allowFrom: { telegram: [7] } } });
  expect(await linesFor(config)).toEqual([
    "Strangers reach the agent main by direct messages on telegram, each in a session of their own.",
    "  Tools:    message, part of the MCP server files, part of the MCP server shop with approval",
    "  Commands: /help, /new, /stop",
    "  Sends:    to their own chat only, with files from that chat, public",
    "They can spend $20 a month for all together, 50,000 tokens a day for each sender.",
  ]);
});

test("approval is not promised for the reading tools that askUnlessReadOnly lets through", async () => {
  const mcp = { servers: { shop: { command: "node" } } };
  const toolsWith = async (policy) =>
    (await linesFor(telegram(OPEN, { mcp, tools: { allow: ["shop__*"], ...policy } })))[1];
  expect(await toolsWith({ askUnlessReadOnly: true })).toBe(
    "  Tools:    all of the MCP server shop with approval (reading needs none)",
  );
  expect(await toolsWith({ ask: ["*"] })).toBe("  Tools:    all of the MCP server shop with approval");
});

test("what the config opens to guests shows", async () => {
  const guests = { messageOtherChats: true, sendFrom: ["."], sendUrls: true, showDetails: true };
  const [closed, opened] = await Promise.all([{}, { guests }].map((more) => strangersIn(telegram(OPEN, more))));
  expect(closed.ways).toMatchObject([{ session: "main", keys: ["channels.telegram.allowFrom"] }]);
  expect(closed.ways[0].commands).toEqual(expect.arrayContaining(["status", "queue"]));
  expect(closed.ways[0].commands.filter((name) => ["verbose", "model", "send"].includes(name))).toEqual([]);
  expect(opened.ways).toMatchObject([{ messagesOtherChats: true, sendsFiles: { folders: ["."], urls: true } }]);
  expect(opened.ways[0].commands).toContain("verbose");
});

test("guests have the cron tool only by its key, which is named", async () => {
  const toolsWith = async (more) => (await linesFor(telegram(OPEN, more)))[1];
  const guests = { cron: true };
  expect(await toolsWith({ guests })).toBe("  Tools:    message, attachment, cron (opened by guests.cron)");
  for (const more of [{}, { guests, cron: { enabled: false } }, { guests, tools: { deny: ["automations"] } }])
    expect(await toolsWith(more)).toBe("  Tools:    message, attachment");
});

test("rooms are told apart where their agents or tools differ", async () => {
  const groups = {
    "*": {},
    "@name": {},
    "-1": { tools: { deny: ["*"] } },
    "-2": { topics: { 7: { agentId: "desk" } } },
    "-3": { enabled: false },
  };
  const routing = {
    agents: { entries: { main: {}, desk: {}, shop: {} } },
    bindings: [{ agentId: "desk", match: { channel: "telegram", peer: { kind: "group", id: "-4" } } }],
    broadcast: { "telegram:-5": ["main", "shop"] },
  };
  const { ways } = await strangersIn(telegram({ groupPolicy: "open", groups }, routing));
  expect(
    ways.map(({ agent, where, tools }) => [agent, where.join().replaceAll(" on telegram", ""), tools.length]),
  ).toEqual([
    ["main", "any room,-2,-5", 2],
    ["main", "-1", 0],
    ["desk", "topic 7 of -2,-4", 2],
    ["shop", "-5", 2],
  ]);
  expect(ways[1]).toMatchObject({ session: "room", commands: [], messagesOtherChats: false });
});

test("the members of a listed server are shown, and are not guests", async () => {
  const lines = await linesFor({ channels: { discord: { guilds: { 1: {}, 2: { users: [5] }, 3: { roles: [3] } } } } });
  expect(lines.filter((line) => !line.startsWith("  Tools") && !line.startsWith("  Commands"))).toEqual([
    "Members, who are not guests, reach the agent main by any room of 1 on discord, in a session that the room shares.",
    "  Sends:    to other chats too, with files from that chat, the whole workspace, any public URL",
    "Strangers reach the agent main by any room of 3 on discord, in a session that the room shares.",
    "  Sends:    to their own chat only, with files from that chat, public",
    "They can spend without limit.",
  ]);
});

test.each([
  [undefined, ["Nothing caps what strangers can spend."]],
  [{ sender: { tokensPerDay: 5 } }, [expect.stringContaining("not a crowd")]],
  [{ agent: { tokensPerDay: 5 } }, []],
])("with the budgets %j, spending draws %j", async (budgets, problems) => {
  const { findings } = await patient(telegram(OPEN, { budgets })).examine();
  expect(findings.filter(({ fix }) => fix.includes("budgets.total")).map(({ problem }) => problem)).toEqual(problems);
});

test.each([
  [1, "/srv", {}, {}],
  [0, "/srv/notes", {}, {}],
  [0, "/srv", { toolFilter: { include: ["read_*"] } }, {}],
  [0, "/srv", {}, { toolsBySender: { "*": { deny: ["write"] } } }],
  [1, "/srv", {}, { deny: ["write_file"] }],
])(
  "%i warning that guests can write the workspace, for a server on %s with %j and %j",
  async (count, root, more, tools) => {
    const mcp = { servers: { files: { command: "node", args: [root], ...more } } };
    const agents = { defaults: { workspace: "/srv/workspace" } };
    const { findings } = await patient(telegram(OPEN, { mcp, agents, tools })).examine();
    expect(findings.filter(({ problem }) => problem.includes("rewrite AGENTS.md"))).toHaveLength(count);
  },
);
