import type { Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import type { InboundMessage } from "../../machines/message.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { Cancel, Clock } from "../clock.ts";
import type { GatewayFiles } from "../config/gateway-files.ts";
import { workspaceDir } from "../config/paths.ts";
import type { Config } from "../config/schema.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Log } from "../log.ts";
import { isGuest } from "../rules/access/authority.ts";
import { Bans, idsOf } from "../rules/access/bans.ts";
import { checkAccess } from "../rules/access/check-access.ts";
import type { Access } from "../rules/access/members.ts";
import { idleNames } from "./mcp/idle-names.ts";
import { HookChain, type KeyedHooks } from "./hooks/chain.ts";
import { McpServers } from "./mcp/servers.ts";
import { type Inboxes, inboxesOf } from "./media/inbox.ts";
import { ModelCatalog } from "./models/catalog.ts";
import type { ConversationOwner, Runtime } from "./runtime.ts";
import type { Tool } from "./tools/tool.ts";
import type { BudgetFacts } from "./usage/budgets.ts";
import { checkPrices } from "./usage/prices.ts";
import { Workspaces } from "./workspace/workspaces.ts";

const RETIREMENT_CHECK_MS = 5000;

/** One config, with the channels, models and tools that go with it. */
export interface Setup extends BudgetFacts {
  config: Config;
  env: Environment;
  channels: ChannelRegistry;
  bans: Bans;
  owners: readonly ConversationOwner[];
  hooks: HookChain;
  runtime: Runtime;
  mcp: McpServers;
  /** Every tool but `message`, in a stable order. */
  tools(): Promise<Tool[]>;
  hasPluginTool(name: string): boolean;
  workspaces: Workspaces;
  /** The owners that pairing made. */
  storedOwners(): readonly string[];
  workspaceOf(agentId: string): string;
  inboxesOf(agentId: string): Inboxes;
  /** Whether its sender may write in its conversation, a ban aside. */
  accessOf(message: InboundMessage): Access;
  /** Whoever is paired with an account is known in its rooms too. */
  isGuest(message: InboundMessage, storedOwners?: readonly string[]): boolean;
}

export interface SetupsOptions extends Pick<Setup, "config" | "env" | "channels" | "owners"> {
  runtime?: Runtime;
  tools?: readonly Tool[];
  hooks?: readonly KeyedHooks[];
  gatewayFiles?: GatewayFiles;
  stores: Stores;
  clock: Clock;
  log: Log;
}

/** The setup in force, and the earlier ones under which messages were admitted that are still to be answered. */
export class Setups {
  current: Setup;
  /** No reload changes them. */
  readonly hooks: HookChain;
  readonly workspaces: Workspaces;
  /** Oldest first, each with the last message that it admitted for each agent. */
  #earlier: { setup: Setup; lastIds: Map<string, number> }[] = [];
  #cancelCheck: Cancel | undefined;

  constructor(private readonly options: SetupsOptions) {
    this.hooks = new HookChain(options.hooks ?? [], options);
    this.workspaces = new Workspaces(options.stores.stateDir, options.log);
    if (options.gatewayFiles) this.workspaces.guard(options.gatewayFiles);
    this.current = this.#create(options.config, options.env);
  }

  of(agentId: string, messageId: number): Setup {
    return this.#earlier.find(({ lastIds }) => messageId <= (lastIds.get(agentId) ?? 0))?.setup ?? this.current;
  }

  replace(config: Config, env: Environment): void {
    const lastIds = new Map(
      this.options.stores.agents().map(({ agentId, db }) => [agentId, unlessDamaged(() => db.lastId("messages")) ?? 0]),
    );
    const earlier = { setup: this.current, lastIds };
    this.current = this.#create(config, env, this.current.mcp);
    this.#earlier.push(earlier);
    this.current.mcp.start();
    this.#retire();
  }

  async close(): Promise<void> {
    this.#cancelCheck?.();
    await Promise.all([this.current, ...this.#earlier.map(({ setup }) => setup)].map(({ mcp }) => mcp.close()));
    await this.workspaces.close();
  }

  #create(config: Config, env: Environment, previous?: McpServers): Setup {
    const { channels, owners, stores, clock, log, tools = [] } = this.options;
    const runtime = this.options.runtime ?? new ModelCatalog(config, env, clock);
    checkPrices(config, runtime);
    const mcp = new McpServers(config.mcp?.servers, log, clock, previous);
    void idleNames({ config, channels, env, mcp }, tools).then((warnings) =>
      warnings.forEach((text) => log.warn(text)),
    );
    const workspaceOf = (agentId: string): string => workspaceDir(config, stores.stateDir, agentId);
    const inboxes = (agentId: string): Inboxes => inboxesOf(config, stores.stateDir, agentId);
    const allTools = async (): Promise<Tool[]> => [...tools, ...(await mcp.tools())];
    const isPaired = ({ channel, accountId, sender }: InboundMessage): boolean =>
      idsOf(sender).some((id) => stores.shared.pairing.isPaired(channel, accountId, id));
    return {
      config,
      env,
      channels,
      bans: new Bans(config, channels, stores.shared.blocks),
      owners,
      hooks: this.hooks,
      runtime,
      mcp,
      tools: allTools,
      ledgers: () => stores.agents(),
      hasPluginTool: (name) => tools.some((tool) => tool.name === name),
      workspaces: this.workspaces,
      storedOwners: () => stores.shared.pairing.owners(),
      workspaceOf,
      inboxesOf: inboxes,
      accessOf: (message) =>
        checkAccess(config, channels.traits(message.channel), message, { paired: isPaired(message) }),
      isGuest(message, storedOwners = stores.shared.pairing.owners()) {
        const paired = isPaired(message);
        return isGuest(config, channels.traits(message.channel), message, { paired, storedOwners });
      },
    };
  }

  #retire(): void {
    const { stores, clock } = this.options;
    const inUse = this.#earlier.filter(({ lastIds }) =>
      [...lastIds].some(([agentId, lastId]) =>
        unlessDamaged(() => stores.agent(agentId).messages.awaitsRunUpTo(lastId)),
      ),
    );
    for (const entry of this.#earlier) if (!inUse.includes(entry)) void entry.setup.mcp.close();
    this.#earlier = inUse;
    this.#cancelCheck?.();
    if (inUse.length > 0) this.#cancelCheck = clock.at(clock.now() + RETIREMENT_CHECK_MS, () => this.#retire());
  }
}
