import { isDeepStrictEqual } from "node:util";
import type { Tool as Listing } from "@modelcontextprotocol/sdk/types.js";
import { type Clock, systemClock } from "../../clock.ts";
import { exposedNames, serverPrefixes } from "../../config/mcp-names.ts";
import type { McpServerConfig } from "../../config/schema.ts";
import type { ToolFacts } from "../../config/tool-rules.ts";
import { matchesGlob } from "../../glob.ts";
import type { Log } from "../../log.ts";
import type { OfferedTool, Tool } from "../tools/tool.ts";
import { toToolOutput } from "./results.ts";
import { McpServer } from "./server.ts";

/** A server, and the configs that have it. It runs for as long as any of them is open. */
interface Shared {
  server: McpServer;
  users: Set<McpServers>;
}

/** The MCP servers of one config. */
export class McpServers {
  private readonly shared: Shared[];
  private readonly servers: McpServer[];
  private readonly unstarted: McpServer[] = [];
  private readonly prefixes: Map<string, string>;
  private catalogue: Tool[] | undefined;
  private markStarted = (): void => {};
  private readonly started = new Promise<void>((resolve) => (this.markStarted = resolve));

  /** A server whose settings are the same in `previous` is not started again. */
  constructor(
    configs: Record<string, McpServerConfig> | undefined,
    log: Log,
    clock: Clock = systemClock,
    previous?: McpServers,
  ) {
    const create = (name: string, config: McpServerConfig): Shared => {
      const users = new Set<McpServers>();
      const forget = (): void => users.forEach((user) => (user.catalogue = undefined));
      const server = new McpServer(name, config, log.child({ mcpServer: name }), clock, forget);
      this.unstarted.push(server);
      return { server, users };
    };
    const kept = (name: string, config: McpServerConfig): Shared | undefined =>
      previous?.shared.find(({ server }) => server.name === name && isDeepStrictEqual(server.config, config));
    this.prefixes = serverPrefixes(Object.keys(configs ?? {}));
    this.shared = Object.entries(configs ?? {})
      .filter(([, config]) => config.enabled !== false)
      .map(([name, config]) => kept(name, config) ?? create(name, config));
    for (const { users } of this.shared) users.add(this);
    this.servers = this.shared.map(({ server }) => server);
  }

  /** Connects in the background. */
  start(): void {
    for (const server of this.unstarted.splice(0)) server.start();
    this.markStarted();
  }

  /** Sorted by name, and the same array until some server lists its tools again. Never rejects. */
  async tools(): Promise<Tool[]> {
    this.start();
    for (const server of this.servers) {
      server.retryIfDue();
      await server.listed;
    }
    return (this.catalogue ??= this.gather());
  }

  /** Once the servers have started, every tool that they list, offered or not. Undefined if one lists none. */
  async listedTools(): Promise<ToolFacts[] | undefined> {
    await this.started;
    await Promise.all(this.servers.map(({ listed }) => listed));
    if (this.servers.some(({ listings }) => listings.length === 0)) return undefined;
    const all = this.servers.flatMap((server) => server.listings.map((listing) => this.factsOf(server, listing)));
    return [...all, ...(this.catalogue ??= this.gather())];
  }

  async close(): Promise<void> {
    for (const { users } of this.shared) users.delete(this);
    await Promise.all(this.shared.filter(({ users }) => users.size === 0).map(({ server }) => server.close()));
  }

  private factsOf(server: McpServer, { name }: Listing): ToolFacts {
    return { name: `${this.prefixes.get(server.name)}__${name}`, origin: "mcp", listed: { server: server.name, name } };
  }

  private gather(): Tool[] {
    const offered = new Map<string, { server: McpServer; listing: Listing }>();
    for (const server of this.servers) {
      for (const listing of server.listings.filter((tool) =>
        isOffered(tool, this.factsOf(server, tool), server.config),
      )) {
        let qualified = `${this.prefixes.get(server.name)}__${listing.name}`;
        // Server "a" with tool "b__c" spells the same as server "a__b" with tool "c".
        while ((offered.get(qualified)?.server ?? server) !== server) qualified += "_";
        offered.set(qualified, { server, listing });
      }
    }
    const names = exposedNames([...offered.keys()]);
    return [...offered]
      .map(([qualified, { server, listing }]) => toTool(names.get(qualified) ?? qualified, server, listing))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

/** By the server's own name for the tool, or by the one that a tool policy would have. */
export function isExcludedBy({ name, listed }: ToolFacts, pattern: string): boolean {
  return matchesGlob(pattern, listed?.name ?? name) || (pattern.includes("__") && matchesGlob(pattern, name));
}

export function passesFilter(tool: ToolFacts, { toolFilter = {} }: McpServerConfig): boolean {
  const { include = [], exclude = [] } = toolFilter;
  const matches = (pattern: string): boolean => matchesGlob(pattern, tool.listed?.name ?? tool.name);
  return (include.length === 0 || include.some(matches)) && !exclude.some((pattern) => isExcludedBy(tool, pattern));
}

function isOffered({ execution }: Listing, facts: ToolFacts, config: McpServerConfig): boolean {
  // A tool that runs only as a background task refuses an ordinary call.
  return execution?.taskSupport !== "required" && passesFilter(facts, config);
}

/** With `auto`, a tool needs no approval if it only reads, or says that it destroys nothing and reaches nowhere. */
function needsApproval({ codex }: McpServerConfig, { annotations: hints = {} }: Listing): boolean {
  const isSafe = hints.readOnlyHint === true || (hints.destructiveHint === false && hints.openWorldHint === false);
  return codex?.defaultToolsApprovalMode === "prompt" || (codex?.defaultToolsApprovalMode === "auto" && !isSafe);
}

function toTool(name: string, server: McpServer, listing: Listing): OfferedTool {
  const { readOnlyHint, idempotentHint } = listing.annotations ?? {};
  return {
    name,
    description: listing.description ?? listing.title ?? listing.name,
    // OpenAI refuses an object schema without `properties`.
    inputSchema: { ...listing.inputSchema, properties: listing.inputSchema.properties ?? {} },
    origin: "mcp",
    listed: { server: server.name, name: listing.name },
    effect: readOnlyHint ? "readOnly" : idempotentHint ? "idempotent" : "unknown",
    ...(needsApproval(server.config, listing) && {
      askedBy: `mcp.servers.${server.name}.codex.defaultToolsApprovalMode`,
    }),
    execute: async (args, { signal }) => toToolOutput(await server.call(listing.name, args, signal)),
  };
}
