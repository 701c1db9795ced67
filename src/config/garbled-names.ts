import { accountIdFor, accountIds } from "./accounts.ts";
import { agentIdFor, agentIds } from "./agents.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import {
  DEFAULT_ACCOUNT,
  DEFAULT_AGENT,
  isGarbled,
  isGarbledAccount,
  normaliseAccountId,
  normaliseAgentId,
} from "./ids.ts";
import { blockOf, type KeyPath } from "./key-path.ts";
import type { Reader } from "./reader.ts";
import { allRoomEntries } from "./room-entries.ts";
import type { Config } from "./schema.ts";
import { substitute } from "./variables.ts";

// Normalising drops what is not ASCII, so a name that nobody declared can turn into the ID of an agent or account that
// exists. Such configs have always loaded and have sessions under that ID, so they keep it, with a warning.

type Named = readonly [path: KeyPath, name: string];

const quoted = JSON.stringify;

/** Each place that names an agent. To be read before the names are normalised. */
export function agentsNamedIn({ agents, bindings = [], broadcast, channels }: Config): Named[] {
  const rooms = Object.entries(channels).flatMap(([channel, block]) => allRoomEntries(channel, block));
  const places: (readonly [KeyPath, string | undefined])[] = [
    ...bindings.map(({ agentId }, index): Named => [["bindings", index, "agentId"], agentId]),
    ...Object.entries(broadcast).flatMap(([peer, group]) =>
      Array.isArray(group)
        ? group.map((name, index): Named => [["broadcast", peer, index], name])
        : group.agents.map((name, index): Named => [["broadcast", peer, "agents", index], name]),
    ),
    ...rooms.map(({ path, settings }) => [[...path, "agentId"], settings.agentId] as const),
    [["agents", "defaults", "heartbeat", "agentId"], agents?.defaults?.heartbeat?.agentId || undefined],
  ];
  return places.filter((place): place is Named => place[1] !== undefined);
}

function noteDeclared(config: Config, draft: Draft, findings: Findings): void {
  const namesAt = (...path: KeyPath): string[] => Object.keys(blockOf(draft.get(path)));
  const warn = (path: KeyPath, id: string): void =>
    findings.warn(
      path,
      `has the ID "${id}", because an ID keeps only a-z, 0-9, _ and -. Rename it to "${id}" to keep its sessions.`,
    );
  const agents = namesAt("agents", "entries").filter(isGarbled);
  for (const name of agents)
    if (normaliseAgentId(name) === DEFAULT_AGENT) warn(["agents", "entries", name], DEFAULT_AGENT);
  const accounts = Object.keys(config.channels).flatMap((channel): [string, string[]][] => {
    const names = namesAt("channels", channel, "accounts").filter(isGarbledAccount);
    for (const name of names)
      if (normaliseAccountId(name) === DEFAULT_ACCOUNT) warn(["channels", channel, "accounts", name], DEFAULT_ACCOUNT);
    return names.length > 0 ? [[channel, names]] : [];
  });
  if (agents.length + accounts.length > 0) config.garbledNames = { agents, accounts: Object.fromEntries(accounts) };
}

function misread(kind: "agent" | "account", name: string, id: string, known: readonly string[]): string {
  const plain = name.normalize("NFKC").toLowerCase();
  const fix = known.includes(plain) ? `Write "${plain}" in plain letters` : `Name one of ${known.join(", ")}`;
  return `there is no ${kind} ${quoted(name)}, and it is read as "${id}", because an ID keeps only a-z, 0-9, _ and -. ${fix}.`;
}

function checkAgents(config: Config, named: readonly Named[], findings: Findings): void {
  const known = agentIds(config);
  for (const [path, name] of named) {
    const id = normaliseAgentId(name);
    if (path[0] === "agents" && !known.includes(id))
      findings.warn(
        path,
        `there is no agent ${quoted(name)}, so it has no heartbeat. Name one of ${known.join(", ")}.`,
      );
    else if ((name === "" || agentIdFor(config, name) !== id) && [...known, DEFAULT_AGENT].includes(id))
      findings.warn(path, misread("agent", name, id, known));
  }
}

function checkAccounts(config: Config, draft: Draft, { env, findings }: Reader): void {
  const places = [
    ...(config.bindings ?? []).map(({ match }, index) => ({
      channel: match.channel,
      path: ["bindings", index, "match", "accountId"],
    })),
    ...Object.keys(config.channels).map((channel) => ({ channel, path: ["channels", channel, "defaultAccount"] })),
  ];
  for (const { channel, path } of places) {
    const written = draft.get(path);
    const name = typeof written === "string" ? substitute(written, env).text.trim() : "";
    if (name === "*" && path[0] === "bindings") continue;
    const [id, known] = [normaliseAccountId(name), accountIds(config, channel)];
    if (accountIdFor(config, channel, name) !== id && known.includes(id))
      findings.warn(path, misread("account", name, id, known));
  }
}

/** Notes the declared names in a freshly parsed config, and warns of each name that is read as another. */
export function checkNames(config: Config, agents: readonly Named[], draft: Draft, reader: Reader): void {
  noteDeclared(config, draft, reader.findings);
  checkAgents(config, agents, reader.findings);
  checkAccounts(config, draft, reader);
}
