import { LRUCache } from "lru-cache";
import type { ContextMessage, InboundMessage } from "../../machines/message.ts";
import { ChannelError, type Link } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import { ChatOrder } from "../shared/chat-order.ts";
import { unlessAborted } from "../shared/lifetime.ts";
import type { ChatApi } from "./api.ts";
import { READING_SCOPE } from "./auth.ts";
import { chatMessage, contentOf, senderOf, timeOf } from "./content.ts";
import type { ChatInbound } from "./inbound.ts";

/** The message is not stored until the look-up ends. */
const PATIENCE_MS = 3000;
const SUBJECT = "earlier messages";
const GRANT = `Have a Workspace administrator approve the scope ${READING_SCOPE} for the app`;

/**
 * In a space the app is sent only what mentions it, and a quote comes without its files. So a photo that someone asks
 * about has to be fetched. In a direct chat the gateway has stored it.
 */
export class EarlierMessages {
  /** By thread. They are read again after a while, since Chat reports no edit or deletion. */
  readonly #starters = new LRUCache<string, ContextMessage>({ max: 200, ttl: 10 * 60_000 });
  readonly #order = new ChatOrder();

  /** Without `reader`, the config does not allow it. */
  constructor(
    private readonly reader: ChatApi | undefined,
    private readonly botUser: string | undefined,
  ) {}

  /** Adds the quoted message and the thread's first. A failure costs only those. */
  addTo(message: ChatInbound, link: Link): Promise<InboundMessage> {
    return this.#order.add(message.peer.id, this.#complete(message, link), (completed) => completed);
  }

  async #complete({ isThreadReply, ...message }: ChatInbound, link: Link): Promise<InboundMessage> {
    const { reader } = this;
    const quotedId = message.ReplyToAttachments ? undefined : message.ReplyToId;
    const thread = isThreadReply && message.threadId;
    if (message.peer.kind === "direct" || !(quotedId || thread)) return message;
    if (!reader) {
      const problem = "A message in a space quoted one without text, and the app cannot see the files of that one";
      if (quotedId && !message.ReplyToBody) link.warn?.(SUBJECT, `${problem}. ${GRANT}, and set readSpaceMessages`);
      return message;
    }

    const signal = AbortSignal.timeout(PATIENCE_MS);
    const problems: unknown[] = [];
    const attempt = (reading: Promise<ContextMessage | undefined>): Promise<ContextMessage | undefined> =>
      unlessAborted(signal, reading).catch((error: unknown) => void problems.push(error));
    const [quoted, starter] = await Promise.all([
      quotedId ? attempt(reader.message(quotedId, signal).then((found) => this.#read(found))) : undefined,
      thread ? attempt(this.#starterOf(reader, message.peer.id, thread, signal)) : undefined,
    ]);
    if (problems.length > 0) link.warn?.(SUBJECT, describe(problems[0]));
    else link.clearWarning?.(SUBJECT);
    return {
      ...message,
      ...(quoted && {
        ReplyToBody: quoted.text,
        ReplyToSender: { ...quoted.sender, name: quoted.sender.name ?? message.ReplyToSender?.name },
        ReplyToAttachments: quoted.attachments,
      }),
      ...(starter && starter.id !== message.id && { recent: [starter] }),
    };
  }

  async #starterOf(
    reader: ChatApi,
    space: string,
    thread: string,
    signal: AbortSignal,
  ): Promise<ContextMessage | undefined> {
    const known = this.#starters.get(thread);
    if (known) return known;
    const starter = this.#read(await reader.firstOfThread(space, thread, signal));
    this.#starters.set(thread, starter);
    return starter;
  }

  #read(found: unknown): ContextMessage | undefined {
    if (found === undefined) return undefined;
    const message = chatMessage.parse(found);
    const sender = senderOf(message.sender, this.botUser);
    return { id: message.name, sender, sentAt: timeOf(message.createTime), ...contentOf(message) };
  }
}

function describe(error: unknown): string {
  const problem = `The message that another one refers to could not be read: ${withCauses(error)}`;
  return error instanceof ChannelError && error.failure !== "transient" ? `${problem}. ${GRANT}` : problem;
}
