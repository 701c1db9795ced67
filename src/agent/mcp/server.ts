import type { CallToolResult, Tool as Listing } from "@modelcontextprotocol/sdk/types.js";
import { unlessAborted } from "../../../channels/shared/lifetime.ts";
import { type Cancel, type Clock, withTimeout } from "../../clock.ts";
import type { McpServerConfig } from "../../config/schema.ts";
import { messageOf } from "../../errors.ts";
import type { Log } from "../../log.ts";
import type { Connection } from "./connection.ts";

const CONNECTION_TIMEOUT_MS = 30_000;
const REQUEST_TIMEOUT_MS = 60_000;
const RETRY_MS = 30_000;
/** However short `requestTimeoutMs` is, a busy machine must not pass for a stuck server. */
const LEAST_SILENCE_MS = 5000;

/** One configured server, across however many connections it takes. */
export class McpServer {
  /** Kept while the server is down, so that the prompt stays the same and a call can bring it back. */
  listings: readonly Listing[] = [];
  /** Resolves when `listings` is worth reading: after the first attempt to connect, and after an announced change. */
  listed: Promise<unknown> = Promise.resolve();

  private connection: Connection | undefined;
  private ready: Promise<Connection> | undefined;
  private isRetryDue = false;
  private cancelRetry: Cancel | undefined;
  /** Set while it is in doubt whether the server still reads. */
  private checking: Promise<void> | undefined;
  private readonly closings = new Set<Promise<void>>();
  private readonly lifetime = new AbortController();
  private readonly connectionTimeoutMs: number;
  private readonly requestTimeoutMs: number;

  constructor(
    readonly name: string,
    readonly config: McpServerConfig,
    private readonly log: Log,
    private readonly clock: Clock,
    private readonly onListings: () => void,
  ) {
    this.connectionTimeoutMs = config.connectionTimeoutMs ?? CONNECTION_TIMEOUT_MS;
    this.requestTimeoutMs = config.requestTimeoutMs ?? REQUEST_TIMEOUT_MS;
  }

  start(): void {
    this.listed = this.connect().catch(() => {});
  }

  /** A server that never listed its tools gets no call to wake it, so it is tried again in the background. */
  retryIfDue(): void {
    if (this.isRetryDue) this.connect().catch(() => {});
  }

  async call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const attempt = async (): Promise<CallToolResult | undefined> => {
      // Sent to a stuck server it would be lost, and nobody could tell whether it had run.
      if (this.checking) await unlessAborted(signal, this.checking);
      const connection = await unlessAborted(signal, this.connect());
      const result = await connection.callTool({ name, arguments: args }, signal, this.requestTimeoutMs);
      if (!result) this.drop(connection);
      return result;
    };
    try {
      signal.throwIfAborted();
      const result = (await attempt()) ?? (await attempt());
      if (!result) throw new Error("it refused the request, also in a new session");
      return result;
    } catch (error) {
      signal.throwIfAborted();
      throw new Error(`The MCP server "${this.name}" failed: ${messageOf(error)}`, { cause: error });
    }
  }

  async close(): Promise<void> {
    this.lifetime.abort(new Error("it has been stopped"));
    this.cancelRetry?.();
    this.drop(this.connection);
    await Promise.all(this.closings);
  }

  private connect(): Promise<Connection> {
    if (this.ready) return this.ready;
    this.cancelRetry?.();
    this.isRetryDue = false;
    const ready: Promise<Connection> = this.open().catch((error: unknown) => {
      // Unless a call has already begun a newer attempt.
      if (this.ready === ready || !this.ready) this.giveUpForNow(error);
      throw error;
    });
    return (this.ready = ready);
  }

  private giveUpForNow(error: unknown): void {
    this.drop(this.connection);
    this.ready = undefined;
    if (this.lifetime.signal.aborted) return;
    // A timer runs for its length, where a time to compare with would move when the clock is set.
    this.cancelRetry?.();
    this.cancelRetry = this.clock.at(this.clock.now() + RETRY_MS, () => (this.isRetryDue = true));
    this.log.warn(`mcp.servers.${this.name} could not be reached, and is skipped for now: ${messageOf(error)}`);
  }

  /**
   * A slow server responds to something, and keeps its calls. The wait is as long as a call may take, so even one that
   * does a single thing at a time is restarted only when every call that it had has timed out.
   */
  private async restartIfStuck(connection: Connection): Promise<void> {
    const ms = Math.max(this.requestTimeoutMs, LEAST_SILENCE_MS);
    const silence = (): Error => new Error(`it left a call unanswered, and then responded to nothing for ${ms} ms`);
    try {
      await withTimeout(this.clock, ms, silence, () => unlessAborted(this.lifetime.signal, connection.signOfLife(ms)));
    } catch (error) {
      if (this.connection !== connection) return;
      this.log.warn(`mcp.servers.${this.name} is stuck, so the gateway starts over with it: ${messageOf(error)}`);
      this.drop(connection);
      this.connect().catch(() => {});
    }
  }

  private async open(): Promise<Connection> {
    const { Connection } = await import("./connection.ts");
    // The last process may hold a lock or a port that the next one needs.
    await Promise.all(this.closings);
    this.lifetime.signal.throwIfAborted();
    const connection: Connection = new Connection(this.config, this.log, {
      toolsChanged: () => void (this.listed = this.listed.then(() => this.refresh(connection))),
      lost: () => {
        if (this.connection === connection) this.log.warn(`mcp.servers.${this.name} disconnected`);
        this.drop(connection);
      },
      unanswered: () => {
        if (this.connection !== connection) return;
        this.checking ??= this.restartIfStuck(connection).finally(() => (this.checking = undefined));
      },
    });
    this.connection = connection;
    const timeout = this.connectionTimeoutMs;
    this.setListings(await this.inTime(async () => connection.open(timeout).then(() => connection.listTools(timeout))));
    this.log.info({ tools: this.listings.length }, `mcp.servers.${this.name} connected`);
    return connection;
  }

  private async refresh(connection: Connection): Promise<void> {
    try {
      if ((await this.ready) !== connection) return;
      this.setListings(await this.inTime(() => connection.listTools(this.connectionTimeoutMs)));
    } catch (error) {
      if (this.connection !== connection) return;
      this.log.warn(`mcp.servers.${this.name} could not list its changed tools: ${messageOf(error)}`);
    }
  }

  private setListings(listings: Listing[]): void {
    this.listings = listings;
    this.onListings();
  }

  /** Bounds a whole exchange, where the SDK's timeouts bound only single requests. */
  private async inTime<T>(work: () => Promise<T>): Promise<T> {
    const ms = this.connectionTimeoutMs;
    const expired = (): Error => new Error(`no answer within ${ms} ms (connectionTimeoutMs)`);
    return withTimeout(this.clock, ms, expired, () => unlessAborted(this.lifetime.signal, work()));
  }

  private drop(connection: Connection | undefined): void {
    if (!connection || connection !== this.connection) return;
    this.connection = undefined;
    this.ready = undefined;
    const closing: Promise<void> = connection
      .close()
      .catch((error: unknown) => this.log.debug({ error: messageOf(error) }, "MCP connection did not close cleanly"))
      .finally(() => this.closings.delete(closing));
    this.closings.add(closing);
  }
}
