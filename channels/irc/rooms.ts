import type { Line } from "irc-framework";
import type { Link } from "../contract.ts";
import type { Pacer } from "./pacer.ts";
import { inWords, type Wire } from "./wire.ts";

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** Why a server refuses a join, and what an operator can do about it. */
const ADVICE = new Map([
  ["405", "List fewer rooms in channels"],
  ["471", "The room is full"],
  ["473", "Have one of the room's operators invite the bot"],
  ["474", "Have one of the room's operators lift the ban"],
  ["475", 'Give the right key in channels, as "#room key"'],
  ["477", "Register the nick, and set nickserv.password"],
]);

interface Room {
  name: string;
  /** The name, and the key if it has one. */
  entry: string;
  /** A room is `kicked` until a join has succeeded or been refused. */
  state: "joining" | "in" | "kicked" | "refused";
  joinedAt: number;
  /** The wait before the next attempt. */
  waitMs: number;
  retry?: NodeJS.Timeout;
}

/** Keeps one connection in its rooms, and warns of each that it is not in. */
export class Rooms {
  readonly #rooms: Room[];

  constructor(
    entries: readonly string[],
    private readonly wire: Wire,
    private readonly link: Link,
    private readonly pacer: Pacer,
  ) {
    this.#rooms = entries.map((entry) => {
      const [name = entry] = entry.split(" ");
      return { name, entry, state: "joining", joinedAt: 0, waitMs: FIRST_WAIT_MS };
    });
    wire.watch((line) => this.#follow(line));
    wire.lifetime.onEnd(() => this.#rooms.forEach(({ retry }) => clearTimeout(retry)));
  }

  async joinAll(): Promise<void> {
    // A room that is listed twice is followed under its first entry.
    for (const room of this.#rooms) if (this.#find(room.name) === room) await this.#join(room);
  }

  /** The bot was put out of this room, and may well get back in. */
  isRejoining(name: string): boolean {
    return this.#find(name)?.state === "kicked";
  }

  #find(name = ""): Room | undefined {
    return this.#rooms.find((room) => this.wire.client.caseCompare(room.name, name));
  }

  #follow({ command, params: [first, second, reason], nick }: Line): void {
    const { client } = this.wire;
    const isMe = (name = ""): boolean => client.caseCompare(name, client.user.nick);
    if (command === "JOIN" && isMe(nick)) this.#entered(this.#find(first));
    else if (command === "KICK" && isMe(second)) this.#putOut(first, nick, reason);
    // The bot never leaves by itself. Some networks remove a client this way.
    else if (command === "PART" && isMe(nick)) this.#putOut(first, "", second);
    else if (command === "INVITE" && isMe(first)) this.#invited(this.#find(second));
  }

  #entered(room: Room | undefined): void {
    if (!room) return;
    clearTimeout(room.retry);
    room.retry = undefined;
    room.state = "in";
    room.joinedAt = Date.now();
    this.link.clearWarning?.(room.name);
  }

  #putOut(name: string | undefined, by: string, reason: string | undefined): void {
    const room = this.#find(name);
    if (!room) return;
    // Being kicked again soon after coming back keeps the wait growing.
    if (room.state === "in" && Date.now() - room.joinedAt > LONGEST_WAIT_MS) room.waitMs = FIRST_WAIT_MS;
    room.state = "kicked";
    const why = reason ? ` (${JSON.stringify(reason)})` : "";
    this.#retryLater(room, `Kicked out of ${room.name} by ${by || "the server"}${why}`);
  }

  /** An invitation does not undo a kick, or two programs could throw the bot in and out without a pause. */
  #invited(room: Room | undefined): void {
    if (room?.state === "refused" && room.retry) this.#retry(room);
  }

  #retryLater(room: Room, problem: string): void {
    this.link.warn?.(room.name, `${problem}. The bot keeps trying to join`);
    clearTimeout(room.retry);
    room.retry = setTimeout(() => this.#retry(room), room.waitMs);
    room.waitMs = Math.min(2 * room.waitMs, LONGEST_WAIT_MS);
  }

  #retry(room: Room): void {
    const { lifetime } = this.wire;
    clearTimeout(room.retry);
    room.retry = undefined;
    this.pacer
      .turn(lifetime.signal, Infinity)
      .then(() => this.#join(room))
      .catch(lifetime.end);
  }

  async #join(room: Room): Promise<void> {
    const refusal = await this.wire.command(`JOIN ${room.entry}`);
    // The server's own JOIN line settles it, and a kick may have followed that already.
    if (room.state === "in" || room.retry) return;
    room.state = "refused";
    const problem = `Could not join ${room.name} (${refusal ? inWords(refusal) : "the server did not answer"})`;
    const advice = ADVICE.get(refusal?.command ?? "");
    this.#retryLater(room, advice ? `${problem}. ${advice}` : problem);
  }
}
