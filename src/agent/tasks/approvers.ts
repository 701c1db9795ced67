import { fenceFor } from "../../../channels/shared/markers.ts";
import type { Button } from "../../../machines/chunk.ts";
import { reasonInWords } from "../../../machines/fate.ts";
import { type Address, addressKey, isSameChat } from "../../../machines/message.ts";
import type { Chat, Task } from "../../../storage/agent/tasks.ts";
import { defaultAccountId, enabledAccounts } from "../../config/accounts.ts";
import { idOnChannel } from "../../config/sender-ids.ts";
import type { Scope } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import { fitsButtons } from "../../outbound/buttons.ts";
import { post } from "../../outbound/outbox.ts";
import { chunkOptions, chunksOf } from "../../outbound/reply-chunks.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { resolveTarget, type TargetRequest } from "../../routing/targets.ts";
import { approversOf, ownersOf } from "../../rules/people.ts";
import type { SessionPorts } from "../ports.ts";
import type { Setup } from "../setups.ts";

/** Where approvers are told of a task, and why any of them cannot be. */
export interface Reach {
  addresses: Address[];
  problems: string[];
}

type Reachable = Pick<Setup, "config" | "channels" | "env" | "bans">;

/** An approver is written to from the account that the task came by, if that is on their channel. */
function requestFor({ config, channels, bans }: Reachable, entry: string, from?: Address): TargetRequest {
  for (const definition of channels.all()) {
    const channel = definition.id;
    const id = idOnChannel(entry, channel, channels.traits(channel));
    if (!id || channel === WEBCHAT) continue;
    const accountId = from?.channel === channel ? from.accountId : undefined;
    const ban = bans.of({ channel, accountId: accountId ?? defaultAccountId(config, channel), sender: { id } });
    if (ban) throw new Error(reasonInWords(ban));
    return { channel, accountId, to: definition.directTarget?.(id) ?? id };
  }
  throw new Error("it names no channel of this gateway");
}

function reach(setup: Reachable, people: readonly string[], targets: TargetRequest[], from?: Address): Reach {
  const { config, channels, env } = setup;
  const connected = new Set(enabledAccounts(config, channels, env).map(({ channel }) => channel));
  const addresses = new Map<string, Address>();
  const problems: string[] = [];
  const add = (name: string, request: () => TargetRequest): void => {
    try {
      const address = resolveTarget(config, channels, request());
      if (!connected.has(address.channel)) throw new Error(`${address.channel} is not set up`);
      addresses.set(addressKey(address), address);
    } catch (error) {
      problems.push(`${name} cannot be written to: ${messageOf(error)}`);
    }
  };
  for (const entry of people) add(entry, () => requestFor(setup, entry, from));
  for (const target of targets) add(`${target.channel}:${target.to}`, () => target);
  return { addresses: [...addresses.values()], problems };
}

export function reachApprovers(setup: Reachable, storedOwners: () => string[], from?: Address): Reach {
  return reach(setup, approversOf(setup.config, storedOwners).value, setup.config.approvals?.targets ?? [], from);
}

export const reachOwners = (setup: Reachable, storedOwners: () => string[]): Reach =>
  reach(setup, ownersOf(setup.config, storedOwners), []);

/** Markdown that shows a text as it is. No platform makes a link or a preview of what is in it. */
export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}\n${text}\n${fence}`;
}

export interface Notice {
  markdown: string;
  buttons?: Button[];
}

/** Nobody can say yes at a press to what they have seen only in part. */
export function postNotice(
  scope: Scope,
  { config, channels }: Setup,
  address: Address,
  { markdown, buttons }: Notice,
): void {
  const options = chunkOptions(config, channels, address);
  const fits =
    buttons &&
    fitsButtons(
      channels.traits(address.channel),
      buttons.map(({ label }) => label),
    );
  const chunks = chunksOf({ markdown, buttons: fits ? buttons : undefined }, options);
  if (chunks.some(({ overflow }) => overflow === "cut")) for (const chunk of chunks) delete chunk.buttons;
  post(scope, { kind: "notice", address, turn: null, callKey: null, chunks });
}

/** Returns where it went. `skip` is a chat that must not see it. */
export function tellApprovers(
  scope: Scope,
  ports: SessionPorts,
  task: Task,
  notice: Notice,
  skip?: Parameters<typeof leadsTo>[2],
): Address[] {
  const { setups, storedOwners, log } = ports;
  const { addresses, problems } = reachApprovers(setups.current, storedOwners, task.chat.address);
  for (const problem of problems) log.warn({ session: scope.key, task: task.code }, problem);
  if (addresses.length === 0)
    log.warn(
      { session: scope.key, task: task.code },
      `a ${task.kind} waits in the Inbox, and no approver could be told`,
    );
  const told = addresses.filter((address) => !skip || !leadsTo(setups.current, address, skip));
  for (const address of told) postNotice(scope, setups.current, address, notice);
  return told;
}

/** A chat can have several addresses, such as a person's ID, that of their chat, and a handle. */
export function leadsTo(
  { channels }: Pick<Setup, "channels">,
  address: Address,
  chat: Pick<Chat, "address"> & Partial<Chat>,
): boolean {
  const isSamePeer = (channels.get(address.channel)?.peerOf?.(address.to)?.id ?? address.to) === chat.peer?.id;
  return isSameChat(isSamePeer ? { ...address, to: chat.address.to } : address, chat.address);
}
