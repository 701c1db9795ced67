import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Conversation,
  type Link,
  type PlatformRequest,
  type SendRequest,
} from "../contract.ts";
import { Lifetime, unlessAborted } from "../shared/lifetime.ts";
import { authorOf, roomId, toInbound } from "./inbound.ts";
import { privmsg } from "./line.ts";
import { parseTarget, ROOM } from "./names.ts";
import { Pacer } from "./pacer.ts";
import { type Profile, readProfile } from "./profile.ts";
import { Rooms } from "./rooms.ts";
import { signOn } from "./sign-on.ts";
import { inWords, Wire } from "./wire.ts";

/** The library sends a PING after every 30 seconds. */
const STALL_MS = 120_000;
/** The numerics that mean "try again later". */
const TOO_FAST = ["263", "439", "707"];

interface Connection {
  wire: Wire;
  rooms: Rooms;
  joined: Promise<void>;
}

export async function openIrc(account: AccountContext): Promise<ChannelAdapter> {
  return new IrcAdapter(account, await readProfile(account));
}

class IrcAdapter implements ChannelAdapter {
  readonly stallMs = STALL_MS;
  readonly #pacer: Pacer;
  /** For each room, the message that was answered last. */
  readonly #answered = new Map<string, string | undefined>();
  #current: Connection | undefined;

  constructor(
    private readonly account: AccountContext,
    private readonly profile: Profile,
  ) {
    this.#pacer = new Pacer(profile.lineIntervalMs);
  }

  async listen(link: Link): Promise<void> {
    const { account, profile } = this;
    const lifetime = new Lifetime(link.signal);
    const wire = new Wire(lifetime, account.log);
    const { client } = wire;
    for (const kind of ["privmsg", "action", "ctcp request"] as const) {
      client.on(kind, (said) => {
        const message = toInbound(said, kind, { account, client, matchesNicks: profile.matchesNicks });
        if (message) link.receive([message]).catch(lifetime.end);
      });
    }
    wire.watch(({ command }) => {
      if (command === "PING" || command === "PONG") link.alive();
    });
    const rooms = new Rooms(profile.rooms, wire, link, this.#pacer);

    await signOn(wire, profile, account.log).catch(lifetime.end);
    lifetime.signal.throwIfAborted();
    // Many rooms take longer to join than a connection may take to come up, so it is the sends that wait.
    this.#current = { wire, rooms, joined: rooms.joinAll().catch(lifetime.end) };
    link.ready();
    await lifetime.ended();
  }

  /** Signs on and leaves again, without joining a room. */
  async identify(signal: AbortSignal): Promise<string> {
    const { account, profile } = this;
    const lifetime = new Lifetime(signal);
    const wire = new Wire(lifetime, account.log);
    await signOn(wire, profile, account.log).finally(() => lifetime.end(null));
    return `${wire.client.user.nick} on ${profile.host}`;
  }

  async send({ to: target, content, media, replyTo, signal }: SendRequest): Promise<object> {
    if (media) throw new ChannelError("permanent", "IRC cannot carry files");
    const { wire, rooms, joined } = this.#online();
    const { to } = parseTarget(target);
    const opensAnswer = replyTo !== undefined && ROOM.test(to) && this.#answered.get(to) !== replyTo;
    const line = privmsg(wire.client.user.nick, to, content, opensAnswer ? authorOf(replyTo) : undefined);

    await unlessAborted(signal, joined);
    await this.#pacer.turn(signal);
    const refusal = await unlessAborted(signal, wire.command(line));
    if (refusal) {
      const failure = TOO_FAST.includes(refusal.command) || rooms.isRejoining(to) ? "transient" : "permanent";
      throw new ChannelError(failure, `The IRC server refused a message to ${to} (${inWords(refusal)})`);
    }
    if (opensAnswer) this.#answered.set(to, replyTo);
    return {};
  }

  /** A direct chat is with whoever has the nick now. */
  async locate({ to: target, signal }: PlatformRequest): Promise<Conversation> {
    const { wire } = this.#online();
    const { to } = parseTarget(target);
    if (ROOM.test(to))
      return { peer: { kind: "group", id: roomId(to, { account: this.account, client: wire.client }) } };
    await this.#pacer.turn(signal);
    const id = await unlessAborted(signal, wire.holderOf(to));
    if (id === undefined) throw new ChannelError("permanent", `Nobody has the nick ${to}`);
    return { peer: { kind: "direct", id } };
  }

  #online(): Connection {
    if (!this.#current) throw new ChannelError("transient", "IRC is not connected");
    return this.#current;
  }
}
