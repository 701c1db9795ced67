import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ModelCatalog } from "./agent/models/catalog.ts";
import type { Runtime } from "./agent/runtime.ts";
import type { Clock } from "./clock.ts";
import { ConfigError } from "./config/findings.ts";
import { type ListenerSettings, listenerSettings } from "./config/listener.ts";
import { type LoadedConfig, loadConfig, type LoadOptions } from "./config/load.ts";
import { changesNeedingRestart, ConfigWatch, refuseLostFiles } from "./config/watch.ts";
import { UserError } from "./errors.ts";
import { Gateway, type GatewayOptions } from "./gateway.ts";
import { hostFor } from "./hosts.ts";
import { type Installation, loadInstallation } from "./installation.ts";
import { importPending, warnOfPending } from "./legacy/pending.ts";
import { createLog, type Log, type LogOptions, stderrDestination } from "./log.ts";
import { setUpNetwork } from "./network.ts";
import type { Plugin } from "./plugins.ts";
import { localUrl, publishAddress, withdrawAddress } from "./server/address-file.ts";
import type { Server } from "./server/server.ts";
import { WebhookOutcomes } from "./server/turn-webhooks/outcomes.ts";
import { configWarnings } from "./warnings.ts";

const isFollowed = ({ config }: LoadedConfig): boolean => config.gateway?.reload?.mode !== "off";

export interface ServeOptions extends Plugin {
  source: Omit<LoadOptions, "channels">;
  /** With `false`, nothing listens. */
  port?: number | false;
  runtime?: Runtime;
  clock?: Clock;
  logTo?: LogOptions["destination"];
  /** Called before the gateway takes up any work. */
  beforeStart?(gateway: Gateway): void;
}

/** A gateway as it is deployed: behind its port, with its plugins, following its config file. */
export class Service {
  readonly gateway: Gateway;
  url: string | undefined;
  readonly #webhookOutcomes: WebhookOutcomes;
  #server: Server | undefined;
  #watch: ConfigWatch | undefined;
  #source: ServeOptions["source"];
  #loaded: LoadedConfig;
  #warned: string[] = [];
  #releaseNetwork: (() => void) | undefined;
  #stopping: Promise<void> | undefined;

  private constructor(
    private readonly installation: Installation,
    readonly listener: ListenerSettings | undefined,
    readonly log: Log,
    /** The log masks whatever is in here when it writes. */
    private readonly secrets: Set<string>,
    { source, runtime, clock, host }: ServeOptions & Pick<GatewayOptions, "host">,
  ) {
    this.#source = source;
    this.#loaded = installation;
    this.gateway = new Gateway({ ...installation, runtime, clock, log, host });
    this.#webhookOutcomes = new WebhookOutcomes(this.gateway);
  }

  static async start(options: ServeOptions): Promise<Service> {
    const { source, port, logTo, channels, tools, owners, hooks } = options;
    const installation = await loadInstallation(source, { channels, tools, owners, hooks });
    const listener = port === false ? undefined : listenerSettings(installation, port);
    const secrets = new Set(installation.secrets);
    if (listener && listener.auth.mode !== "none") secrets.add(listener.auth.secret);
    const level = installation.config.logging?.level ?? "info";
    const log = createLog({ level, secrets, destination: logTo ?? (await stderrDestination()) });
    const host = await hostFor(installation);
    const service = new Service(installation, listener, log, secrets, { ...options, host });
    try {
      options.beforeStart?.(service.gateway);
      await service.#start();
    } catch (error) {
      await service.#end(() => service.gateway.close());
      throw error;
    }
    return service;
  }

  usesDemo(agentId: string): boolean {
    const { runtime } = this.gateway.setups.current;
    return runtime instanceof ModelCatalog && runtime.usesDemo(agentId);
  }

  /** The gateway, unless it has been told to stop. */
  running(): Gateway {
    if (this.#stopping) throw new UserError("The gateway has stopped.");
    return this.gateway;
  }

  /** Applies the file as it is now, or `raw` in its place. If it throws, nothing has changed. */
  reload(raw = this.#source.raw): void {
    const source = { ...this.#source, raw };
    this.#apply(this.#read(source));
    this.#source = source;
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#end(() => this.gateway.stop()));
  }

  async #start(): Promise<void> {
    const { gateway, listener, installation } = this;
    this.#releaseNetwork = await setUpNetwork(installation.env);
    this.#warn();
    // Before anyone can write, since a session that has been used here is never replaced by an imported one.
    if (gateway.host.takesImports) await importPending(installation, this.log);
    // The port is claimed first, so that a gateway which cannot listen never takes a message from a channel.
    if (listener) {
      const { startServer } = await import("./server/server.ts");
      const assetsDir = fileURLToPath(new URL("console", import.meta.url));
      this.#server = await startServer({ gateway, listener, assetsDir, usesDemo: (id) => this.usesDemo(id) });
      this.url = localUrl(listener.host, this.#server.port);
      publishAddress(installation.stateDir, this.url);
    }
    await gateway.start();
    this.#webhookOutcomes.review();
    if (!gateway.host.takesImports) void warnOfPending(installation, gateway.host.reader, this.log);
    this.#preload();
    if (!isFollowed(installation)) return;
    const refused = (problem: string): void => this.log.error(`${problem}\nThe last good config stays in force.`);
    this.#watch = new ConfigWatch(() => this.#saved(), refused);
    this.#watch.follow(installation.watched);
  }

  #preload(): void {
    const { runtime } = this.gateway.setups.current;
    if (runtime instanceof ModelCatalog) void runtime.preload();
  }

  #saved(): void {
    const loaded = this.#read(this.#source);
    if (isFollowed(loaded)) return this.#apply(loaded);
    this.log.warn('gateway.reload.mode is "off", so this change and later ones take a restart');
    this.#unwatch();
  }

  #read(source: ServeOptions["source"]): LoadedConfig {
    const { file } = this.#loaded;
    // A file that is gone must not be taken for a wish for the defaults.
    if (source.raw === undefined && file !== undefined && !existsSync(file))
      throw new ConfigError([`${file}: does not exist any more`]);
    const { registry, tools } = this.installation;
    const loaded = loadConfig({ ...source, channels: registry, pluginTools: tools.map(({ name }) => name) });
    refuseLostFiles(this.#loaded, loaded);
    return loaded;
  }

  #apply(loaded: LoadedConfig): void {
    const gateway = this.running();
    const { config, env } = loaded;
    for (const secret of loaded.secrets) this.secrets.add(secret);
    gateway.setups.workspaces.guard(loaded.gatewayFiles);
    // The order of agents counts, and only JSON shows it.
    if (JSON.stringify([config, env]) !== JSON.stringify([this.#loaded.config, this.#loaded.env])) {
      gateway.reload(config, env);
      this.#webhookOutcomes.review();
      this.#preload();
      this.log.info("the new config is in force");
      const waiting = changesNeedingRestart(this.installation, loaded);
      if (waiting.length > 0) this.log.warn(`these changes take a restart: ${waiting.join(", ")}`);
    }
    this.#loaded = loaded;
    this.#watch?.follow(loaded.watched);
    this.#warn();
  }

  #unwatch(): void {
    this.#watch?.close();
    this.#watch = undefined;
  }

  /** Says only what is new since the last config. */
  #warn(): void {
    const { setups, stores } = this.gateway;
    const paired = (channel: string, account: string): string[] => stores.shared.pairing.approved(channel, account);
    const warnings = configWarnings(this.#loaded, setups.current.runtime, paired);
    for (const warning of warnings) if (!this.#warned.includes(warning)) this.log.warn(warning);
    this.#warned = warnings;
  }

  /** The port stays open while the gateway drains, so that a webhook is still stored. */
  async #end(endGateway: () => Promise<void>): Promise<void> {
    this.#unwatch();
    withdrawAddress(this.installation.stateDir);
    await endGateway()
      .finally(() => this.#webhookOutcomes.stop())
      .finally(() => this.#server?.close())
      .finally(this.#releaseNetwork);
  }
}
