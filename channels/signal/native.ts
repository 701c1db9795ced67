import { createParser } from "eventsource-parser";
import { z } from "zod";
import type { RichText, Span } from "../../machines/rich-text.ts";
import { ChannelError } from "../contract.ts";
import { request, statusError } from "../shared/http.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { call } from "./rpc.ts";
import type { Recipient } from "./target.ts";
import { fullName, maybe, person } from "./envelope.ts";
import type { Contact, Events, MessageName, Outgoing, Sent, Transport } from "./transport.ts";

const STYLES: Partial<Record<Span<"spoiler">["type"], string>> = {
  bold: "BOLD",
  heading: "BOLD",
  italic: "ITALIC",
  quote: "ITALIC",
  strike: "STRIKETHROUGH",
  code: "MONOSPACE",
  pre: "MONOSPACE",
  spoiler: "SPOILER",
};

const PARAMETERS = { phone: "recipient", uuid: "recipient", group: "groupId", username: "username" };

/** Signal counts its ranges in UTF-16 code units, as spans do. */
function styleRanges({ spans }: RichText): string[] {
  return spans.flatMap(({ type, start, end }) => (STYLES[type] ? `${start}:${end - start}:${STYLES[type]}` : []));
}

const sent = z.object({
  timestamp: z.number().optional(),
  results: z.array(z.object({ type: z.string(), recipientAddress: person.optional() })).catch([]),
});

const contacts = z.array(
  person.extend({ name: maybe, username: maybe, profile: z.object({ givenName: maybe, familyName: maybe }).nullish() }),
);

/** The HTTP interface of `signal-cli daemon --http`. */
export class NativeTransport implements Transport {
  constructor(
    private readonly account: string,
    protected url: string,
  ) {}

  async listen(events: Events, { signal }: Lifetime): Promise<void> {
    const url = `${this.url}/api/v1/events?account=${encodeURIComponent(this.account)}`;
    const response = await request("signal-cli", url, { headers: { accept: "text/event-stream" }, signal });
    if (response.status === 400) {
      // Older daemons that serve several accounts read the plus sign as a space, however it is encoded.
      const advice = `register or link it, or start the daemon with -a ${this.account}`;
      throw new ChannelError("auth", `signal-cli does not have the account ${this.account}: ${advice}`);
    }
    if (!response.ok || !response.body) {
      throw statusError(response, `signal-cli refused its events (${response.status}). Check transport.kind and url`);
    }
    events.opened();
    const parser = createParser({ onEvent: ({ data }) => events.received(data) });
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      events.alive();
      parser.feed(text);
    }
  }

  check(signal: AbortSignal): Promise<unknown> {
    return this.#call("listDevices", {}, signal);
  }

  async send(to: Recipient, { content, attachment, quote }: Outgoing, signal: AbortSignal): Promise<Sent> {
    const params = {
      [PARAMETERS[to.kind]]: [to.id],
      message: content.text,
      textStyle: styleRanges(content),
      attachments: attachment && [attachment],
      quoteTimestamp: quote?.timestamp,
      quoteAuthor: quote?.author,
      quoteMessage: quote?.text,
    };
    const { timestamp, results = [] } = sent.safeParse(await this.#call("send", params, signal)).data ?? {};
    const untrusted = results.filter(({ type }) => type === "IDENTITY_FAILURE");
    return { timestamp, untrusted: untrusted.flatMap(({ recipientAddress }) => recipientAddress ?? []) };
  }

  async typing(to: Recipient, isTyping: boolean, signal: AbortSignal): Promise<void> {
    if (to.kind === "username") return;
    await this.#call("sendTyping", { [PARAMETERS[to.kind]]: [to.id], ...(!isTyping && { stop: true }) }, signal);
  }

  async react(to: Recipient, target: MessageName, emoji: string, remove: boolean, signal: AbortSignal): Promise<void> {
    const params = { emoji, remove, targetAuthor: target.author, targetTimestamp: target.timestamp };
    await this.#call("sendReaction", { [PARAMETERS[to.kind]]: [to.id], ...params }, signal);
  }

  /** Here alone the recipient is no list. */
  async markRead({ author, timestamp }: MessageName, signal: AbortSignal): Promise<void> {
    await this.#call("sendReceipt", { recipient: author, targetTimestamp: [timestamp], type: "read" }, signal);
  }

  async contacts(ids: string[] | undefined, signal: AbortSignal): Promise<Contact[]> {
    const known = contacts.parse(await this.#call("listContacts", { recipient: ids, allRecipients: true }, signal));
    return known.map(({ name, profile, ...who }) => ({
      ...who,
      name: name || fullName(profile?.givenName, profile?.familyName),
    }));
  }

  async download(id: string, signal: AbortSignal): Promise<Uint8Array> {
    const { data } = z.object({ data: z.string() }).parse(await this.#call("getAttachment", { id }, signal));
    return Buffer.from(data, "base64");
  }

  #call(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    return call(this.url, method, { account: this.account, ...params }, signal);
  }
}
