import type { InboundEvent, InboundMessage } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
import { ChatOrder } from "../shared/chat-order.ts";
import type { Quotes } from "../shared/quotes.ts";
import { unreadable } from "../shared/unreadable.ts";
import { CAF } from "./content.ts";
import { FILE_MARK, row, type Row, toInbound, toReaction } from "./inbound.ts";
import { after, type Position } from "./position.ts";
import { mayQuoteFiles, quotedFiles } from "./quoted-files.ts";
import type { Imsg } from "./rpc.ts";
import type { Tapbacks } from "./tapbacks.ts";

const FILES_OFF = "A file was not read: set includeAttachments to true, or to false to end this warning";
const NO_FFMPEG =
  "A voice message came as CAF, which transcription services do not take: install ffmpeg on the Mac, so that imsg converts it";

export interface Surroundings {
  account: AccountContext;
  includeAttachments: boolean | undefined;
  quotes: Quotes;
  tapbacks: Tapbacks;
}

/** Hands the rows of one connection to the gateway, in the order of each chat. */
export class Receiver {
  readonly #order = new ChatOrder();
  #stored = Promise.resolve();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly link: Link,
    private readonly imsg: Imsg,
    private position: Position,
  ) {}

  /** Rows go to disk together, but the cursor passes one only when all before it are there too. */
  take(given: { id: number; chat_id?: unknown; is_reaction?: unknown }): Promise<void> {
    this.position = after(this.position, given.id, given.is_reaction === true);
    const cursor = JSON.stringify(this.position);
    const store = (event: InboundEvent | undefined): unknown => event && this.link.receive([event]);
    const received = this.#order.add(String(given.chat_id), this.#eventOf(given), store);
    return (this.#stored = Promise.all([this.#stored, received]).then(() => this.link.saveCursor(cursor)));
  }

  #eventOf(given: { id: number }): InboundEvent | Promise<InboundEvent> | undefined {
    try {
      return this.#translate(row.parse(given));
    } catch (error) {
      return unreadable("imessage", this.surroundings.account, error, { id: given.id });
    }
  }

  #translate(given: Row): InboundEvent | Promise<InboundEvent> | undefined {
    const { account, includeAttachments, quotes, tapbacks } = this.surroundings;
    const listener = { accountId: account.accountId, includeAttachments: includeAttachments === true, quotes };
    if (given.is_reaction) return toReaction(given, listener);
    const message = toInbound(given, listener);
    if (!message) return undefined;
    if (given.guid) tapbacks.saw(given.guid, given.chat_id);

    if (includeAttachments === undefined && given.text?.includes(FILE_MARK)) this.link.warn?.("files", FILES_OFF);
    if (message.attachments?.some(({ mimeType }) => mimeType === CAF)) this.link.warn?.("voice", NO_FFMPEG);
    else if (given.attachments?.some(({ converted_path }) => converted_path)) this.link.clearWarning?.("voice");
    return includeAttachments && mayQuoteFiles(given) ? this.#withQuotedFiles(message, given) : message;
  }

  async #withQuotedFiles(message: InboundMessage, given: Row): Promise<InboundMessage> {
    // Without them, the gateway still looks in what it has stored.
    const files = await quotedFiles(this.imsg, given).catch((error: unknown) => {
      this.surroundings.account.log.warn(`The files of a quoted message could not be looked up: ${String(error)}`);
    });
    return files ? { ...message, ReplyToAttachments: files } : message;
  }
}
