import type { InboundEvent } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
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

/** Hands the rows of one connection to the gateway, in their order. */
export class Receiver {
  #read: Promise<unknown> = Promise.resolve();
  #stored = Promise.resolve();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly link: Link,
    private readonly imsg: Imsg,
    private position: Position,
  ) {}

  /** Rows go to disk together, but the cursor passes one only when all before it are there too. */
  take(given: { id: number; is_reaction?: unknown }): Promise<void> {
    this.position = after(this.position, given.id, given.is_reaction === true);
    const cursor = JSON.stringify(this.position);
    const read = this.#read.then(() => this.#eventOf(given));
    const received = read.then((event) => event && this.link.receive([event]));
    this.#read = read;
    return (this.#stored = Promise.all([this.#stored, received]).then(() => this.link.saveCursor(cursor)));
  }

  async #eventOf(given: { id: number }): Promise<InboundEvent | undefined> {
    try {
      return await this.#translate(row.parse(given));
    } catch (error) {
      return unreadable("imessage", this.surroundings.account, error, { id: given.id });
    }
  }

  async #translate(given: Row): Promise<InboundEvent | undefined> {
    const { account, includeAttachments, quotes, tapbacks } = this.surroundings;
    const listener = { accountId: account.accountId, includeAttachments: includeAttachments === true, quotes };
    if (given.is_reaction) return toReaction(given, listener);
    const message = toInbound(given, listener);
    if (!message) return undefined;
    if (given.guid) tapbacks.saw(given.guid, given.chat_id);

    if (includeAttachments === undefined && given.text?.includes(FILE_MARK)) this.link.warn("files", FILES_OFF);
    if (message.attachments?.some(({ mimeType }) => mimeType === CAF)) this.link.warn("voice", NO_FFMPEG);
    else if (given.attachments?.some(({ converted_path }) => converted_path)) this.link.clearWarning("voice");
    if (!includeAttachments || !mayQuoteFiles(given)) return message;
    // Without them, the gateway still looks in what it has stored.
    const files = await quotedFiles(this.imsg, given).catch((error: unknown) => {
      account.log.warn(`The files of a quoted message could not be looked up: ${String(error)}`);
    });
    return files ? { ...message, ReplyToAttachments: files } : message;
  }
}
