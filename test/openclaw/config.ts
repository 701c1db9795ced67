// The people, the rooms and the config that OpenClaw is first started with.
import { TOKEN, user } from "../support/fake-telegram.ts";

export const OWNER = user(1001, "Olga");
export const FRIEND = user(1002, "Fred");
/** Asked to pair, and was never approved. */
export const STRANGER = user(1003, "Sam");
export const MEMBER = user(1004, "Mia");

export const GROUP = -1001000000001;
export const FORUM = -1001000000002;
export const OPS_ROOM = -1001000000003;
export const TOPIC = 42;

/** Fixed, since a kept config names them. The network namespace is the test's own, so they are free. */
export const PORTS = { gateway: 18789, telegram: 18801, model: 18802 };

export const API_KEY = "sk-made-up-key-in-an-auth-profile";
export const GATEWAY_TOKEN = "made-up-token-in-the-secret-store";

const model = (id) => ({
  id,
  name: id,
  reasoning: true,
  input: ["text", "image"],
  contextWindow: 1_000_000,
  maxTokens: 8192,
  compat: { supportsReasoningEffort: true },
});
const peer = (kind, id) => ({ channel: "telegram", peer: { kind, id: String(id) } });

export const CONFIG = {
  gateway: {
    mode: "local",
    port: PORTS.gateway,
    bind: "loopback",
    auth: { mode: "token", token: { source: "store", provider: "default", id: "GATEWAY_TOKEN" } },
  },
  channels: {
    telegram: {
      enabled: true,
      botToken: TOKEN,
      apiRoot: `http://127.0.0.1:${PORTS.telegram}`,
      dmPolicy: "pairing",
      groupPolicy: "open",
      groups: { "*": { requireMention: true } },
      streaming: { mode: "off" },
    },
  },
  models: {
    mode: "replace",
    catalogRefresh: { enabled: false },
    providers: {
      fake: {
        baseUrl: `http://127.0.0.1:${PORTS.model}/v1`,
        api: "openai-completions",
        models: [model("first"), model("second")],
      },
    },
  },
  agents: {
    defaults: {
      model: { primary: "fake/first" },
      models: { "fake/first": {}, "fake/second": { alias: "other" } },
      compaction: { keepRecentTokens: 300 },
      heartbeat: { every: "12h", target: "owner" },
    },
    entries: { main: { default: true }, ops: {} },
  },
  bindings: [
    { agentId: "ops", match: peer("group", OPS_ROOM) },
    // The owner's chat is the main session.
    { agentId: "main", match: peer("direct", FRIEND.id), session: { dmScope: "per-channel-peer" } },
  ],

  // These would try to reach out.
  update: { checkOnStart: false },
  telemetry: { enabled: false },
  discovery: { mdns: { mode: "off" } },
  browser: { enabled: false },
};
