import { createParser } from "eventsource-parser";
import { z } from "zod";
import type { RichText, Span } from "../../machines/rich-text.ts";
import { ChannelError } from "../contract.ts";
import { request, statusError } from "../shared/http.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { call } from "./rpc.ts";
import type { Recipient } from "./target.ts";
import type { Events, Outgoing, Transport } from "./transport.ts";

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

  send(to: Recipient, { content, attachment, quote }: Outgoing, signal: AbortSignal): Promise<unknown> {
    const params = {
      [PARAMETERS[to.kind]]: [to.id],
      message: content.text,
      textStyle: styleRanges(content),
      attachments: attachment && [attachment],
      quoteTimestamp: quote?.timestamp,
      quoteAuthor: quote?.author,
    };
    return this.#call("send", params, signal);
  }

  async typing(to: Recipient, signal: AbortSignal): Promise<void> {
    if (to.kind !== "username") await this.#call("sendTyping", { [PARAMETERS[to.kind]]: [to.id] }, signal);
  }

  async download(id: string, signal: AbortSignal): Promise<Uint8Array> {
    const { data } = z.object({ data: z.string() }).parse(await this.#call("getAttachment", { id }, signal));
    return Buffer.from(data, "base64");
  }

  #call(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    return call(this.url, method, { account: this.account, ...params }, signal);
  }
}
