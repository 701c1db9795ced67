import { blockOf, isBlock, listOf } from "../key-path.ts";
import { type Feature, is, isNot, under } from "./feature.ts";

// Memory, models and automation.

const SEARCH_BLOCKS = ["memory.search", "memorySearch", "@agent.memorySearch"];
export const inSearch = (keys: string): string => SEARCH_BLOCKS.map((block) => under(block, keys)).join(" ");
const whenInSearch = (key: string, test: (value: unknown) => boolean): Feature["when"] =>
  Object.fromEntries(SEARCH_BLOCKS.map((block) => [`${block}.${key}`, test]));

const isOwnRuntime = (value: unknown): boolean => isNot("auto", "openclaw", "pi", undefined)(blockOf(value).id);

export const EMBEDDINGS: Feature = {
  keys: inSearch("provider model remote local multimodal"),
  missed: "memory is searched by its words and not by embeddings, so a note in other words is not found",
  nearest: "memory_search is a full-text search of the workspace's Markdown. An MCP server can search by meaning.",
};

export const MEMORY_FLUSH: Feature = {
  keys: "@agent.compaction.memoryFlush",
  missed: "the agent gets no turn to save notes before a compaction, so only the summary is left of older turns",
  nearest: "Tell it in AGENTS.md to write down what matters as it goes.",
};

export const AGENT_FEATURES: readonly Feature[] = [
  EMBEDDINGS,
  MEMORY_FLUSH,
  {
    keys: inSearch("extraPaths"),
    missed: "notes outside the workspace are not searched",
    nearest: "Move or copy them into the workspace, as Markdown.",
  },
  {
    keys: inSearch("rememberAcrossConversations experimental.sessionMemory"),
    when: whenInSearch("sources", (sources) => listOf(sources).includes("sessions")),
    missed: "the agent cannot search past conversations",
    nearest: "It finds what it has written to MEMORY.md or memory/, and you can search sessions in the console.",
  },
  {
    keys: `memory.qmd ${under("plugins.entries", "active-memory memory-lancedb memory-wiki openclaw-honcho")}`,
    when: { "memory.backend": isNot("builtin"), "plugins.slots.memory": isNot("memory-core", "none") },
    missed: "no other memory back end runs, so what it holds is out of reach and nothing is recalled unasked",
    nearest: "Export its notes as Markdown into the workspace's memory/, where memory_search finds them.",
  },
  {
    keys: "plugins.entries.memory-core.config.dreaming",
    missed: "nothing moves daily notes into MEMORY.md in the background",
    nearest: "Ask the agent to do so from time to time.",
  },
  {
    keys: "@agent.startupContext",
    missed: "a new session is not shown the last days' notes",
    nearest: "Tell the agent in AGENTS.md to read them from memory/.",
  },
  {
    keys: `@agent.contextPruning @agent.contextTokens
      ${under("@agent.compaction", "provider maxActiveTranscriptBytes postCompactionSections customInstructions")}`,
    when: { "plugins.slots.contextEngine": isNot("legacy") },
    missed: "only the built-in compaction shortens a context, when it nears the model's window",
    nearest:
      "A smaller contextTokens in the model's entry makes it come sooner, and compaction.model chooses its model.",
  },
  {
    keys: "@agent.sandbox.mode",
    missed: "there is no sandbox, so MCP servers run with the gateway's own rights",
    nearest: "Have an MCP server's command start it in a container.",
  },
  {
    keys: "tools.byProvider.*.alsoAllow",
    missed: "tools cannot be granted to one provider's models",
    nearest: "Give that model an agent of its own, and grant them in its tools.alsoAllow.",
  },
  {
    when: { "tools.fs.workspaceOnly": is(false) },
    missed: "read, write and edit reach only the workspace",
    nearest: "Add an MCP file server for the other folders under mcp.servers.",
  },
  {
    keys: "tools.loopDetection",
    missed: "a tool call that repeats itself is not noticed",
    nearest: "agents.defaults.maxSteps limits the steps of a run.",
  },
  {
    keys: `acp bindings.*.acp @agent.cliBackends ${under("plugins.entries", "acpx codex copilot")}`,
    when: {
      "bindings.*.type": is("acp"),
      "@agent.runtime": (value) => blockOf(value).type === "acp",
      "@agent.agentRuntime": isOwnRuntime,
      "@agent.models.*.agentRuntime": isOwnRuntime,
      "models.providers.*.agentRuntime": isOwnRuntime,
      "models.providers.*.models.*.agentRuntime": isOwnRuntime,
    },
    missed: "no outside agent, such as Codex or Claude Code, runs a turn, and its login is not used",
    nearest: "The agent's own model answers, with an API key. An MCP server can offer the other agent as a tool.",
  },
  {
    when: {
      "auth.profiles.*": (profile) => is("oauth", "token", "aws-sdk")(blockOf(profile).mode),
      "models.providers.*.auth": is("oauth", "aws-sdk"),
    },
    missed: "a provider cannot be used through OAuth, a subscription or a cloud login",
    nearest: "Put an API key in .env in the state directory, such as ANTHROPIC_API_KEY. It is billed by use.",
  },
  {
    when: { "auth.order.*": (profiles) => listOf(profiles).length > 1 },
    missed: "a provider has one key, and no other is tried when that one fails",
    nearest: "Add the provider again under another ID with the other key, and list its model in model.fallbacks.",
  },
  {
    keys: under("@agent", "fastModeDefault params.fastMode models.*.params.fastMode"),
    when: Object.fromEntries(
      ["@agent", "@agent.models.*", "models.providers.*", "models.providers.*.models.*"].map((owner) => [
        `${owner}.params`,
        (value) => value !== null && !(isBlock(value) && Object.keys(value).length === 0),
      ]),
    ),
    missed: "these parameters are not sent to the model, so the provider's defaults apply",
    nearest: "thinkingDefault sets how hard it thinks, and maxTokens in the model's entry how much it writes.",
  },
  {
    keys: `${under("models.providers.*", "request region injectNumCtxForOpenAICompat")}
      ${under("models.providers.*.models.*", "headers thinkingLevelMap")}`,
    // Here `false` too asks for something.
    when: { "models.providers.*.models.*.compat": isNot(null) },
    missed: "requests to this provider are not adjusted in this way, and it may refuse or route them otherwise",
    nearest:
      "The provider's baseUrl and headers are used, as is HTTPS_PROXY. chartroom doctor --probe tries each model.",
  },
  {
    keys: "models.providers.*.localService",
    missed: "the model's server is not started on demand",
    nearest: "Run it as a service of its own.",
  },
  {
    keys: "models.providers.*.models.*.cost.tieredPricing",
    missed: "a long prompt is counted at the same price as a short one",
    nearest: "Put the higher prices in cost, if a budget must not be passed.",
  },
  {
    keys: "@agent.models.*.alias",
    missed: "an agent has no model aliases of its own",
    nearest: "Move them to agents.defaults.models.",
  },
  {
    keys: "channels.modelByChannel",
    missed: "these chats get their agent's model",
    nearest: "Send /model in each, or bind it to an agent that has the model.",
  },
  {
    keys: "mcp.servers.*.auth mcp.servers.*.oauth mcp.servers.*.clientCert mcp.servers.*.clientKey",
    when: { "mcp.servers.*.sslVerify": is(false) },
    missed: "an MCP server gets no OAuth login or client certificate, and its own certificate is always checked",
    nearest: "Put a token in its headers, or reach it through a stdio bridge. NODE_EXTRA_CA_CERTS adds a certificate.",
  },
  {
    keys: "mcp.servers.*.codex.agents",
    missed: "every agent is offered this MCP server's tools",
    nearest: 'Put "<server>__*" in tools.deny of the other agents.',
  },
  {
    keys: `audio tools.audio @channel.stt ${under("plugins.entries", "deepgram senseaudio")}`,
    missed: "voice messages are not transcribed by this service",
    nearest: "List an OpenAI-compatible one in tools.media.models.",
  },
  {
    keys: `${under("tools.media.audio", "providerOptions request")}
      ${under("tools.media.models.*", "providerOptions request profile preferredProfile")}`,
    missed: "a transcription is asked for without these options",
    nearest: "An entry of tools.media.models takes baseUrl, headers, language and prompt.",
  },
  {
    keys: "tools.media.audio.scope.rules.*.match.rawKeyPrefix",
    missed: "this rule on transcription holds for every session that its other conditions fit",
    nearest: "Rename the key to keyPrefix, which also takes a whole session key.",
  },
  {
    keys: "tools.media.audio.echoTranscript",
    missed: "a voice message's transcript is not posted in the chat",
    nearest: "The console shows it, and AGENTS.md can tell the agent to quote it.",
  },
  {
    keys: "cron.triggers",
    missed: "no job waits on a script or a stream",
    nearest: "Have your script call the webhook /hooks/agent.",
  },
  {
    keys: "cron.webhook cron.webhookToken cron.failureDestination",
    when: { "cron.failureAlert.mode": is("webhook") },
    missed: "a job's result or failure is never posted to a URL",
    nearest: "Results go to a chat, and failures to the owners or to the chat that cron.failureAlert names.",
  },
  {
    keys: "cron.failureAlert.includeSkipped cron.failureAlert.cooldownMs",
    missed: "alerts are for failed runs only, and have no pause of your choosing",
    nearest: "cron.failureAlert.after sets how many failures it takes. An agent sends at most five alerts an hour.",
  },
  {
    keys: "cron.maxConcurrentRuns cron.retry",
    missed: "jobs have no limit or retries of their own",
    nearest: "They use up to three quarters of agents.defaults.maxConcurrent, and a failed job runs at a later time.",
  },
  {
    keys: "@agent.heartbeat.lightContext",
    missed: "a heartbeat gets the whole system prompt, which costs more tokens",
    nearest: "heartbeat.isolatedSession leaves out the history, and heartbeat.model can name a cheaper model.",
  },
  {
    keys: "@agent.heartbeat.includeReasoning",
    when: Object.fromEntries(
      ["@channel.heartbeatVisibility", "@channel.heartbeat"].flatMap((block) => [
        [`${block}.showOk`, is(true)],
        [`${block}.showAlerts`, is(false)],
      ]),
    ),
    missed: "a heartbeat sends its alerts and nothing else, on every channel alike",
    nearest: 'heartbeat.target chooses the chat, or "none". chartroom status shows that it runs.',
  },
  {
    keys: "hooks.mappings hooks.transformsDir",
    missed: "a call to a mapped path gets a 404, and no transform is run on a payload",
    nearest: "Have its sender call /hooks/agent or /hooks/wake.",
  },
  {
    keys: "hooks.presets hooks.gmail plugins.entries.imap",
    missed: "no mailbox is watched, so new mail starts no turn",
    nearest: "Have a script that watches it call /hooks/agent.",
  },
  {
    keys: "hooks.internal",
    missed: "no HOOK.md handler runs, such as session-memory, which saves notes at /new, or boot-md",
    nearest: "Ask the agent to write its notes before /new. A Chartroom plugin's hooks can run code of your own.",
  },
  {
    keys: "hooks.maxBodyBytes",
    missed: "a request to a webhook may always hold 256 KiB",
    nearest: "A reverse proxy can set a lower limit.",
  },
];
