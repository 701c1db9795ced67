import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Incoming, Sender } from "../../machines/message.ts";
import type { Prompt } from "../../storage/agent/messages.ts";
import type { Config } from "../config/schema.ts";
import { WORKSPACE_TOOLS } from "../config/tool-rules.ts";
import { isListedOnChannel } from "../routing/sender-list.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { ownersOf } from "./people.ts";
import type { ToolFilter } from "./tool-policy.ts";

/** What a turn may have of its agent's workspace. */
export interface WorkspaceAccess {
  /** An owner or the operator asked for it. */
  isOwners: boolean;
  /** And only they read its answer, so it has the private files too. */
  isPrivate: boolean;
  /** The names of the workspace's tools that it gets. */
  tools: string[];
}

export const NO_ACCESS: WorkspaceAccess = { isOwners: false, isPrivate: false, tools: [] };

export interface Ownership {
  config: Config;
  channels: ChannelRegistry;
  /** The owners that pairing made. */
  storedOwners(): readonly string[];
}

export interface Asking {
  message: Incoming;
  prompt: Pick<Prompt, "origin" | "trigger" | "address">;
  isGuest: boolean;
}

function isOwner(ownership: Ownership, channel: string, sender: Sender): boolean {
  const owners = ownersOf(ownership.config, () => ownership.storedOwners());
  return isListedOnChannel(owners, ownership.channels.traits(channel), { channel, sender });
}

export function isOwnersChat(ownership: Ownership, { channel, peer }: Pick<Incoming, "channel" | "peer">): boolean {
  return channel === WEBCHAT || (peer.kind === "direct" && isOwner(ownership, channel, { id: peer.id }));
}

function standingOf(ownership: Ownership, { message, prompt }: Asking): Omit<WorkspaceAccess, "tools"> {
  const { channel, peer, sender } = message;
  const kind = prompt.trigger?.kind;
  if (!prompt.origin || kind === "reminder") {
    const isOwners = channel === WEBCHAT || (sender !== undefined && isOwner(ownership, channel, sender));
    const isAlone = peer.kind === "direct" && peer.id === sender?.id;
    return { isOwners, isPrivate: isOwners && (isAlone || isOwnersChat(ownership, message)) };
  }
  // A chat that its platform has not identified has an address, and WebChat's settings.
  const staysHere = channel === WEBCHAT && (prompt.address?.channel ?? WEBCHAT) === WEBCHAT;
  // Where names change hands, another person may have the owner's by the time that the answer is sent.
  const goesToOwner =
    channel !== WEBCHAT && !ownership.channels.traits(channel).namesChangeHands && isOwnersChat(ownership, message);
  if (kind === "job" || kind === "heartbeat") return { isOwners: true, isPrivate: staysHere || goesToOwner };
  // A webhook's text is a stranger's. A program may pass on anybody's, and hand them the answer.
  const isOwners = prompt.origin === "operator" && goesToOwner;
  return { isOwners, isPrivate: isOwners };
}

export function workspaceAccess(ownership: Ownership, asking: Asking, policy: ToolFilter): WorkspaceAccess {
  if (asking.isGuest) return NO_ACCESS;
  const standing = standingOf(ownership, asking);
  const tools = WORKSPACE_TOOLS.filter(
    (tool) => (standing.isOwners || (asking.message.sender && policy.grants(tool))) && policy.allows(tool).allowed,
  );
  return { ...standing, tools: tools.map(({ name }) => name) };
}

/** Equal for turns that may share a run. Empty for one that has only what every turn has. */
export function accessKey({ isOwners, isPrivate, tools }: WorkspaceAccess): string {
  if (isPrivate) return "private:";
  return tools.length === 0 ? "" : `${isOwners ? "workspace" : tools.join()}:`;
}
