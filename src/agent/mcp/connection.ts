import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool as Listing,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../../package.json" with { type: "json" };
import type { McpServerConfig } from "../../config/schema.ts";
import type { Log } from "../../log.ts";
import { transportsFor } from "./transports.ts";

export interface ConnectionEvents {
  toolsChanged(): void;
  lost(): void;
  /** A call timed out, or was stopped before its answer. */
  unanswered(): void;
}

/** One session with a server, and the only place that talks to the SDK's client. */
export class Connection {
  private client: Client | undefined;
  private closing: Promise<void> | undefined;
  private onSignOfLife: (() => void) | undefined;

  constructor(
    private readonly config: McpServerConfig,
    private readonly log: Log,
    private readonly events: ConnectionEvents,
  ) {}

  async open(timeout: number): Promise<void> {
    const [first, older] = transportsFor(this.config, this.log);
    try {
      if (first) await this.connect(first, timeout);
    } catch (error) {
      // This is how the protocol says to recognise a server that speaks only SSE.
      if (!older || !hasStatus(error, 400, 404, 405) || this.closing) throw error;
      await this.connect(older, timeout);
    }
  }

  // The SDK's own `listTools` compiles every output schema, and one bad schema would cost a server all its tools.
  async listTools(timeout: number): Promise<Listing[]> {
    const client = this.connected();
    if (!client.getServerCapabilities()?.tools) return [];
    const tools: Listing[] = [];
    const seen = new Set<string | undefined>();
    let cursor: string | undefined;
    do {
      seen.add(cursor);
      const request = { method: "tools/list", params: { cursor } };
      const page = await client.request(request, ListToolsResultSchema, { timeout });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor && !seen.has(cursor));
    return tools;
  }

  /** Resolves to `undefined` if the server has forgotten this session, in which case it ran nothing. */
  async callTool(
    params: { name: string; arguments: Record<string, unknown> },
    signal: AbortSignal,
    timeout: number,
  ): Promise<CallToolResult | undefined> {
    signal.throwIfAborted();
    // The SDK never takes its listener off a signal, and would cancel calls that finished long ago.
    const call = new AbortController();
    const abort = (): void => call.abort();
    signal.addEventListener("abort", abort);
    const client = this.connected();
    try {
      const onprogress = (): void => this.onSignOfLife?.();
      const options = { signal: call.signal, timeout, resetTimeoutOnProgress: true, onprogress };
      const result = await client.request({ method: "tools/call", params }, CallToolResultSchema, options);
      this.onSignOfLife?.();
      return result;
    } catch (error) {
      if (isUnanswered(error)) this.events.unanswered();
      // The protocol says 404, and many servers say 400.
      if (client.transport?.sessionId !== undefined && hasStatus(error, 400, 404)) return undefined;
      throw error;
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /**
   * Resolves when the server responds to anything, and never if it is stuck. What it says unasked does not count, since
   * it may write and yet not read.
   */
  signOfLife(timeout: number): Promise<void> {
    const client = this.connected();
    return new Promise((resolve) => {
      this.onSignOfLife = resolve;
      // Some servers ignore a ping, but this one has listed its tools before.
      const probes = [
        client.ping({ timeout }),
        client.request({ method: "tools/list" }, ListToolsResultSchema, { timeout }),
      ];
      for (const probe of probes) {
        probe.then(
          () => resolve(),
          // An error is a response too, or a broken connection, which the next call reports.
          (error: unknown) => isUnanswered(error) || resolve(),
        );
      }
    });
  }

  /** A stdio server has its input closed, and is then signalled until it ends. */
  close(): Promise<void> {
    return (this.closing ??= this.client?.close() ?? Promise.resolve());
  }

  private async connect(transport: Transport, timeout: number): Promise<void> {
    const client = (this.client = new Client({ name: manifest.name, version: manifest.version }));
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.events.toolsChanged());
    await client.connect(transport, { timeout });
    client.onclose = () => this.events.lost();
    client.onerror = (error) => {
      this.log.debug({ error: error.message }, "MCP transport error");
      // An SSE session ends with its stream. Left alone, the SDK would open another and never initialise it.
      if (error instanceof SseError) this.events.lost();
    };
  }

  private connected(): Client {
    if (!this.client) throw new Error("Not connected");
    return this.client;
  }
}

/** The SDK gives an aborted request this code as well. */
function isUnanswered(error: unknown): boolean {
  return error instanceof McpError && error.code === ErrorCode.RequestTimeout.valueOf();
}

function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof StreamableHTTPError && statuses.includes(error.code ?? 0);
}
