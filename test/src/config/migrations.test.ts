import { expect, it } from "vitest";
import { Draft } from "../../../src/config/draft.ts";
import { migrate } from "../../../src/config/migrations.ts";
import { parse, problemsOf, telegram } from "./support.ts";

const account = (block) => ({ channels: { slack: { accounts: { a: block } } } });
const server = (s) => ({ mcp: { servers: { s } } });

function migrated(raw) {
  const draft = new Draft(raw);
  migrate(draft);
  return draft;
}

it.each([
  [
    account({ blockStreaming: true, blockStreamingCoalesce: { idleMs: 1 }, chunkMode: "newline", draftChunk: {} }),
    account({
      streaming: { block: { enabled: true, coalesce: { idleMs: 1 } }, chunkMode: "newline", preview: { chunk: {} } },
    }),
  ],
  [telegram({ streaming: true }), telegram({ streaming: { mode: "partial" } })],
  [
    telegram({ streaming: false, blockStreaming: true }),
    telegram({ streaming: { mode: "off", block: { enabled: true } } }),
  ],
  [telegram({ streamMode: "block" }), telegram({ streaming: { mode: "block" } })],
  [telegram({ streamMode: "block", streaming: { mode: "off" } }), telegram({ streaming: { mode: "off" } })],
  [{ agents: { list: [{ id: "a", name: "${N}" }] } }, { agents: { entries: { a: { name: "${N}" } } } }],
  [account({ dm: { policy: "open", allowFrom: ["*"] } }), account({ dmPolicy: "open", allowFrom: ["*"] })],
  [
    { routing: { allowFrom: ["+1"], groupChat: { historyLimit: 3, mentionPatterns: ["mo"] } } },
    {
      channels: { whatsapp: { allowFrom: ["+1"] } },
      messages: { groupChat: { historyLimit: 3, mentionPatterns: ["mo"] } },
    },
  ],
  [telegram({ requireMention: false }), telegram({ groups: { "*": { requireMention: false } } })],
  [
    telegram({ requireMention: false, groups: { 1: {}, 2: { requireMention: true }, 3: {} } }),
    telegram({ groups: { 1: { requireMention: false }, 2: { requireMention: true }, 3: { requireMention: false } } }),
  ],
  [
    { messages: { queue: { mode: "queue", byChannel: { a: "steer-backlog", b: "steer+backlog", c: "collect" } } } },
    { messages: { queue: { mode: "steer", byChannel: { a: "followup", b: "followup", c: "collect" } } } },
  ],
  [
    { session: { idleMinutes: 9, resetByType: { dm: { mode: "daily" } } } },
    { session: { reset: { mode: "idle", idleMinutes: 9 }, resetByType: { direct: { mode: "daily" } } } },
  ],
  [
    { session: { idleMinutes: 9, reset: { mode: "daily" } } },
    { session: { reset: { mode: "daily", idleMinutes: 9 } } },
  ],
  [server({ type: "http", disabled: true }), server({ transport: "streamable-http", enabled: false })],
  [telegram({ apiRoot: "http://localhost:81/bot12:Ab-c/" }), telegram({ apiRoot: "http://localhost:81" })],
  [telegram({ apiRoot: "http://localhost/bot${TOKEN}" }), telegram({ apiRoot: "http://localhost" })],
  [telegram({ apiRoot: "http://localhost/botproxy" }), telegram({ apiRoot: "http://localhost/botproxy" })],
  [
    { agents: { defaults: { silentReplyRewrite: {} } }, channels: { imessage: { coalesceSameSenderDms: true } } },
    { agents: { defaults: {} }, channels: { imessage: {} } },
  ],
  [
    telegram({ groups: { 1: { allow: false, toolsBySender: { 5: {}, "*": {} } } } }),
    telegram({ groups: { 1: { enabled: false, toolsBySender: { "id:5": {}, "*": {} } } } }),
  ],
  [{ bindings: [{ match: { provider: "slack" } }] }, { bindings: [{ match: { channel: "slack" } }] }],
  [{ env: { KEY: "k" } }, { env: { vars: { KEY: "k" } } }],
])("migrates %j, once", (older, newer) => {
  expect(migrated(older).root).toEqual(newer);
  expect(migrated(newer).changes).toEqual([]);
});

it("names the key as it was written when a migrated value is wrong", () => {
  const problems = problemsOf({
    agents: { list: [{ id: "a" }, { id: "b", name: 5 }] },
    ...telegram({ dm: { policy: "shut" }, streaming: "loud", blockStreaming: "yes" }),
  });
  expect(problems.map((problem) => problem.split(":")[0])).toEqual([
    "agents.list[1].name",
    "channels.telegram.dm.policy",
    "channels.telegram.streaming",
    "channels.telegram.blockStreaming",
  ]);
});

it("says when an older key loses to the newer one", () => {
  expect(parse({ agents: { entries: {}, list: [{ id: "a" }] } }).warnings).toEqual([
    "These keys are ignored: agents.list (agents.entries is set)",
  ]);
});
