import { z } from "zod";
import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { type Account, enabledAccounts } from "./accounts.ts";
import { advice } from "./advice.ts";
import { readChannels } from "./channel-blocks.ts";
import { denyCronFor } from "./cron-denials.ts";
import { Draft } from "./draft.ts";
import { ConfigError, type Finding, Findings } from "./findings.ts";
import { agentsNamedIn, checkNames } from "./garbled-names.ts";
import { ignoredDenials, ignoredKeysWarnings, refuseNarrowingKeys } from "./ignored-keys.ts";
import { type Block, blockOf, formatPath, isBlock, type KeyPath } from "./key-path.ts";
import { findLosses, type Lacking } from "./losses/find.ts";
import { lossInWords } from "./losses/loss.ts";
import { sortKeys } from "./losses/sort-keys.ts";
import { checkMatchable } from "./matchable/check.ts";
import { Survey } from "./matchable/survey.ts";
import { migrate } from "./migrations.ts";
import { AgentReferences, normaliseAgents } from "./normalise.ts";
import { Reader } from "./reader.ts";
import { enforceRestrictions } from "./restrictions.ts";
import { broadcastSchema, type Config, coreSchema } from "./schema.ts";
import { secretsSchema } from "./secrets/schema.ts";
import { type SecretFiles, SecretSources } from "./secrets/sources.ts";
import { fillProfileKeys, standInForGatewaySecret } from "./secrets/stored-keys.ts";
import { applyStandIns } from "./stand-ins.ts";
import { followSystemAgent } from "./system-agent.ts";
import { CRON_TOOL, type ToolFacts, WORKSPACE_TOOLS } from "./tool-rules.ts";
import { readTurnWebhooks } from "./turn-webhooks.ts";
import { stopUnreadHeartbeats } from "./unread-heartbeats.ts";
import { credentialsIn, withConfigVars } from "./variables.ts";
import { withholdTools } from "./withheld-tools.ts";

export interface ParseOptions {
  channels: ChannelRegistry;
  env?: Environment;
  /** The names of the tools that plugins add, if those are known. */
  pluginTools?: readonly string[];
  /** The file to name in errors. */
  file?: string;
  /** The file that a key came from, where that can be an included one. */
  fileOf?: (path: KeyPath) => string;
  /** The keys of `agents.entries` as the file orders them, which an object forgets for keys such as "7". */
  agentOrder?: readonly string[];
}

export interface ParsedConfig extends Lacking {
  config: Config;
  /** The given variables, over those of `env.vars`. */
  env: Environment;
  warnings: string[];
  /** The values of credentials, for the log to mask. */
  secrets: string[];
  /** Why a value is missing or still holds a reference, by its key. */
  unresolved: Record<string, string>;
  /** The entries of OpenClaw's secret store that it refers to. */
  storeNames: string[];
  /** The files that its references lead to. */
  referredFiles: SecretFiles;
}

const fileSchema = coreSchema.extend({ broadcast: broadcastSchema.optional(), channels: z.object({}).optional() });

/** Keeps the sections that are valid, so that checks across sections still run beside a broken one. */
function readSections(reader: Reader, root: Block): z.output<typeof fileSchema> {
  const sections = {
    ...root,
    hooks: undefined,
    secrets: undefined,
    ...(isBlock(root.channels) && { channels: undefined }),
  };
  const resolved = blockOf(reader.resolve(fileSchema, sections, []));
  const parts = Object.entries(resolved).map(([key, value]) => reader.check(fileSchema, { [key]: value }, []));
  return parts.reduce<z.output<typeof fileSchema>>((all, part) => ({ ...all, ...part }), {});
}

function readConfig(reader: Reader, draft: Draft, options: ParseOptions): Config {
  const { broadcast: { strategy = "parallel", ...groups } = {}, ...core } = readSections(reader, draft.root);
  const config: Config = {
    ...core,
    ...readChannels(reader, draft.root.channels, options.channels),
    broadcast: groups,
    broadcastStrategy: strategy,
  };

  const declared = Object.keys(blockOf(draft.get(["agents", "entries"])));
  if (config.agents?.entries) {
    stopUnreadHeartbeats(config.agents.entries, draft, reader.findings);
    config.agents.entries = normaliseAgents(config.agents.entries, options.agentOrder ?? declared, reader.findings);
  }
  const written = agentsNamedIn(config);
  const references = new AgentReferences(declared, reader.findings);
  if (config.bindings) config.bindings = config.bindings.map((binding, index) => references.binding(binding, index));
  for (const [peer, group] of Object.entries(config.broadcast)) {
    config.broadcast[peer] = references.broadcastGroup(group, peer);
  }
  references.topics(config.channels);
  checkNames(config, written, draft, reader);
  followSystemAgent(config, draft, reader.findings);
  const accounts = (): Account[] => enabledAccounts(config, options.channels, reader.env);
  const hooks = readTurnWebhooks(draft.root.hooks, { config, accounts }, reader);
  return hooks ? { ...config, hooks } : config;
}

function configError(problems: readonly Finding[], { file, fileOf }: ParseOptions): ConfigError {
  const lines = problems.map(({ path, message }) =>
    [fileOf?.(path) ?? file, formatPath(path), message].filter(Boolean).join(": "),
  );
  return new ConfigError([...new Set(lines)]);
}

/** Checks a config as a user wrote it. Throws a `ConfigError` with every problem. `raw` is left as it is. */
export function parseConfig(raw: unknown, options: ParseOptions): ParsedConfig {
  if (!isBlock(raw)) throw configError([{ path: [], message: "expected an object, in { and }" }], options);
  const draft = new Draft(raw);
  const findings = new Findings();
  migrate(draft);
  const env = withConfigVars(options.env ?? {}, draft.get(["env", "vars"]));
  // The references in the other sections need this one.
  const { secrets: written } = draft.root;
  const sourced = new Reader(env, findings).read(
    z.object({ secrets: secretsSchema.optional() }),
    { secrets: written },
    [],
  );
  const reader = new Reader(env, findings, new SecretSources(env, sourced?.secrets, written));
  enforceRestrictions(draft, options.channels, reader);
  applyStandIns(draft, options.channels, findings);

  const config = { ...readConfig(reader, draft, options), ...sourced };
  fillProfileKeys(config, draft.get(["auth", "profiles"]), reader);
  standInForGatewaySecret(config, reader);
  const survey = new Survey(config, options.channels, env, findings, options.pluginTools);
  // A section that is not valid is left out, and rules that name something in it would seem never to match.
  if (findings.problems.length === 0) {
    checkMatchable(survey);
    const denying = (tool: ToolFacts): KeyPath[] => [
      ...survey.idleDenials.flatMap((denial) => (denial.tool === tool ? [denial.path] : [])),
      ...ignoredDenials(tool, draft, options.channels, reader),
    ];
    denyCronFor(config, denying(CRON_TOOL), findings);
    const idle = WORKSPACE_TOOLS.flatMap((tool) => denying(tool).map((path) => ({ path, tool })));
    withholdTools(config, draft, idle, findings);
  }
  refuseNarrowingKeys(draft, options.channels, reader);

  const asWritten = ({ path, message }: Finding): Finding => ({ path: draft.writtenAt(path), message });
  const problems = [...draft.problems, ...findings.problems.map((problem) => asWritten(findings.withCause(problem)))];
  if (problems.length > 0) throw configError(problems, options);

  const ignored = sortKeys(draft, options.channels, findings);
  const lacking = findLosses(raw, draft, survey, ignored);
  const warnings = [
    ...[...findings.warnings, ...findings.doubts]
      .map(asWritten)
      .map(({ path, message }) => `${formatPath(path)}: ${message}`),
    ...advice(config, enabledAccounts(config, options.channels, env)),
    ...lacking.losses.map(lossInWords),
    ...ignoredKeysWarnings(draft, ignored),
  ];
  const secrets = new Set([...findings.secrets, ...credentialsIn(env)]);
  return {
    config,
    env,
    ...lacking,
    warnings: [...new Set(warnings)],
    // Longest first, so that masking one never leaves the rest of a longer one in view.
    secrets: [...secrets].sort((a, b) => b.length - a.length),
    unresolved: Object.fromEntries([...findings.unresolved].map(([key, { cause }]) => [key, cause])),
    storeNames: [...reader.sources.storeNames],
    referredFiles: reader.sources.files,
  };
}
