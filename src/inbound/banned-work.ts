import type { Reason } from "../../machines/fate.ts";
import { messagesOf } from "../../machines/session/context.ts";
import type { MessageContent, StoredMessage } from "../../storage/agent/messages.ts";
import { sessionsWithPending } from "../../storage/agent/senders.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { getOrCreate } from "../config/setting.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { setFate } from "../decisions/fates.ts";
import { jobsOfAgent, SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import { banOn } from "../rules/access/bans.ts";
import { removeBannedReminders } from "./banned-reminders.ts";
import { withdrawReplies } from "./session-control.ts";

// What a ban does to the messages that were admitted before it.

/** Those that were merged or steered have their final fate, and are still being answered. */
function inRun(scope: Scope): MessageContent[] {
  const { inputs = [], deleted = [] } = scope.host.router.snapshotOf(scope).context.run ?? {};
  return messagesOf(inputs)
    .filter((id) => !deleted.includes(id) && scope.messageState(id))
    .map((id) => scope.contentOf(id));
}

/** A reply in a room may answer others too. */
function isOwedToThemAlone(scope: Scope, { id, message }: StoredMessage): boolean {
  const replies = scope.outboxOfTurn(id).filter(({ kind }) => kind !== "notice");
  return message.peer.kind === "direct" && replies.some(({ status }) => status === "pending" || status === "held");
}

/** Takes the messages of banned senders out of a session, and calls off the replies to them. */
export function stopBanned(scope: Scope, _input: undefined, { setups }: SessionPorts): void {
  const { bans } = setups.current;
  if (bans.isEmpty() || !scope.session()) return;
  const pending = scope.pendingMessages();
  const byBan = new Map<string, { ban: Reason; messages: Set<number> }>();
  const { deleted = [] } = scope.host.router.snapshotOf(scope).context.run ?? {};
  for (const stored of [
    ...pending.filter(({ id, fate }) => fate !== "replying" && !deleted.includes(id)),
    ...inRun(scope),
  ]) {
    const ban = banOn(bans, stored);
    if (ban)
      getOrCreate(byBan, ban.reason + ban.key, () => ({ ban, messages: new Set<number>() })).messages.add(stored.id);
  }
  for (const { ban, messages } of byBan.values()) scope.send({ type: "deleted", messages: [...messages], ban });

  for (const stored of pending.filter(({ fate }) => fate === "replying")) {
    const ban = banOn(bans, stored);
    if (ban && isOwedToThemAlone(scope, stored)) setFate(scope, stored.id, { fate: "stopped", ...ban });
  }
  const stopped = new Set(pending.flatMap(({ id }) => (scope.messageState(id)?.fate === "stopped" ? id : [])));
  if (stopped.size > 0) withdrawReplies(scope, ({ turn }) => turn !== null && stopped.has(turn));
}

/** For a run that is about to get a slot, and may be ahead of the sweep. */
export function stopBannedRun(scope: Scope, ports: SessionPorts): void {
  const { bans } = ports.setups.current;
  if (!bans.isEmpty() && inRun(scope).some((stored) => banOn(bans, stored))) stopBanned(scope, undefined, ports);
}

export interface BanSweepPorts extends Pick<SessionPorts, "setups" | "log"> {
  stores: Stores;
  reader: Reader;
  writer: Writer<SessionPorts>;
  holds(this: void, key: string): boolean;
  holdsJobsOf(this: void, sessionKey: string): boolean;
}

/** Applies the bans to the sessions that this gateway holds, whenever there may be a new one. */
export class BanSweep {
  #isStarted = false;
  #unfollow: (() => void) | undefined;
  /** The blocks as of the last look. Pairing changes their scope too. */
  #seen = "";
  #reminderSweep: Promise<void> = Promise.resolve();
  #isSweepWaiting = false;

  constructor(private readonly ports: BanSweepPorts) {}

  /** From now on it also hears of the blocks that other gateways store. */
  start(): void {
    const { reader, stores } = this.ports;
    this.#isStarted = true;
    this.#unfollow = reader.follow(SHARED_SCOPE, () => {
      const before = this.#seen;
      this.#seen = stores.shared.blocks.fingerprint();
      if (this.#seen !== before) void this.run();
    });
  }

  stop(): void {
    this.#unfollow?.();
    this.#isStarted = false;
  }

  /**
   * Never rejects. Until the gateway has started it does nothing, since an event would cut short the downtime by which
   * other people's deadlines are put off.
   */
  async run(where: (key: string) => boolean = this.ports.holds): Promise<void> {
    if (!this.#isStarted || this.ports.setups.current.bans.isEmpty()) return;
    this.#sweepReminders();
    await this.#sweepMessages(where);
  }

  async #sweepMessages(where: (key: string) => boolean): Promise<void> {
    const { stores, writer, log } = this.ports;
    const keys = stores.agents().flatMap(({ db }) => unlessDamaged(() => sessionsWithPending(db)) ?? []);
    const sweep = (key: string): Promise<void> =>
      writer
        .request(key, stopBanned, undefined)
        .catch((error: unknown) => log.warn({ session: key }, `could not apply the bans yet: ${messageOf(error)}`));
    await Promise.all(keys.filter(where).map(sweep));
  }

  /**
   * The reminders go before the block is answered, whichever gateway has them and even if none is running. Otherwise an
   * unblock could come first, and they would go on.
   */
  async afterBlock(): Promise<void> {
    const { stores, reader, holds } = this.ports;
    if (this.#isStarted) await this.#sweepMessages(holds);
    const agents = stores.openAll();
    await reader.read(
      agents.map(({ agentId }) => jobsOfAgent(agentId)),
      async () => {
        for (const store of agents)
          await removeBannedReminders(this.ports, store, { where: () => true, goesOn: () => true });
      },
    );
  }

  /** One at a time. A sweep that has yet to begin serves all who ask until then. */
  #sweepReminders(): void {
    const { stores, holdsJobsOf: where, log } = this.ports;
    const goesOn = (): boolean => this.#isStarted;
    if (this.#isSweepWaiting) return;
    this.#isSweepWaiting = true;
    this.#reminderSweep = this.#reminderSweep
      .then(async () => {
        this.#isSweepWaiting = false;
        for (const store of stores.agents())
          if (goesOn()) await removeBannedReminders(this.ports, store, { where, goesOn });
      })
      .catch((error: unknown) => {
        if (goesOn())
          log.warn(`could not remove banned senders' reminders, so each goes when it is due: ${messageOf(error)}`);
      });
  }
}
