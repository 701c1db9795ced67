import type { ChannelDefinition, Environment } from "../channels/contract.ts";
import { ChannelRegistry } from "../channels/registry.ts";
import { webchat } from "../channels/webchat/definition.ts";
import { type StateLock, tryLockState } from "../storage/lock.ts";
import { Feed } from "./actors/feed.ts";
import { RunDisplay } from "./agent/display/run-display.ts";
import { Typing } from "./agent/display/typing.ts";
import type { KeyedHooks } from "./agent/hooks/chain.ts";
import { Outages } from "./agent/outages.ts";
import { Posts } from "./agent/posts.ts";
import { Reactions } from "./agent/reactions.ts";
import { Runs } from "./agent/runs.ts";
import type { ConversationOwner, Runtime } from "./agent/runtime.ts";
import { Setups } from "./agent/setups.ts";
import type { Tool } from "./agent/tools/tool.ts";
import { Meter } from "./agent/usage/meter.ts";
import { atMost, type Clock, systemClock } from "./clock.ts";
import { Account, enabledAccounts } from "./config/accounts.ts";
import { agentIds } from "./config/agents.ts";
import { DEFAULT_ACCOUNT } from "./config/ids.ts";
import type { GatewayFiles } from "./config/gateway-files.ts";
import type { Config } from "./config/schema.ts";
import { Connections } from "./connections/connections.ts";
import { Webhooks } from "./connections/webhooks.ts";
import { agentOfScope, jobsOfAgent, jobsScope } from "./decisions/scope-keys.ts";
import { Stores } from "./decisions/stores.ts";
import { UserError } from "./errors.ts";
import { type EffectPorts, performEffects } from "./host/effects.ts";
import { type Host, type HostFactory, SEND_GRACE_MS } from "./host/host.ts";
import { LocalHost } from "./host/local-host.ts";
import { BanSweep } from "./inbound/banned-work.ts";
import { commandMenu } from "./inbound/commands/catalogue.ts";
import { payerDigest } from "./inbound/deleted.ts";
import { Intake } from "./inbound/intake.ts";
import { Screening } from "./inbound/screening.ts";
import { SequentialBroadcasts } from "./inbound/sequential-broadcasts.ts";
import { Transcription } from "./inbound/transcription.ts";
import { TurnChecks } from "./inbound/turn-checks.ts";
import { type Log, silentLog } from "./log.ts";
import { Deleter } from "./operator/deletion/deleter.ts";
import { createLiveView, type LiveView } from "./operator/live-view.ts";
import type { OperationPorts } from "./operator/operations.ts";
import { Pruner } from "./operator/retention.ts";
import { Acknowledgements } from "./outbound/acknowledgements.ts";
import type { PostEnded } from "./outbound/delivery.ts";
import { Transmitter } from "./outbound/transmit.ts";
import { WEBCHAT } from "./routing/subject.ts";
import { addReminder } from "./schedules/reminders.ts";
import { Scheduler } from "./schedules/scheduler.ts";

export interface GatewayOptions {
  config: Config;
  stateDir: string;
  env: Environment;
  channels: readonly ChannelDefinition[];
  /** Replaces the models of the config. */
  runtime?: Runtime;
  /** Offered beside the MCP servers' tools. */
  tools?: readonly Tool[];
  owners?: readonly ConversationOwner[];
  hooks?: readonly KeyedHooks[];
  /** What no model may have, besides the state directory's own files. */
  gatewayFiles?: GatewayFiles;
  /** By default, this process and SQLite. */
  host?: HostFactory;
  /** The directory is a copy that a command has kept inside another, and is opened only to delete from it. */
  isKeptCopy?: boolean;
  clock?: Clock;
  log?: Log;
}

export class StateInUseError extends UserError {
  override readonly name = "StateInUseError";

  constructor(stateDir: string) {
    super(`Another gateway is using ${stateDir}. Stop it first, or choose another directory with --state-dir.`);
  }
}

/**
 * Wires the stages together. Constructing one claims the state directory and opens its stores; nothing connects or
 * runs until `start`, so a command can also use it to change the stores of a gateway that is not running.
 */
export class Gateway {
  readonly stores: Stores;
  readonly setups: Setups;
  readonly connections: Connections;
  readonly transmitter: Transmitter;
  readonly host: Host;
  readonly intake: Intake;
  readonly outages: Outages;
  readonly meter: Meter;
  readonly scheduler: Scheduler;
  readonly live: LiveView;
  readonly clock: Clock;
  readonly log: Log;
  readonly feed = new Feed();
  readonly webhooks = new Webhooks();
  /** What an operator's changes are made with. */
  readonly operator: OperationPorts;
  readonly #lock: StateLock;
  readonly #stages: EffectPorts;
  readonly #pruner: Pruner;
  readonly #banSweep: BanSweep;

  constructor(options: GatewayOptions) {
    const { stateDir, owners = [], clock = systemClock, log = silentLog } = options;
    const lock = tryLockState(stateDir);
    if (!lock) throw new StateInUseError(stateDir);
    this.#lock = lock;
    this.clock = clock;
    this.log = log;
    try {
      const { feed } = this;
      this.live = createLiveView(options.config);
      feed.on("fate", ({ verdict, isFollowed }) => isFollowed || this.live.trigger.fateReached(verdict));
      const toOperator = webchat(({ to, content, media, buttons }) =>
        feed.emit("reply", { sessionKey: to, text: content.text, media, buttons }),
      );
      const channels = new ChannelRegistry([...options.channels, toOperator]);
      const stores = (this.stores = new Stores(stateDir));
      const setups = (this.setups = new Setups({ ...options, channels, owners, stores, clock, log }));
      const config = (): Config => setups.current.config;
      const connections = (this.connections = this.#createConnections(channels));
      const transmitter = (this.transmitter = new Transmitter({ connections, channels, config, clock, log }));
      const sending = { config, channels, stores, transmitter, feed, clock, log };

      const { host: createHost = (ports) => new LocalHost(ports) } = options;
      const forgottenAt = (sender: string): number | undefined =>
        stores.shared.deletions.deletedAt(payerDigest(sender), clock.now());
      const { writer, reader, deliveries } = (this.host = createHost({
        ...sending,
        connections,
        decisions: { config, setups, storedOwners: () => stores.shared.pairing.owners(), forgottenAt, log },
        preparePost: (post): Promise<PostEnded> => posts.prepare(post),
        perform: (key, decision) => performEffects(key, decision, this.#stages),
        tookUp: (where) => {
          void this.#banSweep.run(where);
          this.#stages.broadcasts.recover(where);
          this.scheduler.review();
        },
      }));

      const posts: Posts = new Posts({ stores, setups, reader, writer, transmitter, clock, log });
      const screening = new Screening({ setups, pairing: stores.shared.pairing, writer, clock });
      const broadcasts = new SequentialBroadcasts({ stores, reader, writer });
      const typing = new Typing({ stores, setups, transmitter, clock });
      const outages = (this.outages = new Outages({ writer, clock, log }));
      const display = { transmitter, drafts: deliveries.drafts, typing, feed, clock, log };
      const acknowledgements = new Acknowledgements({ transmitter, log });
      const reactions = new Reactions({ stores, setups, acknowledgements, transmitter });
      const transcription = new Transcription({ stores, setups, writer, connections, clock, log });
      const holds = (scope: string): boolean => this.host.holds(scope);
      const shardOf = (sessionKey: string): number => this.host.shardOf(sessionKey);
      const holdsJobsOf = (key: string): boolean => holds(jobsScope(jobsOfAgent(agentOfScope(key)), shardOf(key)));
      const meter = (this.meter = new Meter({ forgottenAt, setups, writer, reader, holds, shardOf, clock, log }));
      const runs = new Runs({
        stores,
        setups,
        steps: {
          stores,
          reader,
          writer,
          transmitter,
          deliveries,
          connections,
          outages,
          reactions,
          meter,
          addReminder: (key, request) => writer.request(key, addReminder, request),
          clock,
          log,
        },
        openDisplay: (turn, lead) => new RunDisplay(display, turn, lead),
      });
      const scheduler = (this.scheduler = this.#createScheduler(holdsJobsOf));
      this.#stages = {
        runs,
        outages,
        typing,
        deliveries,
        broadcasts,
        screening,
        transcription,
        checks: new TurnChecks({ stores, setups, writer }),
        acknowledgements,
        reactions,
        scheduler,
        feed,
        log,
      };
      this.intake = new Intake({ setups, stores, reader, writer, screening, transmitter, clock, log });
      const sweep = (this.#banSweep = new BanSweep({ setups, stores, reader, writer, holds, holdsJobsOf, log }));
      const banning = { bans: () => setups.current.bans, stopBanned: () => sweep.afterBlock() };
      const outcome = this.host.outcomeOf.bind(this.host);
      this.operator = {
        deleter: this.#createDeleter(options, transcription),
        config,
        channels,
        stores,
        reader,
        writer,
        deliveries: { outcome },
        intake: this.intake,
        hooks: setups.hooks,
        setups,
        transmitter,
        jobs: scheduler.runner,
        clock,
        ...banning,
      };
      this.#pruner = new Pruner({ config, stores, reader, writer, clock, log });
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** The config in force. A turn has the one that it was admitted under. */
  get config(): Config {
    return this.setups.current.config;
  }

  /** Picks up what the last process left unfinished, and then connects the channels. */
  async start(): Promise<void> {
    const failures = this.stores.openAll(agentIds(this.config)).map(({ db }) => db.cannotOpen);
    // Nobody could be answered, so messages are better left with their platforms.
    if (failures[0] && failures.every(Boolean)) throw failures[0];
    this.setups.current.mcp.start();
    await this.operator.deleter.resume();
    await Promise.all([this.meter.follow(), this.host.start()]);
    this.operator.deleter.start();
    this.#banSweep.start();
    this.#pruner.start();
    this.#connect();
    this.scheduler.start();
  }

  /** Puts another config in force. Messages that were admitted before keep the one that they had. */
  reload(config: Config, env: Environment): void {
    const { stores, setups } = this;
    stores.openAll(agentIds(config));
    setups.replace(config, env);
    void this.#banSweep.run();
    void this.meter.follow();
    this.live.trigger.configChanged({ config });
    this.#connect();
    this.scheduler.reload();
  }

  /** Lets runs and sends that are nearly done finish. Messages that arrive meanwhile are stored for the next start. */
  async stop(): Promise<void> {
    this.scheduler.stop();
    await this.host.drain();
    // The runs that are left start their step again later, so their drafts would only stand in the chat until then.
    this.#stages.runs.close();
    await atMost(this.clock, SEND_GRACE_MS, () => this.host.deliveries.drafts.drain());
    await this.close();
  }

  /** Stops at once. This is as safe as `stop`, but a send in flight will be repeated. */
  async close(): Promise<void> {
    this.host.deliveries.drafts.close();
    this.connections.stop();
    this.#pruner.stop();
    this.scheduler.stop();
    const deleterStopped = this.operator.deleter.stop();
    this.#banSweep.stop();
    this.meter.close();
    this.host.close();
    this.#stages.runs.close();
    this.outages.close();
    this.#stages.typing.close();
    this.#stages.transcription.close();
    this.#stages.checks.close();
    this.#lock.release();
    await deleterStopped;
    await this.setups.close();
  }

  #connect(): void {
    const { config, env, channels } = this.setups.current;
    this.host.connect([new Account(config, WEBCHAT, DEFAULT_ACCOUNT), ...enabledAccounts(config, channels, env)], env);
  }

  #createScheduler(holdsJobsOf: (sessionKey: string) => boolean): Scheduler {
    const { stores, setups, transmitter, host, clock, log } = this;
    return new Scheduler({
      stores,
      setups,
      transmitter,
      clock,
      log,
      reader: host.reader,
      writer: host.writer,
      holdsJobsOf,
      heldSince: (key) => host.heldSince(key),
      slots: () => host.router.context.slots,
    });
  }

  #createDeleter(options: GatewayOptions, transcription: Transcription): Deleter {
    const { stores, setups, host, clock, log } = this;
    return new Deleter({
      stores,
      setups,
      clock,
      log,
      reader: host.reader,
      writer: host.writer,
      holds: (scope) => host.holds(scope),
      isKeptCopy: options.isKeptCopy,
      forgetCaches() {
        transcription.forgetRecent();
      },
      openCopy(stateDir) {
        const { config, env } = setups.current;
        const copy = new Gateway({ ...options, config, env, stateDir, host: undefined, isKeptCopy: true });
        return { deleter: copy.operator.deleter, close: () => copy.close() };
      },
    });
  }

  #createConnections(channels: ChannelRegistry): Connections {
    const { stores, webhooks, feed, live, clock, log } = this;
    return new Connections({
      channels,
      webhooks,
      feed,
      clock,
      log,
      stateDir: stores.stateDir,
      cursors: stores.shared.cursors,
      commandsOf: (account) => commandMenu(this.config, account),
      writer: { request: (key, decide, input) => this.host.writer.request(key, decide, input) },
      receive: (events, account) => this.intake.receive(events, account),
      removed: (account) => live.trigger.channelRemoved(account),
      healthChanged: (health) => {
        live.trigger.channelChanged({ health });
        this.host.deliveries.connectionChanged(health.channel, health.accountId);
      },
    });
  }
}
