import { on } from "node:events";
import { WebSocket } from "ws";
import { z } from "zod";
import type { InboundEvent } from "../../machines/message.ts";
import { type AccountContext, ChannelError, type Link } from "../contract.ts";
import { MAX_REQUEST_BYTES, parseJson } from "../json.ts";
import type { Quotes } from "../shared/quotes.ts";
import { unreadable } from "../shared/unreadable.ts";
import type { QqClient } from "./client.ts";
import { toGuildEvent } from "./guild-events.ts";
import { toInbound } from "./inbound.ts";
import { type Invitations, storedInvitations } from "./invitations.ts";

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalidSession: 9, hello: 10 };
/** Direct and group messages, and mentions in guild channels. */
const INTENTS = (1 << 25) | (1 << 30);
/** QQ refuses the whole connection of a bot that asks for this and has not been granted it. */
const REACTIONS = 1 << 10;
const TOKEN_REFUSED = 4004;
const TOO_FAST = 4008;
const TIMED_OUT = 4009;

const NO_INTENTS = "the bot may not receive direct and group messages: enable them on the QQ Open Platform";
const NO_REACTIONS =
  "QQ does not let the bot hear of reactions: have GUILD_MESSAGE_REACTIONS granted on the QQ Open Platform, or unset reactionNotifications";
/** The close codes after which another try is of no use. */
const FINAL = new Map([
  [4013, NO_INTENTS],
  [4014, NO_INTENTS],
  [4914, "the bot is not published, so it may connect only to the sandbox"],
  [4915, "the bot is banned"],
]);

const frameSchema = z.object({
  id: z.string().nullish(),
  op: z.int(),
  d: z.unknown().optional(),
  s: z.int().nullish(),
  t: z.string().nullish(),
});
const hello = z.object({ heartbeat_interval: z.number().positive() });
const ready = z.object({ session_id: z.string(), user: z.object({ id: z.string() }) });
const reactions = z.enum(["asked", "refused"]).optional();
const session = z.object({ id: z.string(), botId: z.string(), seq: z.int(), reactions });
const cursor = z.object({ appId: z.string(), session: session.optional(), invitations: storedInvitations });

type Frame = z.output<typeof frameSchema>;

export interface Bot {
  account: AccountContext;
  appId: string;
  client: QqClient;
  invitations: Invitations;
  quotes: Quotes;
  /** As QQ last asked for. */
  heartbeatMs: number;
  /** Unset if the config does not ask for people's reactions. */
  reactions: z.output<typeof reactions>;
}

/** One WebSocket connection. It resumes after the last event that was stored, so QQ sends the others again. */
export class QqSocket {
  #session: z.output<typeof session> | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly bot: Bot,
    private readonly link: Link,
  ) {
    const saved = cursor.safeParse(JSON.parse(link.cursor() ?? "null")).data;
    if (saved?.appId !== bot.appId) return;
    // A session keeps the events that it began with.
    if (Boolean(saved.session?.reactions) === Boolean(bot.reactions)) this.#session = saved.session;
    bot.invitations.restore(saved.invitations);
  }

  async run(): Promise<void> {
    const { signal } = this.link;
    const address = await this.bot.client.call("the WebSocket's address", "/gateway", "GET", signal);
    signal.throwIfAborted();
    const { url } = z.object({ url: z.string() }).parse(address);
    const socket = new WebSocket(url, { maxPayload: MAX_REQUEST_BYTES, agent: this.bot.client.route.agent });
    // An error ends the loop below. One that comes after it must not end the process.
    socket.on("error", () => {});
    const closed = new Promise<number>((resolve) => socket.once("close", resolve));
    try {
      const options = { signal, close: ["close"] };
      for await (const [data] of on(socket, "message", options)) {
        await this.#handle(frameSchema.parse(parseJson(String(data))), socket);
      }
      throw await this.#explain(await closed);
    } finally {
      clearInterval(this.#heartbeat);
      // Without a closing handshake, so that the session stays open to be resumed.
      socket.terminate();
    }
  }

  async #handle(frame: Frame, socket: WebSocket): Promise<void> {
    const send = (op: number, d: unknown): void => socket.send(JSON.stringify({ op, d }));
    const beat = (): void => send(OP.heartbeat, this.#session?.seq ?? null);
    switch (frame.op) {
      case OP.hello: {
        this.bot.heartbeatMs = hello.parse(frame.d).heartbeat_interval;
        clearInterval(this.#heartbeat);
        this.#heartbeat = setInterval(beat, this.bot.heartbeatMs);
        const token = await this.bot.client.authorization(this.link.signal);
        const intents = INTENTS | (this.bot.reactions === "asked" ? REACTIONS : 0);
        if (this.#session) send(OP.resume, { token, session_id: this.#session.id, seq: this.#session.seq });
        else send(OP.identify, { token, intents, shard: [0, 1] });
        return;
      }
      case OP.heartbeat:
        return beat();
      case OP.reconnect:
        throw new ChannelError("transient", "QQ asked for a new connection");
      case OP.invalidSession:
        this.bot.client.forgetToken();
        // QQ also answers so to events that it has not granted.
        if (!this.#session) this.#forgoReactions();
        await this.#endSession();
        throw new ChannelError("transient", "QQ refused the session");
      case OP.dispatch:
        await this.#dispatch(frame);
    }
    this.link.alive();
  }

  async #dispatch({ id: eventId, t: type, d: data, s: seq }: Frame): Promise<void> {
    if (type === "READY") {
      const { session_id: id, user } = ready.parse(data);
      this.#session = { id, botId: user.id, seq: 0, reactions: this.bot.reactions };
    } else await this.#store(type ?? "", data, eventId ?? `${this.#session?.id}:${seq}`);
    if (this.#session && seq) this.#session.seq = seq;
    await this.#save();
    if (type !== "READY" && type !== "RESUMED") return;
    this.link.ready();
    if (this.#session?.reactions === "refused") this.link.warn?.("reactions", NO_REACTIONS);
  }

  async #store(type: string, data: unknown, eventId: string): Promise<void> {
    const { account, invitations, quotes } = this.bot;
    const surroundings = { accountId: account.accountId, botId: this.#session?.botId, quotes };
    let event: InboundEvent | undefined;
    try {
      const message = toInbound(type, data, surroundings);
      if (message) invitations.open(message);
      event = message ?? toGuildEvent(type, data, eventId, surroundings);
    } catch (error) {
      event = unreadable("qqbot", account, error);
    }
    if (event) await this.link.receive([event]);
  }

  /** Returns whether the next connection will ask for less than this one did. */
  #forgoReactions(): boolean {
    if (this.bot.reactions !== "asked") return false;
    this.bot.reactions = "refused";
    return true;
  }

  async #explain(code: number): Promise<ChannelError> {
    const final = FINAL.get(code);
    if (code === TOKEN_REFUSED) this.bot.client.forgetToken();
    else if (code >= 4000 && code !== TOO_FAST && code !== TIMED_OUT) await this.#endSession();
    const closed = `QQ closed the connection (${code})`;
    if (final === NO_INTENTS && this.#forgoReactions()) return new ChannelError("transient", closed);
    if (final) return new ChannelError("auth", `${closed}: ${final}`);
    return new ChannelError("transient", closed, code === TOO_FAST ? 60_000 : undefined);
  }

  async #endSession(): Promise<void> {
    if (!this.#session) return;
    this.bot.account.log.warn("QQ ended the session, so it will not deliver what it has not delivered yet");
    this.#session = undefined;
    await this.#save();
  }

  #save(): Promise<void> {
    const { appId, invitations } = this.bot;
    return this.link.saveCursor(JSON.stringify({ appId, session: this.#session, invitations: invitations.stored() }));
  }
}
