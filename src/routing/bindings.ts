import type { ChannelTraits } from "../../channels/traits.ts";
import type { Peer } from "../../machines/message.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import type { Binding, Config } from "../config/schema.ts";
import { getOrCreate, oncePer } from "../config/setting.ts";
import { type RouteSubject, threadOf } from "./subject.ts";

/** Strongest first. A message that no binding matches goes to the default agent. */
const BINDING_TIERS = ["peer", "parent", "kind", "roles", "guild", "team", "account", "channel"] as const;
export type BindingTier = (typeof BINDING_TIERS)[number];

export const MATCH_FIELDS = ["channel", "accountId", "teamId", "guildId", "peer", "roles"] as const;
export type MatchField = (typeof MATCH_FIELDS)[number];

/** Values for each field. A binding matches when it shares one with the message in every field that it constrains. */
type Values = Record<MatchField, readonly string[]>;

export interface BindingMatch {
  binding: Binding;
  index: number;
  tier: BindingTier;
}

function present(value: string | undefined): string[] {
  return value === undefined ? [] : [value.trim()];
}

/** Groups and channels match each other. */
function peerValue({ kind, id }: Peer): string {
  return `${kind === "direct" ? "direct" : "room"}:${id.trim()}`;
}

/** What a binding asks for. An empty list is no constraint. */
export function wantedBy({ match }: Binding): Values {
  return {
    channel: [match.channel],
    accountId: match.accountId === "*" ? [] : [match.accountId ?? DEFAULT_ACCOUNT],
    teamId: present(match.teamId),
    guildId: present(match.guildId),
    peer: match.peer ? [peerValue(match.peer)] : [],
    roles: match.roles ?? [],
  };
}

/** The ID that names exactly this conversation in a binding. */
export function exactPeerId(traits: ChannelTraits, subject: RouteSubject): string {
  const thread = threadOf(traits, subject);
  const room = subject.peer.id.trim();
  if (thread === undefined) return room;
  return traits.threads === "topic" ? `${room}:topic:${thread}` : thread;
}

export function offeredBy(traits: ChannelTraits, subject: RouteSubject): Values {
  const peerIds = new Set([exactPeerId(traits, subject), subject.peer.id.trim(), "*"]);
  return {
    channel: [subject.channel],
    accountId: [subject.accountId],
    teamId: present(subject.teamId),
    guildId: present(subject.guildId),
    peer: [...peerIds].map((id) => peerValue({ kind: subject.peer.kind, id })),
    roles: subject.sender?.roles ?? [],
  };
}

/** The tier of a binding that is known to match. */
export function tierOf({ match }: Binding, exactId: string): BindingTier {
  const peerId = match.peer?.id;
  if (peerId === "*") return "kind";
  if (peerId !== undefined) return peerId === exactId ? "peer" : "parent";
  if (match.guildId !== undefined) return match.roles?.length ? "roles" : "guild";
  if (match.teamId !== undefined) return "team";
  return match.accountId === "*" ? "channel" : "account";
}

/** A tree with a level for each field, so that a lookup visits only the bindings that match. */
interface Node {
  /** The earliest binding whose constraints end here. Later ones have the same tier, and can never win. */
  first?: Omit<BindingMatch, "tier">;
  /** The branch under `undefined` holds the bindings that leave this field open. */
  branches?: Map<string | undefined, Node>;
}

function insert(node: Node, levels: readonly (readonly string[])[], entry: Node["first"]): void {
  const [values = [], ...deeper] = levels;
  if (levels.every((level) => level.length === 0)) {
    node.first ??= entry;
    return;
  }
  node.branches ??= new Map();
  for (const value of values.length > 0 ? values : [undefined]) {
    const child = getOrCreate(node.branches, value, () => ({}));
    insert(child, deeper, entry);
  }
}

const treeOf = oncePer((bindings: readonly Binding[]): Node => {
  const root: Node = {};
  for (const [index, binding] of bindings.entries()) {
    const wanted = wantedBy(binding);
    const levels = MATCH_FIELDS.map((field) => wanted[field]);
    insert(root, levels, { binding, index });
  }
  return root;
});

function outranks(a: BindingMatch, b: BindingMatch): boolean {
  return a.tier === b.tier ? a.index < b.index : BINDING_TIERS.indexOf(a.tier) < BINDING_TIERS.indexOf(b.tier);
}

/** The earliest matching binding of the strongest tier. In each tier, a room's ID comes before its former one. */
export function findBinding(config: Config, traits: ChannelTraits, subject: RouteSubject): BindingMatch | undefined {
  const match = bestMatch(config, traits, subject);
  if (!subject.formerly) return match;
  const former = bestMatch(config, traits, { ...subject, peer: { ...subject.peer, id: subject.formerly.peerId } });
  return former && (!match || (former.tier !== match.tier && outranks(former, match))) ? former : match;
}

function bestMatch(config: Config, traits: ChannelTraits, subject: RouteSubject): BindingMatch | undefined {
  if (!config.bindings?.length) return undefined;
  const offered = offeredBy(traits, subject);
  const exactId = exactPeerId(traits, subject);
  let best: BindingMatch | undefined;

  const visit = (node: Node | undefined, depth: number): void => {
    if (node?.first) {
      const match = { ...node.first, tier: tierOf(node.first.binding, exactId) };
      if (!best || outranks(match, best)) best = match;
    }
    const field = MATCH_FIELDS[depth];
    if (!node?.branches || field === undefined) return;
    for (const value of [undefined, ...offered[field]]) visit(node.branches.get(value), depth + 1);
  };
  visit(treeOf(config.bindings), 0);
  return best;
}
