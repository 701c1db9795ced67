import {
  DefaultWebSocketManagerOptions,
  type WebSocketShardDestroyOptions,
  WebSocketShard,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes,
  type GatewayDispatchPayload,
  GatewayIntentBits,
} from "discord-api-types/v10";
import type { WebSocket } from "ws";
import { z } from "zod";
import { ChannelError } from "../contract.ts";
import { jsonIn } from "../json.ts";
import { withCauses } from "../shared/causes.ts";
import { TOKEN_ADVICE } from "./client.ts";

const stored = z.object({
  botId: z.string(),
  sessionId: z.string(),
  resumeURL: z.string(),
  sequence: z.int(),
  intents: z.int().optional(),
});

/** A gateway session, and the last of its events that is on disk. */
export type Position = z.output<typeof stored>;

/** The saved position, unless it is unreadable or another bot's. */
export function readPosition(cursor: string | undefined, botId: string): Position | undefined {
  const position = stored.safeParse(jsonIn(cursor ?? "")).data;
  return position?.botId === botId ? position : undefined;
}

export const INTENTS =
  GatewayIntentBits.Guilds |
  GatewayIntentBits.GuildMessages |
  GatewayIntentBits.GuildMessageReactions |
  GatewayIntentBits.DirectMessages |
  GatewayIntentBits.DirectMessageReactions |
  GatewayIntentBits.MessageContent;

const FATAL = new Map<number | undefined, string>([
  [GatewayCloseCodes.AuthenticationFailed, `Discord refused the bot token. ${TOKEN_ADVICE}`],
  [
    GatewayCloseCodes.DisallowedIntents,
    "The bot may not read messages. In the Developer Portal, open Bot and switch on Message Content Intent",
  ],
  [
    GatewayCloseCodes.ShardingRequired,
    "The bot is in too many servers for one connection, and sharding is not supported",
  ],
]);

export interface Ending {
  error: ChannelError;
  /** `lost`: Discord will not resume the session. `unreached`: it never greeted this connection. */
  session: "kept" | "lost" | "unreached";
}

/**
 * One connection to Discord's gateway. Left alone, the library reconnects without backoff and gives up the session
 * after a network error. Each of its reconnects goes through `destroy`, so here that ends the connection instead.
 */
export class GatewaySocket extends WebSocketShard {
  ending: Ending | undefined;
  #events: GatewayDispatchPayload[] = [];
  #wake = (): void => {};
  #wasGreeted = false;
  #networkError: string | undefined;

  /** `position` is read for the resume and for every heartbeat, so neither acknowledges an event that is not stored. */
  constructor(token: string, gatewayInformation: APIGatewayBotInfo, position: () => Position | undefined) {
    const options = { ...DefaultWebSocketManagerOptions, token, intents: INTENTS, gatewayInformation, shardCount: 1 };
    super(
      {
        options,
        retrieveSessionInfo() {
          const stored = position();
          return stored ? { ...stored, shardId: 0, shardCount: 1 } : null;
        },
        updateSessionInfo() {},
        waitForIdentify: () => Promise.resolve(),
      },
      0,
    );
    this.on(WebSocketShardEvents.Hello, () => (this.#wasGreeted = true));
    this.on(WebSocketShardEvents.SocketError, (error) => (this.#networkError = withCauses(error)));
    // The close code that follows says more.
    this.on(WebSocketShardEvents.Error, () => {});
    this.on(WebSocketShardEvents.Dispatch, (event) => {
      this.#events.push(event);
      this.#wake();
    });
  }

  /** All that has arrived since the last call. It is empty only once the connection has ended. */
  async nextEvents(): Promise<GatewayDispatchPayload[]> {
    while (this.#events.length === 0 && !this.ending) await new Promise<void>((wake) => (this.#wake = wake));
    return this.#events.splice(0);
  }

  fail(error: Error): void {
    this.#networkError = withCauses(error);
    void this.destroy();
  }

  /** Cuts the connection without a close frame, which keeps the session open to a resume. */
  override async destroy(options: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (this.ending) return;
    this.ending = this.#explain(options);
    this.#wake();
    (this["connection"] as WebSocket | null)?.on("error", () => {}).terminate();
    await super.destroy();
  }

  #explain({ code, reason, recover }: WebSocketShardDestroyOptions): Ending {
    const fatal = FATAL.get(code);
    if (fatal) return { error: new ChannelError("auth", fatal), session: "lost" };
    const cause = this.#networkError ?? reason ?? `close code ${code}`;
    const error = new ChannelError("transient", `The connection to Discord ended (${cause})`);
    if (!this.#wasGreeted) return { error, session: "unreached" };
    const isLost = recover === WebSocketShardDestroyRecovery.Reconnect && this.#networkError === undefined;
    return { error, session: isLost ? "lost" : "kept" };
  }
}
