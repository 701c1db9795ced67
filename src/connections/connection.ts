import type { AnyMachineSnapshot } from "xstate";
import { type ChannelAdapter, ChannelError, type Link } from "../../channels/contract.ts";
import { connectionMachine } from "../../machines/connection.ts";
import { accountKey, type Address, type InboundEvent } from "../../machines/message.ts";
import { ignoreDamage, unlessDamaged } from "../../storage/damage.ts";
import type { SharedStore } from "../../storage/shared/store.ts";
import type { Feed } from "../actors/feed.ts";
import { TimedActor } from "../actors/timed-actor.ts";
import type { Cancel, Clock } from "../clock.ts";
import type { Writer } from "../decisions/decision.ts";
import { accountScope } from "../decisions/scope-keys.ts";
import type { SharedScope } from "../decisions/scope.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import type { Webhooks } from "./webhooks.ts";

const OPEN_AGAIN_MS = 30_000;
/** Strangers can cause some warnings, so only the newest are kept. */
const MOST_WARNINGS = 20;

export type AccountRef = Pick<Address, "channel" | "accountId">;

export interface ChannelHealth extends AccountRef {
  /** On `standby`, another gateway is connected. */
  state: "stopped" | "standby" | "connecting" | "connected" | "lost" | "stalled" | "refused";
  /** Why the last connection ended. */
  problem?: string;
  /** What is wrong although it is connected. */
  warnings?: string[];
}

export interface ConnectionOptions extends AccountRef {
  open(): Promise<ChannelAdapter>;
  receive(events: InboundEvent[], account: AccountRef): Promise<void>;
  healthChanged(health: ChannelHealth): void;
  cursors: Pick<SharedStore["cursors"], "get">;
  writer: Pick<Writer, "request">;
  feed: Feed;
  webhooks: Webhooks;
  clock: Clock;
  log: Log;
}

/** Any error that an adapter did not classify is worth another try. */
export function asChannelError(error: unknown): ChannelError {
  return error instanceof ChannelError ? error : new ChannelError("transient", messageOf(error));
}

export function saveCursor({ records }: SharedScope, position: AccountRef & { cursor: string }): void {
  records.push({ type: "cursor", ...position });
}

/** Runs one channel account's adapter under the connection statechart. */
export class Connection {
  readonly #actor: TimedActor<typeof connectionMachine>;
  #adapter: ChannelAdapter | undefined;
  #standIn: ChannelAdapter | undefined;
  #cancelRetry: Cancel | undefined;
  #opening: Promise<ChannelAdapter> | undefined;
  #current: AbortController | undefined;
  #reported: ChannelHealth["state"] = "stopped";
  #problem: string | undefined;
  /** By subject. */
  readonly #warnings = new Map<string, string>();
  /** The cursor, if damage keeps it from being stored. */
  #unstoredCursor: string | undefined;
  /** What `stopped` means: nobody is connected, or another gateway is. */
  #atRest: "stopped" | "standby" = "stopped";

  constructor(private readonly options: ConnectionOptions) {
    this.#actor = new TimedActor(connectionMachine, {
      actorId: accountKey(options),
      feed: options.feed,
      clock: options.clock,
      perform: (effect) => (effect.type === "connect" ? void this.#connect(effect.attempt) : this.#current?.abort()),
      changed: () => this.#report(),
    });
  }

  get snapshot(): AnyMachineSnapshot {
    return this.#actor.snapshot;
  }

  /** The adapter while it is connected, or on standby what sends in its place. */
  get online(): ChannelAdapter | undefined {
    return this.#actor.snapshot.matches({ up: "connected" }) ? this.#adapter : this.#standIn;
  }

  /** Opens the adapter once. A failure is not kept, since its cause may be mended before the next attempt. */
  async opened(): Promise<ChannelAdapter> {
    if (this.#adapter) return this.#adapter;
    this.#opening ??= this.options.open().finally(() => (this.#opening = undefined));
    return (this.#adapter = await this.#opening);
  }

  start(): void {
    this.#standIn = undefined;
    this.#atRest = "stopped";
    this.#actor.send({ type: "start" });
  }

  stop(): void {
    this.#cancelRetry?.();
    this.#standIn = undefined;
    this.#atRest = "stopped";
    this.#actor.send({ type: "stop" });
  }

  /** Leaves the connection to another gateway, unless the platform calls in and may call any of them. */
  standBy(standInFor: (adapter: ChannelAdapter) => ChannelAdapter): void {
    if (this.#adapter?.listensAnywhere) return this.start();
    this.#atRest = "standby";
    this.#actor.send({ type: "stop" });
    const standBy = (adapter: ChannelAdapter): void => {
      if (this.#atRest !== "standby") return;
      if (adapter.listensAnywhere) return this.start();
      this.#standIn = standInFor(adapter);
      const { channel, accountId } = this.options;
      this.options.healthChanged({ channel, accountId, state: "standby" });
    };
    this.opened().then(standBy, (error: unknown) => {
      // Its replies wait until it can be opened here.
      const { clock, log } = this.options;
      log.warn(`cannot send: ${messageOf(error)}`);
      this.#cancelRetry?.();
      this.#cancelRetry = clock.at(
        clock.now() + OPEN_AGAIN_MS,
        () => this.#atRest === "standby" && this.standBy(standInFor),
      );
    });
  }

  async #connect(attempt: number): Promise<void> {
    const { signal } = (this.#current = new AbortController());
    let error = new ChannelError("transient", "the connection closed");
    try {
      const adapter = await this.opened();
      if (!signal.aborted) await adapter.listen(this.#link(adapter, attempt, signal));
    } catch (thrown) {
      error = asChannelError(thrown);
    }
    if (signal.aborted) return;
    this.#problem = error.message;
    const { failure, retryAfterMs } = error;
    this.#actor.send({ type: "lost", attempt, failure, retryAfterMs, chance: this.options.clock.random() });
  }

  #link(adapter: ChannelAdapter, attempt: number, signal: AbortSignal): Link {
    const { channel, accountId, cursors, writer } = this.options;
    return {
      signal,
      ready: () => this.#actor.send({ type: "ready", attempt, stallMs: adapter.stallMs ?? 0 }),
      alive: () => this.#actor.send({ type: "alive", attempt }),
      warn: (subject, problem) => signal.aborted || this.#warn(subject, problem),
      clearWarning: (subject) => !signal.aborted && this.#warnings.delete(subject) && this.#publish(),
      receive: (events) => this.options.receive(events, { channel, accountId }),
      cursor: () => this.#unstoredCursor ?? unlessDamaged(() => cursors.get(channel, accountId)),
      saveCursor: (cursor) =>
        writer.request(accountScope(accountKey(this.options)), saveCursor, { channel, accountId, cursor }).then(
          () => void (this.#unstoredCursor = undefined),
          (error: unknown) => {
            ignoreDamage(error);
            this.#unstoredCursor = cursor;
          },
        ),
      serve: (path, handler, findFile) => this.options.webhooks.add(path, handler, signal, findFile),
    };
  }

  #warn(subject: string, problem: string): void {
    if (this.#warnings.get(subject) === problem) return;
    this.options.log.warn(problem);
    this.#warnings.set(subject, problem);
    for (const oldest of [...this.#warnings.keys()].slice(0, -MOST_WARNINGS)) this.#warnings.delete(oldest);
    this.#publish();
  }

  #report(): void {
    const { value } = this.#actor.snapshot;
    const state = value === "stopped" ? this.#atRest : "up" in value ? value.up : value.down;
    if (state === this.#reported) return;
    this.#reported = state;
    if (state === "stalled") this.#problem = "the platform stopped answering";
    if (state === "connected") this.#problem = undefined;
    else if (state !== "connecting") this.#warnings.clear();

    const { log } = this.options;
    if (state === "connected") log.info("connected");
    else if (state === "refused") log.error(`cannot connect: ${this.#problem}`);
    else if (this.#actor.snapshot.matches("down")) log.warn(`reconnecting: ${this.#problem}`);
    this.#publish();
  }

  #publish(): void {
    const { channel, accountId } = this.options;
    const warnings = this.#warnings.size > 0 ? { warnings: [...this.#warnings.values()] } : {};
    this.options.healthChanged({ channel, accountId, state: this.#reported, problem: this.#problem, ...warnings });
  }
}
