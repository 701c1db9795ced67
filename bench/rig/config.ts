export const GATEWAY_TOKEN = "loopback-only-token";

/** One file for every target. It keeps OpenClaw on loopback and turns off all that a plain turn does not need. */
export function configFor(
  telegram,
  model,
  { telegram: account, defaults, contextWindow = 1_000_000, modelId = "echo", cost, ...rest } = {},
) {
  const models = [{ id: modelId, name: "Echo", contextWindow, maxTokens: 8192, cost }];
  const access = { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open" };
  const quiet = { heartbeat: { every: "0m" }, skipBootstrap: true, contextInjection: "never", skills: [] };
  return {
    gateway: {
      mode: "local",
      bind: "loopback",
      auth: { mode: "token", token: GATEWAY_TOKEN },
      controlUi: { enabled: false },
      reload: { mode: "off" },
    },
    channels: {
      telegram: { botToken: telegram.token, apiRoot: telegram.url, streaming: { mode: "off" }, ...access, ...account },
    },
    models: {
      mode: "replace",
      catalogRefresh: { enabled: false },
      providers: { fake: { baseUrl: model.url, apiKey: "loopback-only-key", api: "openai-completions", models } },
    },
    agents: { defaults: { model: { primary: `fake/${modelId}` }, maxConcurrent: 8, ...quiet, ...defaults } },
    session: { dmScope: "per-channel-peer" },
    messages: { inbound: { debounceMs: 0 } },
    tools: { profile: "minimal", toolSearch: false },
    plugins: { allow: ["telegram"], slots: { memory: "none" } },
    skills: { load: { watch: false }, workshop: { autonomous: { mode: "off" } } },
    logging: { level: "warn", consoleLevel: "warn", audit: { enabled: false } },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: "off" } },
    memory: { search: { enabled: false } },
    ...Object.fromEntries(["telemetry", "browser", "cron", "diagnostics"].map((name) => [name, { enabled: false }])),
    ...rest,
  };
}
