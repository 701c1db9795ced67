import { entriesKeepingDefault } from "./agents.ts";
import type { Findings } from "./findings.ts";
import { DEFAULT_AGENT, isGarbled, normaliseAccountId, normaliseAgentId } from "./ids.ts";
import type { KeyPath } from "./key-path.ts";
import { allRoomEntries } from "./room-entries.ts";
import type { AgentConfig, Binding, BroadcastGroup, Config } from "./schema.ts";

/** Normalises the IDs of a map. Two that become the same one are a problem, since one would silently be lost. */
export function normaliseKeys<T>(
  entries: readonly (readonly [string, T])[],
  normalise: (id: string) => string,
  path: KeyPath,
  findings: Findings,
): [string, T][] {
  const writtenAs = new Map<string, string>();
  return entries.map(([written, value]) => {
    const id = normalise(written);
    const other = writtenAs.get(id);
    if (other !== undefined) {
      findings.problem([...path, written], `has the same ID, "${id}", as ${JSON.stringify(other)}: rename one of them`);
    }
    writtenAs.set(id, written);
    return [id, value];
  });
}

/** `order` holds the IDs as written, in the order declared. */
export function normaliseAgents(
  entries: Record<string, AgentConfig>,
  order: readonly string[],
  findings: Findings,
): Record<string, AgentConfig> {
  const declared = Object.entries(entries).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return entriesKeepingDefault(normaliseKeys(declared, normaliseAgentId, ["agents", "entries"], findings));
}

/** Normalises the keys that name an agent, and reports those that name an undeclared one. */
export class AgentReferences {
  readonly #declared: string[];

  constructor(
    declared: readonly string[],
    private readonly findings: Findings,
  ) {
    this.#declared = declared.map(normaliseAgentId);
  }

  binding({ agentId, match, ...rest }: Binding, index: number): Binding {
    const { accountId } = match;
    return {
      ...rest,
      agentId: this.#routedTo(agentId, ["bindings", index, "agentId"]),
      match: {
        ...match,
        channel: match.channel.trim().toLowerCase(),
        ...(accountId !== undefined && { accountId: accountId === "*" ? "*" : normaliseAccountId(accountId) }),
      },
    };
  }

  broadcastGroup(group: BroadcastGroup, peer: string): BroadcastGroup {
    const known = this.#declared.length > 0 ? this.#declared : [DEFAULT_AGENT];
    const members = (ids: readonly string[], path: KeyPath): string[] => [
      ...new Set(ids.map((id, index) => this.#oneOf(known, id, [...path, index]))),
    ];
    if (Array.isArray(group)) return members(group, ["broadcast", peer]);
    return { ...group, agents: members(group.agents, ["broadcast", peer, "agents"]) };
  }

  /** Edits the topics of freshly parsed channels in place. */
  topics(channels: Config["channels"]): void {
    const entries = Object.entries(channels).flatMap(([channel, block]) => allRoomEntries(channel, block));
    for (const { path, settings } of entries) {
      if (settings.agentId !== undefined) settings.agentId = this.#routedTo(settings.agentId, [...path, "agentId"]);
    }
  }

  #routedTo(written: string, path: KeyPath): string {
    const id = normaliseAgentId(written);
    return this.#declared.length === 0 || id === DEFAULT_AGENT ? id : this.#oneOf(this.#declared, written, path);
  }

  #oneOf(known: readonly string[], written: string, path: KeyPath): string {
    const id = normaliseAgentId(written);
    if (!known.includes(id)) {
      this.findings.problem(
        path,
        `the agent ${JSON.stringify(isGarbled(written) ? written : id)} is not declared: expected one of ${known.join(", ")}`,
      );
    }
    return id;
  }
}
