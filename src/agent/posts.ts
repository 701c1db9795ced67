import { ChannelError } from "../../channels/contract.ts";
import type { Address } from "../../machines/message.ts";
import type { ChatLine } from "../../machines/transcript.ts";
import type { OutboxState } from "../../storage/agent/outbox.ts";
import type { Clock } from "../clock.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { messageOf } from "../errors.ts";
import type { Post, PostEnded } from "../outbound/delivery.ts";
import { isGatewayWords, lossInWords } from "../outbound/outbox.ts";
import { wordsOf } from "../outbound/reply-chunks.ts";
import type { RouteSubject } from "../routing/subject.ts";
import { postedLine } from "./chat-lines.ts";
import { chatAt, type ChatPorts, refusalOf, type TargetChat } from "./chats.ts";
import type { SessionPorts } from "./ports.ts";
import { freshen } from "./resets.ts";

// A post goes to a chat from outside its session. Whoever answers there reaches that session, which has to know of it.

/** How far back a post is looked for that a crash has made repeat. */
const LOOK_BACK = 50;
/** For how long the platform's answer serves the chunks that follow each other to one chat. */
const LOCATED_MS = 30_000;

export interface PostPorts extends ChatPorts, Pick<SessionPorts, "setups" | "log"> {
  writer: Writer<SessionPorts>;
  clock: Clock;
}

interface Posted extends Pick<ChatLine, "sender" | "text" | "sendKey"> {
  subject: RouteSubject;
}

export function wasPosted(scope: Scope, sendKey: string | undefined): boolean {
  const recent = sendKey === undefined ? [] : scope.stored.transcript.latest(scope.key, LOOK_BACK);
  return recent.some(({ entry }) => entry.role === "marker" && entry.line?.sendKey === sendKey);
}

export function notePosted(scope: Scope, { subject, ...said }: Posted, { setups }: SessionPorts): void {
  if (wasPosted(scope, said.sendKey)) return;
  freshen(scope, setups.current, subject);
  appendEntry(scope, null, postedLine(subject.peer, { channel: subject.channel, ...said }));
}

export function notePostLost(scope: Scope, { subject, loss }: { subject: RouteSubject; loss: string }): void {
  const place = { channel: subject.channel, peerId: subject.peer.id };
  appendEntry(scope, null, { role: "marker", side: "user", text: `[A message posted in your name ${loss}]`, place });
}

const isTransient = (error: unknown): error is ChannelError =>
  error instanceof ChannelError && error.failure === "transient";

/** The sessions to tell. The one that sent it knows already. */
const sessionsToTell = ({ sessionKeys, isUnknown }: TargetChat, { scope }: Post): string[] =>
  isUnknown ? [] : sessionKeys.filter((key) => key !== scope);

export class Posts {
  /** By the address object of a delivery, so each goes when its delivery does. */
  readonly #located = new WeakMap<Address, { chat: TargetChat; at: number }>();

  constructor(private readonly ports: PostPorts) {}

  /**
   * Runs before each attempt, and rejects if there is to be none. As with a session's own replies, the note is stored
   * before the send, so that no crash can lose it, and another follows if the send is given up.
   */
  async prepare(post: Post): Promise<PostEnded> {
    const chat = await this.#chatAt(post.address);
    if (post.poster.isAutomatic || post.poster.onlyTo !== undefined) await this.#check(post, chat);
    if (isGatewayWords(post)) return () => {};
    const warn = (error: unknown): void => {
      const { channel, to } = post.address;
      this.ports.log.warn({ channel, to }, `a chat's session may not know what was posted there: ${messageOf(error)}`);
    };
    await this.#note(post, chat).catch(warn);
    return (state) => void this.#end(post, chat, state).catch(warn);
  }

  async #chatAt(address: Address): Promise<TargetChat> {
    const { ports } = this;
    const known = this.#located.get(address);
    if (known && Math.abs(ports.clock.now() - known.at) < LOCATED_MS) return known.chat;
    const chat = await chatAt(ports, ports.setups.current, address);
    this.#located.set(address, { chat, at: ports.clock.now() });
    return chat;
  }

  /** A run's post waits for the platform to say which chat it is, since that may be closed to it. */
  async #check(post: Post, chat: TargetChat): Promise<void> {
    if (isTransient(chat.problem)) {
      this.#located.delete(post.address);
      throw new ChannelError("transient", chat.problem.message, chat.problem.retryAfterMs);
    }
    const { isAutomatic, onlyTo = chat.subject.peer.id } = post.poster;
    if (onlyTo !== chat.subject.peer.id)
      throw new ChannelError("permanent", "the person whom it is for no longer has that name");
    if (!isAutomatic || (isGatewayWords(post) && chat.sessionKeys.includes(post.scope))) return;
    const refusal = await refusalOf(this.ports, this.ports.setups.current, chat, post.scope);
    if (refusal) throw new ChannelError("permanent", refusal);
  }

  async #note(post: Post, chat: TargetChat): Promise<void> {
    if (!post.isStored()) return;
    const { chunk, poster, createdAt } = post;
    // One that was given up and is sent again has a new time, and gets a new note.
    const sendKey = `${chunk.idempotencyKey}/${createdAt}`;
    const said = { subject: chat.subject, sender: poster.name, text: wordsOf(chunk), sendKey };
    await Promise.all(sessionsToTell(chat, post).map((key) => this.ports.writer.request(key, notePosted, said)));
  }

  async #end(post: Post, guess: TargetChat, state: OutboxState): Promise<void> {
    const { ports } = this;
    if (state.status !== "sent") {
      const lost = { subject: guess.subject, loss: lossInWords(state) };
      const keys = sessionsToTell(guess, post);
      await Promise.all(keys.map((key) => ports.writer.request(key, notePostLost, lost)));
      return;
    }
    if (guess.problem === undefined) return;
    // A platform may know a chat only once it has been written to.
    const chat = await chatAt(ports, ports.setups.current, post.address);
    if (chat.problem !== undefined) throw new Error(messageOf(chat.problem));
    await this.#note(post, chat);
  }
}
