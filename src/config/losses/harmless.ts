import { inSearch } from "./agent-features.ts";
import { under, words } from "./feature.ts";

// Patterns as in a `Feature`.

/** They only add a provider, and a model that cannot be used has a warning of its own. */
export const PROVIDER_PLUGINS = `alibaba amazon-bedrock anthropic apple-fm cerebras clawrouter copilot-proxy deepseek
  fireworks github-copilot google groq huggingface litellm lmstudio microsoft-foundry minimax mistral moonshot nvidia
  ollama openai opencode opencode-go openrouter sglang together vllm xai zai`;

const BOOKKEEPING = `meta wizard update telemetry security.audit auth.cooldowns bindings.*.comment cron.store cron.runLog
  agents.ownership talk.agentId models.catalogRefresh models.providers.*.models.*.metadataSource plugins.installs
  plugins.bundledDiscovery ${under("@agent", "description agentDir authInheritance sessionStore")}
  ${under("@agent", "skipBootstrap skipOptionalBootstrapFiles repoRoot")}
  ${under("@channel", "slug name applicationId webhookUrl")}
  ${words(`${PROVIDER_PLUGINS} document-extract`)
    .map((id) => `plugins.entries.${id}.enabled`)
    .join(" ")}`;

const COSMETIC = `ui cli memory.citations tools.message.crossContext.marker tools.media.audio.echoFormat
  ${under("logging", "consoleLevel consoleStyle maxFileBytes redactSensitive")}
  ${under("diagnostics", "enabled flags cacheTrace")}
  ${under("@agent", "identity.theme identity.avatar toolProgressDetail timeFormat envelopeTimestamp envelopeElapsed")}
  ${under("@channel.streaming", "progress preview.toolProgress preview.commandText nativeTransport")}
  ${under("@channel", "slashCommand.ephemeral slashCommand.sessionPrefix activityType activityUrl ui nativeStreaming")}
  ${under("gateway.controlUi", "environment communityInvite automaticallyFetchFavicons")}`;

/** Of something that does not exist here, or that Chartroom does in a way of its own. */
const TUNING = `worktreeRoot worktreeAcceleration security.installPolicy mcp.sessionIdleTtlMs web
  mcp.servers.*.supportsParallelToolCalls secrets.resolution gateway.reload.debounceMs
  ${under("secrets.providers.*", "allowlist timeoutMs noOutputTimeoutMs maxOutputBytes jsonOnly env passEnv")}
  ${under("secrets.providers.*", "trustedDirs pluginIntegration")}
  ${inSearch("fallback inputType queryInputType documentInputType outputDimensionality store query cache chunking sync")}
  ${under("skills", "install limits load.watch load.watchDebounceMs load.allowSymlinkTargets workshop")}
  ${under("commands", "text nativeSkills bashForegroundMs ownerDisplay")}
  ${under("session", "notifyOnCreate sharing agentToAgent")}
  cron.webhookSsrfPolicy
  ${under("tools", "codeMode toolSearch subagents sandbox byProvider message.broadcast message.actions")}
  ${under("tools.media", "concurrency audio.attachments.mode audio.attachments.prefer")}
  ${under("@agent", "sandbox utilityModel decisionModel experimental embeddedAgent contextLimits skillsLimits")}
  ${under("@agent", "pdfMaxMb pdfMaxPages imageMaxDimensionPx imageQuality")}
  ${under("@agent.models.*", "pickerRuntimes codeMode streaming")}
  ${under("@agent.heartbeat", "ackMaxChars suppressToolErrorWarnings skipWhenBusy")}
  ${under("@agent.compaction", "mode thinkingLevel identifierPolicy recentTurnsPreserve qualityGuard midTurnPrecheck")}
  ${under("@agent.compaction", "postIndexSync reserveTokens reserveTokensFloor")}
  ${under("models.providers.*", "request.allowPrivateNetwork models.*.mediaInput models.*.compat.codeMode")}
  ${under("gateway", "publicOrigin cliAgents tools.deny tls tailscale nodes.commands.deny nodes.denyCommands")}
  ${under("gateway.controlUi", "experimental github sessionObserver embedSandbox allowExternalEmbedUrls")}
  ${under("gateway.controlUi", "allowInsecureAuth dangerouslyDisableDeviceAuth")}
  gateway.controlUi.dangerouslyAllowHostHeaderOriginFallback
  ${under("@channel", "configWrites healthMonitor heartbeatVisibility heartbeat capabilities commands.nativeSkills")}
  ${under("@channel", "agentComponents intents inboundWorker autoThreadName autoArchiveDuration userTokenReadOnly")}
  ${under("@channel", "probeTimeoutMs retry network.dangerouslyAllowPrivateNetwork nickserv.registerEmail")}
  ${under("@channel.transport", "startupTimeoutMs receiveMode ignoreStories")}`;

/** With the other value they refuse the file, and with this one they ask for what Chartroom does. */
const DEFAULTS = `@channel.actions.sendMessage
  ${under("@channel", "ignoreAttachments commandLevel toolPolicy direct.*.enabled direct.*.requireTopic")}`;

/** The keys that nothing reads, and that nobody will miss. */
export const HARMLESS = [BOOKKEEPING, COSMETIC, TUNING, DEFAULTS].join(" ");

/** The keys that no schema has, but that are enforced all the same, or have a warning elsewhere. */
export const READ_ELSEWHERE = `plugins.allow plugins.deny web.enabled @agent.systemAgent
  ${inSearch("enabled")} plugins.entries.memory-core.enabled
  secrets.defaults ${under("secrets.providers.*", "source path mode maxBytes command args")}
  ${under("tools.media.models.*", "command args")} ${under("tools.media.audio.models.*", "command args")}`;
