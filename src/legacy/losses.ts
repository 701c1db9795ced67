import { existsSync } from "node:fs";
import { join } from "node:path";
import { servicesOf } from "../agent/speech/services.ts";
import { enabledAccounts } from "../config/accounts.ts";
import { agentConfig, agentIds } from "../config/agents.ts";
import { formatPath } from "../config/key-path.ts";
import type { LoadedConfig } from "../config/load.ts";
import { EMBEDDINGS, MEMORY_FLUSH } from "../config/losses/agent-features.ts";
import { type Feature, words } from "../config/losses/feature.ts";
import { PLUGINS } from "../config/losses/gateway-features.ts";
import { PROVIDER_PLUGINS } from "../config/losses/harmless.ts";
import type { Loss } from "../config/losses/loss.ts";
import { wasOffered } from "../config/losses/missing-tools.ts";
import { BROWSER, SHELL, SKILLS, SUBAGENTS, WEB } from "../config/losses/tool-features.ts";
import { own } from "../config/setting.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { heartbeatSettings } from "../rules/heartbeat.ts";
import { installedPlugins, installedSkills, namesIn } from "./add-ons.ts";
import { DATABASE_NAME, STORE_NAME } from "./discovery.ts";
import { DATABASE } from "./shared/sources.ts";

// What OpenClaw gives without any key, and so no key warns of.

export type Installation = LoadedConfig & { registry: ChannelRegistry };

export const NO_TRANSCRIPTION: Loss = {
  keys: [],
  missed: "voice messages are not transcribed until a service is named",
  nearest:
    'Set tools.media.models to [{provider: "openai", model: "gpt-4o-mini-transcribe"}], or to [{baseUrl: "http://127.0.0.1:8000/v1"}] for a server of your own.',
};

const NO_HEARTBEAT: Loss = {
  keys: [],
  missed: "there is no heartbeat every 30 minutes, so the agent never checks in by itself",
  nearest: 'Set agents.defaults.heartbeat.every to "30m", which spends tokens, or to "0m" if you want none.',
};

/** Those whose key OpenClaw would take for transcribing. */
const SPEECH_PROVIDERS = words("groq openai xai deepgram google gemini senseaudio elevenlabs mistral");
const MOST_NAMES = 10;

/** Whether OpenClaw has run in a state directory. A config file alone may have been copied there. */
export function wasUsedByOpenClaw(stateDir: string): boolean {
  const ofAgents = namesIn(join(stateDir, "agents")).flatMap((id) => [
    join("agents", id, "agent", DATABASE_NAME),
    join("agents", id, "sessions", STORE_NAME),
  ]);
  return [DATABASE, ...ofAgents].some((file) => existsSync(join(stateDir, file)));
}

/** Its key may be in OpenClaw's own store, so a model of the provider's counts too. */
function usesProvider({ config, env }: Installation, id: string): boolean {
  const agents = [config.agents?.defaults, ...Object.values(config.agents?.entries ?? {})];
  const models = agents.flatMap(({ model = {} } = {}) =>
    typeof model === "string" ? model : [model.primary ?? "", ...(model.fallbacks ?? [])],
  );
  const isNamed = own(config.models?.providers, id) !== undefined || models.some((ref) => ref.startsWith(`${id}/`));
  return isNamed || Boolean(own(env, `${id.toUpperCase()}_API_KEY`));
}

/** Voice messages can come, and the config neither names a service for them nor switches that off. */
export function lacksTranscription({ config, env, registry }: Installation): boolean {
  const { services, warnings } = servicesOf(config, env);
  return (
    services.length + warnings.length === 0 &&
    config.tools?.media?.audio?.enabled !== false &&
    enabledAccounts(config, registry, env).some(({ channel }) => registry.traits(channel).receivesFiles)
  );
}

const hadTranscription = (installation: Installation): boolean =>
  lacksTranscription(installation) && SPEECH_PROVIDERS.some((id) => usesProvider(installation, id));

function hadHeartbeat({ config }: Installation): boolean {
  const isUnset = (agentId: string): boolean => heartbeatSettings(config, agentId).every === undefined;
  // Where any agent has a block of its own, only those agents had one.
  const withOwn = agentIds(config).filter((agentId) => agentConfig(config, agentId).heartbeat);
  return config.cron?.enabled !== false && (withOwn.length > 0 ? withOwn : agentIds(config)).some(isUnset);
}

/** Without those that only add a channel or a provider: Chartroom has that itself, or warns of it. */
function lostPlugins(installation: Installation): string[] {
  const { config, registry } = installation;
  if (config.plugins?.enabled === false) return [];
  return installedPlugins(installation).filter((name) => {
    const id = name.replace(/^@[^/]+\/|openclaw-|-provider$/g, "");
    return !registry.get(id) && !own(config.channels, id) && !words(PROVIDER_PLUGINS).includes(id);
  });
}

function listing({ missed, nearest }: Feature, names: readonly string[]): Loss[] {
  const shown = names.slice(0, MOST_NAMES).map((name) => formatPath([name]));
  const rest = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return names.length > 0 ? [{ keys: [], missed: `${missed}: ${shown.join(", ")}${rest}`, nearest }] : [];
}

/** What this user had without asking, less what `configLosses` has or the config switches off. It only reads. */
export function unaskedLosses(installation: Installation): Loss[] {
  const { config, settled } = installation;
  const tools = [SHELL, WEB, BROWSER, SUBAGENTS].filter((feature) =>
    agentIds(config).some((agentId) => wasOffered(feature, [agentConfig(config, agentId).tools, config.tools])),
  );
  const features = [...tools, MEMORY_FLUSH, ...(usesProvider(installation, "openai") ? [EMBEDDINGS] : [])];
  return [
    ...features
      .filter((feature) => !settled.has(feature))
      .map(({ missed, nearest }) => ({ keys: [], missed, nearest })),
    ...listing({ ...SKILLS, missed: "these skills are not loaded" }, installedSkills(installation)),
    ...listing({ ...PLUGINS, missed: "these installed plugins do not load" }, lostPlugins(installation)),
    ...(hadHeartbeat(installation) ? [NO_HEARTBEAT] : []),
    ...(hadTranscription(installation) ? [NO_TRANSCRIPTION] : []),
  ];
}

/** What the config asks for and Chartroom lacks, one entry for each feature. */
export function configLosses({ config, env, losses }: Installation): Loss[] {
  const ofSpeech = servicesOf(config, env).unusable.map(({ key, why }) => ({
    keys: [key],
    missed: "voice messages are not transcribed by this service",
    nearest: why.charAt(0).toUpperCase() + why.slice(1),
  }));
  return [...losses, ...ofSpeech];
}
