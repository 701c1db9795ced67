import { PLATFORMS } from "../../channels/registry.ts";
import type { Account } from "./accounts.ts";
import { agentIdFor, agentIds } from "./agents.ts";
import { type Finding, Findings, type IgnoredKey } from "./findings.ts";
import { blockOf, formatPath } from "./key-path.ts";
import { restricts } from "./narrowing.ts";
import { Reader } from "./reader.ts";
import type { Config } from "./schema.ts";
import { sessionName, type TurnWebhookConfig, turnWebhookSchema } from "./turn-webhook-schema.ts";

// Release 0.1.0 loaded files with anything under `hooks`, so a mistake there switches the endpoints off and refuses no file.

const GATEWAYS_OWN =
  /^\/(?:api|ws|metrics|healthz|readyz|inspector|(?:main|inspector)\.js|(?:style|inspector)\.css)(?:\/|$)/;
const PLAIN_PATH = /^(?:\/(?!\.\.?(?:\/|$))[^\s/?#%\\]+)+$/;
/** An unknown key with one of these words in it was probably written to keep a caller out. */
const RESTRICTING = /allow|deny|agent|prefix/i;

/** OpenClaw's other keys, which are warned of as lost features. */
const LOST = new Set(["mappings", "presets", "gmail", "transformsDir", "internal", "maxBodyBytes"]);

export function basePath({ path = "/hooks" }: TurnWebhookConfig): string {
  return `/${path.trim().replace(/^\//, "")}`.replace(/(?<=.)\/+$/, "");
}

export const agentNamed = (config: Config, name: string): string | undefined =>
  agentIds(config).find((id) => name !== "" && id === agentIdFor(config, name));

export const keyPrefixes = ({ allowedSessionKeyPrefixes = [] }: TurnWebhookConfig): string[] =>
  allowedSessionKeyPrefixes.map((prefix) => prefix.trim().toLowerCase()).filter((prefix) => prefix !== "");

/** Whether one of a key's spellings has an allowed prefix. */
export function isAllowedKey(settings: TurnWebhookConfig, ...spellings: string[]): boolean {
  const prefixes = keyPrefixes(settings);
  return (
    prefixes.length === 0 || prefixes.some((start) => spellings.some((key) => key.toLowerCase().startsWith(start)))
  );
}

function pathProblem(path: string, accounts: readonly Account[]): string | undefined {
  if (!PLAIN_PATH.test(path)) return 'expected a path of its own, such as "/hooks"';
  if (GATEWAYS_OWN.test(path)) return `the gateway uses ${path} itself`;
  for (const account of accounts) {
    const platform = PLATFORMS.get(account.channel);
    // If it has a webhook, that has a port of its own.
    if (platform && platform.webhookPath === undefined) continue;
    const taken = account.get("webhookPath").value ?? platform?.webhookPath;
    if (typeof taken === "string" && `${taken}/`.startsWith(`${path}/`))
      return `the webhook of ${account.channel} is at ${taken}`;
  }
  return undefined;
}

function defaultKeyProblem(settings: TurnWebhookConfig): string | undefined {
  const key = settings.defaultSessionKey?.trim();
  if (!key) return undefined;
  const [issue] = sessionName.safeParse(key).error?.issues ?? [];
  const isAllowed = isAllowedKey(settings, key, key.replace(/^agent:[^:]+:/i, ""));
  return issue?.message ?? (isAllowed ? undefined : "has none of hooks.allowedSessionKeyPrefixes");
}

function valueProblems(settings: TurnWebhookConfig, accounts: readonly Account[]): Finding[] {
  return Object.entries({
    token: settings.token?.trim() ? undefined : "is missing or empty",
    path: pathProblem(basePath(settings), accounts),
    defaultSessionKey: defaultKeyProblem(settings),
  }).flatMap(([key, message]) => (message === undefined ? [] : { path: ["hooks", key], message }));
}

function isSlip({ path, value, meant }: IgnoredKey): boolean {
  const key = String(path.at(-1));
  return !LOST.has(key) && (meant !== undefined || RESTRICTING.test(key) || restricts({ [key]: value }));
}

/** The block `hooks`, or nothing unless it switches the endpoints on and all of it can be honoured. */
export function readTurnWebhooks(
  written: unknown,
  { config, accounts }: { config: Config; accounts: () => Account[] },
  { env, findings, sources }: Reader,
): TurnWebhookConfig | undefined {
  if (written === undefined) return undefined;
  const found = new Findings();
  const settings = new Reader(env, found, sources).read(turnWebhookSchema, written, ["hooks"]);
  for (const secret of found.secrets) findings.secrets.add(secret).add(secret.trim() || secret);
  const isWanted = settings ? settings.enabled === true : blockOf(written).enabled !== false;
  const slips = isWanted ? found.ignored.filter(isSlip) : [];
  findings.ignored.push(...found.ignored.filter((key) => !slips.includes(key)));
  if (!isWanted) return undefined;
  findings.doubts.push(...found.doubts);

  const mistakes = [
    ...found.warnings,
    ...found.problems,
    ...slips.map(({ path, meant }) => ({
      path,
      message: `is not a key that Chartroom reads${meant ? ` (did you mean ${meant}?)` : ""}`,
    })),
    ...(settings ? valueProblems(settings, accounts()) : []),
  ];
  const isFirstOfKey = ({ path }: Finding, index: number): boolean =>
    mistakes.findIndex((other) => formatPath(other.path) === formatPath(path)) === index;
  for (const { path, message } of mistakes.filter(isFirstOfKey).map((mistake) => found.withCause(mistake)))
    findings.warn(path, `${message}, so the webhooks that start turns are off`);
  if (mistakes.length > 0) return undefined;

  for (const [index, name] of settings?.allowedAgentIds?.entries() ?? [])
    if (name !== "*" && !agentNamed(config, name))
      findings.warn(["hooks", "allowedAgentIds", index], "names no agent, so it allows nothing");
  return settings;
}
