import { type Feature, is, under } from "./feature.ts";

export const PLUGINS: Feature = {
  keys: "plugins.entries.* plugins.load.paths",
  missed: "OpenClaw's plugins do not load, so their tools, commands and hooks are gone",
  nearest: "Use an MCP server for a plugin's tools, or write a Chartroom plugin and name it in plugins.modules.",
};

export const GATEWAY_FEATURES: readonly Feature[] = [
  PLUGINS,
  {
    keys: "gateway.remote",
    when: { "gateway.mode": is("remote") },
    missed: "commands do not reach a gateway on another machine",
    nearest: "Run them on that machine, or open its console through an SSH tunnel.",
  },
  {
    keys: "gateway.tailscale.mode gateway.auth.allowTailscale",
    missed: "the gateway does not publish itself on Tailscale, and a Tailscale identity lets nobody in",
    nearest:
      "Run tailscale serve for its port yourself, add that address to controlUi.allowedOrigins, and use the token.",
  },
  {
    keys: "gateway.tls.enabled gateway.http.securityHeaders",
    missed: "the gateway serves plain HTTP, without headers of your choosing",
    nearest: "Put a reverse proxy in front of it.",
  },
  {
    keys: under("gateway", "trustedProxies allowRealIpFallback roles auth.trustedProxy auth.identityScopes"),
    missed: "a proxy's headers do not say who is calling, and there are no roles: the one secret gives every right",
    nearest: "Have the proxy decide who may reach the gateway, and give the secret to operators only.",
  },
  {
    keys: "gateway.auth.rateLimit",
    missed: "wrong secrets lock nobody out",
    nearest: "After ten from one address, its attempts are slowed down. A reverse proxy can do more.",
  },
  {
    keys: `gateway.http.endpoints.* gateway.tools.allow ${under("plugins.entries", "admin-http-rpc webhooks")}`,
    missed: "OpenClaw's HTTP endpoints, such as /v1/chat/completions, get a 404",
    nearest: "Use WebChat's API, or the webhook /hooks/agent.",
  },
  {
    keys: under("gateway.controlUi", "basePath root"),
    when: { "gateway.controlUi.enabled": is(false) },
    missed: "Chartroom's own console is always served, at the root of the gateway's port",
    nearest: "It needs the gateway's secret. A reverse proxy can hide it.",
  },
  {
    keys: "discovery.mdns discovery.wideArea plugins.entries.bonjour",
    missed: "the gateway does not announce itself on the network",
    nearest: "Open the address that it prints when it starts.",
  },
  {
    keys: "proxy",
    missed: "outgoing connections do not go through this proxy",
    nearest: "Set HTTPS_PROXY in .env in the state directory, or a channel's proxy.",
  },
  {
    keys: "secrets.egressProxy",
    missed: "no proxy keeps secrets from the tools that use them",
    nearest: "A stdio MCP server gets only PATH and the variables in its own env.",
  },
  {
    keys: "env.shellEnv",
    missed: "variables are not taken from your login shell",
    nearest: "Put them in .env in the state directory.",
  },
  {
    keys: "logging.file",
    missed: "no log file is written",
    nearest: "The log goes to standard error: redirect it, or read it in the service manager's journal.",
  },
  {
    keys: "logging.redactPatterns",
    missed: "patterns of your own are not masked in the log",
    nearest: "The credentials in the config and the environment are.",
  },
  {
    keys: "logging.audit audit",
    missed: "no audit log is kept",
    nearest: "chartroom why says what became of each message, and retention.fateDays for how long.",
  },
  {
    keys: `diagnostics.otel ${under("plugins.entries", "diagnostics-otel diagnostics-prometheus")}`,
    missed: "OpenClaw's traces and metrics are not exported",
    nearest: "The gateway has Prometheus metrics of its own at /metrics.",
  },
  {
    keys: "update.auto",
    missed: "the gateway does not update itself",
    nearest: "Install a new release, and restart it.",
  },
];
