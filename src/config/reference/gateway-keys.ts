import { GUESTS } from "./guest-keys.ts";
import type { Section } from "./keys.ts";

const CLUSTER: Section = {
  title: "Cluster",
  prefix: "cluster",
  keys: {
    ingress: ["The ingress URL of each Restate node. Required"],
    admin: ["The admin URL of each Restate node. Required"],
    advertise: ["The URL at which Restate reaches the gateways: their load balancer. Required"],
    identityKeys: ["The public keys with which Restate signs its calls. Required"],
    host: ["The address on which this gateway listens for Restate", "`127.0.0.1`"],
    port: ["The port on which it listens for Restate", "9080"],
    token: ["A bearer token for a proxy in front of Restate's ingress and admin API"],
    partitions: [
      "How many parts the sessions are split into, and so how many gateways can share them. It is read when the cluster is founded",
      "8",
    ],
    name: ["Begins the names of the virtual objects, so that installations can share one Restate", "`Chartroom`"],
  },
};

const TURN_WEBHOOKS: Section = {
  title: "Webhooks",
  prefix: "hooks",
  keys: {
    enabled: ["Serves `<path>/agent` and `<path>/wake` on the gateway's port", "`false`"],
    token: ["What a caller has to present. It is required, and should not be the gateway's own"],
    path: ["Where the endpoints are. It cannot be `/`, or overlap another route", "`/hooks`"],
    allowedAgentIds: ["The agents that a call may reach, the default one included. `*` is all, and `[]` none", "all"],
    defaultSessionKey: [
      "Calls to `agent` that name no session run one after another under this key, each with a fresh context",
      "a session for each call",
    ],
    allowRequestSessionKey: ["A call may give a `sessionKey`", "`false`"],
    allowedSessionKeyPrefixes: ["What a session's key has to begin with, in any case, such as `hook:`", "any key"],
  },
};

const limitsOf = (holder: string, who: string): Section["keys"] => ({
  [holder]: [`The limits for ${who}`],
  [`${holder}.tokensPerDay`]: ["Input and output tokens in a day, cached ones included", "no limit"],
  [`${holder}.costPerDay`]: ["US dollars in a day", "no limit"],
  [`${holder}.costPerMonth`]: ["US dollars in a calendar month", "no limit"],
});

const BUDGETS: Section = {
  title: "Budgets",
  prefix: "budgets",
  keys: {
    ...limitsOf("sender", "each sender, over all agents and chats"),
    ...limitsOf("agent", "each agent"),
    ...limitsOf("total", "all agents together"),
    exempt: ["Senders to whom `budgets.sender` does not apply, each as `<channel>:<id>`"],
  },
};

export const GATEWAY_SECTIONS: Section[] = [
  {
    title: "Top level",
    prefix: "",
    keys: {
      $schema: ["Where an editor finds the JSON Schema. The gateway ignores it"],
      env: ["Variables that the file itself sets"],
      "env.vars": [
        "Values for `${NAME}`. The process's variables, `<state>/.env` and `<state>/chartroom.env` win over them",
      ],
      secrets: ["Where [secret references](configuration.md#secret-references) find their values"],
      "secrets.providers": ["Sources of secrets, by the name that a reference gives as its `provider`"],
      "secrets.providers.*.source": ["Its kind"],
      "secrets.providers.*.path": [
        "The file, for `file`, in UTF-8 or UTF-16. `~` expands, and a relative path starts at the working directory",
      ],
      "secrets.providers.*.mode": [
        "Whether the file is a JSON object or one value. With `singleValue`, the `id` is `value`, and the secret is the whole file without its last newline",
        "`json`",
      ],
      "secrets.providers.*.maxBytes": ["The largest file that is read", "1 MiB"],
      "secrets.providers.*.command": ["For `exec`. It is never run: a warning shows how to run it yourself"],
      "secrets.providers.*.args": ["Its arguments"],
      "secrets.defaults": ["The provider of a reference that names none, by source"],
      "secrets.defaults.file": ["For `file`", "`default`"],
      "secrets.defaults.exec": ["For `exec`", "`default`"],
      "secrets.defaults.env": ["Has no effect, since `env` needs no provider"],
      "secrets.defaults.store": ["Has no effect, since `store` needs no provider"],
      gateway: ["The port, who may use it, and live reload"],
      cluster: ["Run on a [Restate cluster](cluster.md) with other gateways, in place of SQLite alone"],
      logging: ["The log, on standard error"],
      "logging.level": ["The least severe lines that are written", "`info`"],
      delivery: ["How replies are sent"],
      "delivery.onUncertain": [
        "What becomes of a send that may have arrived: `resend` risks a duplicate, `skip` a loss",
        "`resend`",
      ],
      approvals: ["Who is asked about [tool calls, drafts and handoffs](people.md)"],
      "approvals.approvers": ["Who is told and may answer in a chat, each as `<channel>:<id>`", "the owners"],
      "approvals.targets": ["Further chats that are told, such as a team's room. Only approvers can answer there"],
      "approvals.targets[].channel": ["Its channel"],
      "approvals.targets[].to": ["Its target, as `chartroom send` takes it"],
      "approvals.targets[].accountId": ["The account to write from", "the channel's default"],
      "approvals.targets[].threadId": ["A thread or topic in it"],
      "approvals.timeoutSeconds": ["How long a tool call waits before it is denied", "86400"],
      budgets: ["Limits on what model calls may [use and cost](budgets.md)"],
      cron: ["[Jobs and reminders](schedules.md)"],
      hooks: ["[Webhooks that start turns](webhooks.md). A mistake here switches them off, with a warning"],
      takeover: ["While a person has a chat"],
      "takeover.lapseSeconds": ["The model gets it back this long after they last acted. `0` is never", "86400"],
      retention: ["How long records are kept"],
      "retention.fateDays": [
        "Days to keep settled messages, their fates, their sent replies and what people decided. Failures go too",
        "30",
      ],
      "retention.transcriptDays": [
        "Days to keep transcripts and their files. It also limits `fateDays` and `inboxDays`",
        "for ever",
      ],
      "retention.journalDays": ["Days to keep the events that `chartroom replay` reads", "7"],
      "retention.inboxDays": [
        "Days to keep received files that were saved in an inbox, from their last change. A file that the gateway did not name stays",
        "30",
      ],
      plugins: ["Code that adds channels or tools"],
      "plugins.enabled": ["`false` loads no plugin and, as in OpenClaw, switches the channels off", "`true`"],
      "plugins.modules": ["The plugins to load, each a path or a package name"],
      "plugins.modules[].module": ["The plugin's path or package name"],
      "plugins.modules[].options": ["Handed to the plugin"],
      agents: ["The agents, and what they have in common"],
      models: ["Where models are served"],
      tools: ["The tool policy for every agent, and transcription"],
      mcp: ["Tools from MCP servers"],
      bindings: ["Which agent answers where. The most specific match wins, then the earliest"],
      broadcast: ["Conversations where several agents answer, by `<channel>:<peer>`"],
      session: ["Which messages share a context, and when it starts afresh"],
      messages: ["Queueing, debounce, prefixes and behaviour in rooms"],
      surfaces: ["Overrides by channel ID"],
      accessGroups: ["Named lists of senders, which an allowlist uses as `accessGroup:<name>`"],
      guests: ["What a sender may do whom only a wildcard or an open policy admits"],
      commands: ["Who may give chat commands"],
      channels: ["A block for each chat platform, by its ID"],
    },
  },
  {
    title: "Listener",
    prefix: "gateway",
    keys: {
      port: ["For HTTP and WebSocket. `--port` and `CHARTROOM_GATEWAY_PORT` win over it", "18789"],
      bind: ["Where to listen. `lan` is `0.0.0.0`; `auto` and `tailnet` act as `loopback`", "`loopback`"],
      customBindHost: ["The address to listen on when `bind` is `custom`"],
      auth: [
        "What a client has to present. With no secret set, the gateway makes a token. It does not start with a secret that is empty or unresolved",
      ],
      "auth.mode": [
        "Which secret is asked for. It is required if both are set. `none` works only on loopback",
        "whichever secret is set",
      ],
      "auth.token": ["The token", "`CHARTROOM_GATEWAY_TOKEN`"],
      "auth.password": ["The password", "`CHARTROOM_GATEWAY_PASSWORD`"],
      controlUi: ["The console in the browser"],
      "controlUi.allowedOrigins": ["Further origins to answer to, such as a reverse proxy's"],
      reload: ["What happens when the file is saved"],
      "reload.mode": ["`hybrid` applies edits live. With `off` they take a restart", "`hybrid`"],
    },
  },
  TURN_WEBHOOKS,
  GUESTS,
  BUDGETS,
  CLUSTER,
];
