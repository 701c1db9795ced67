import type { ContextMessage, Incoming } from "../../../machines/message.ts";
import type { ContextFilter } from "../../rules/access/visibility.ts";
import { asLines, contextString, labelledLine, metadataBlock, senderLabel, token } from "./escape.ts";
import { REPLY_END_MARKER, replyMarker } from "./markers.ts";
import { spokenIn } from "./wording.ts";

export function mayQuote({ mentions, ReplyToSender }: Incoming, mayShow: ContextFilter): boolean {
  return mentions?.replyToBot === true || mentions?.quotedBot === true || mayShow(ReplyToSender, "quote");
}

/** Chooses the context of one turn, so that nothing is shown twice or against `contextVisibility`. */
export class TurnContext {
  readonly #shownIds: Set<string | undefined>;
  /** What is already in a quote, by the ID of its message. */
  readonly #quoted = new Set<string>();
  readonly #metadata = new Set<string>();

  constructor(
    messages: readonly Incoming[],
    private readonly mayShow: ContextFilter,
  ) {
    this.#shownIds = new Set(messages.map(({ id }) => id));
    for (const message of messages) this.#describe(message);
  }

  /** The blocks that go ahead of all text. */
  metadata(): string[] {
    return [...this.#metadata];
  }

  /** The block that follows a reply, unless its quote is hidden or already in the turn. */
  quote(message: Incoming): string | undefined {
    const { ReplyToId: id, ReplyToBody: written, ReplyToSender: sender, ReplyToAttachments: files } = message;
    const body = [written, ...spokenIn(files)].filter(Boolean).join("\n");
    if (!body || !mayQuote(message, this.mayShow) || this.#isShown(id)) return undefined;
    if (this.#quoted.has(quoteKey(id, body))) return undefined;
    this.#quoted.add(quoteKey(id, body));
    const opening = replyMarker(senderLabel(sender), id === undefined ? undefined : token(id));
    return [opening, asLines(contextString(body)), REPLY_END_MARKER].join("\n");
  }

  /** Earlier messages under their marker. Call it after `quote`, since a quoted message is left out here. */
  earlier(marker: string, entries: readonly ContextMessage[]): string | undefined {
    const lines: string[] = [];
    for (const { id, sender, text } of entries) {
      if (this.#isShown(id) || !this.mayShow(sender, "history")) continue;
      this.#shownIds.add(id);
      const quotedWhole = this.#quoted.has(quoteKey(id, text)) && contextString(text) === text;
      if (!quotedWhole) lines.push(labelledLine(sender, text));
    }
    return lines.length > 0 ? [marker, ...lines].join("\n") : undefined;
  }

  #isShown(id: string | undefined): boolean {
    return id !== undefined && this.#shownIds.has(id);
  }

  #describe(message: Incoming): void {
    const { channel, peer, roomName, forwardedFrom, ReplyToId, ReplyToBody, ReplyToSender } = message;
    if (peer.kind !== "direct" && roomName) this.#metadata.add(metadataBlock("Room", { channel, name: roomName }));
    if (forwardedFrom !== undefined) {
      const from = this.mayShow(undefined, "forward") ? forwardedFrom : undefined;
      this.#metadata.add(metadataBlock("Forwarded message", { forwarded: true, from }));
    }
    if ((ReplyToId !== undefined || ReplyToBody) && mayQuote(message, this.mayShow)) {
      const fields = { replyToId: ReplyToId, senderId: ReplyToSender?.id, senderName: ReplyToSender?.name };
      this.#metadata.add(metadataBlock("Reply", fields));
    }
  }
}

/** People can quote different parts of one message. */
function quoteKey(id: string | undefined, text: string): string {
  return JSON.stringify([id, text]);
}
