import { WebSocket } from "ws";
import { z } from "zod";
import { ChannelError, UnansweredError } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import { download } from "../shared/download.ts";
import { noAnswer, request, statusError } from "../shared/http.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { commonRoute } from "../shared/proxy/route.ts";
import { withSpoilerBars } from "../shared/spoilers.ts";
import { fullName, maybe, person } from "./envelope.ts";
import type { Recipient } from "./target.ts";
import type { Contact, Events, MessageName, Outgoing, Sent, Transport } from "./transport.ts";
import { UntrustedIdentity } from "./trust.ts";

const PING_MS = 15_000;
// The container answers 400 to nearly everything, so only the words tell what kind of failure it was.
const LIMITED = /rate.?limit/i;
const CUT_SHORT = /network|time(?:d )?out|connection|IOException/i;
const UNTRUSTED = /untrusted|IDENTITY_FAILURE/i;

const sent = z.object({
  timestamp: z.coerce.number(),
  errors: z
    .object({ recipients: z.array(person.extend({ reason: z.string() })) })
    .optional()
    .catch(undefined),
});

const contacts = z.array(
  person.extend({ name: maybe, username: maybe, profile: z.object({ given_name: maybe, lastname: maybe }).nullish() }),
);

/** It encodes a group's ID, which is base64 already, once more. */
function addressOf({ kind, id }: Recipient): string {
  return kind === "group" ? `group.${Buffer.from(id).toString("base64")}` : id;
}

/** The REST interface of the signal-cli-rest-api container, in its `json-rpc` mode. */
export class ContainerTransport implements Transport {
  constructor(
    private readonly account: string,
    private readonly url: string,
  ) {}

  async check(signal: AbortSignal): Promise<void> {
    const accounts = await this.#call("GET", "/v1/accounts", signal);
    if (!z.array(z.string()).nullable().parse(JSON.parse(accounts))?.includes(this.account)) {
      throw new ChannelError("auth", `The container does not have the account ${this.account}: register or link it`);
    }
  }

  async listen(events: Events, lifetime: Lifetime): Promise<void> {
    // Its stream opens for any number, and would just stay silent.
    await this.check(lifetime.signal);
    const socket = new WebSocket(`${this.url}/v1/receive/${this.account}`, { agent: commonRoute().agent });
    const lost = (cause: string): void =>
      lifetime.end(new ChannelError("transient", `The container's stream ${cause}`));
    const pings = setInterval(() => socket.readyState === WebSocket.OPEN && socket.ping(), PING_MS);
    socket.on("open", () => events.opened());
    socket.on("pong", () => events.alive());
    socket.on("message", (data: Buffer) => events.received(data.toString()));
    socket.on("error", (error) => lost(`failed: ${withCauses(error)}. It must run with MODE=json-rpc`));
    socket.on("close", () => lost("closed"));
    lifetime.onEnd(() => {
      clearInterval(pings);
      socket.terminate();
    });
    await lifetime.ended();
  }

  /** Without styles: the container takes them only as markers, and its older releases remove those from any text. */
  async send(to: Recipient, { content, attachment, quote }: Outgoing, signal: AbortSignal): Promise<Sent> {
    const answer = await this.#call("POST", "/v2/send", signal, {
      number: this.account,
      recipients: [addressOf(to)],
      message: withSpoilerBars(content),
      text_mode: "normal",
      base64_attachments: attachment && [attachment],
      quote_timestamp: quote?.timestamp,
      quote_author: quote?.author,
      quote_message: quote?.text,
    });
    // Some releases answer with a list, which has one entry for one recipient.
    const [first] = [JSON.parse(answer) as unknown].flat();
    const { timestamp, errors } = sent.safeParse(first).data ?? {};
    return { timestamp, untrusted: errors?.recipients.filter(({ reason }) => UNTRUSTED.test(reason)) ?? [] };
  }

  async typing(to: Recipient, isTyping: boolean, signal: AbortSignal): Promise<void> {
    const path = `/v1/typing-indicator/${this.account}`;
    await this.#call(isTyping ? "PUT" : "DELETE", path, signal, { recipient: addressOf(to) });
  }

  async react(to: Recipient, target: MessageName, emoji: string, remove: boolean, signal: AbortSignal): Promise<void> {
    const body = {
      recipient: addressOf(to),
      reaction: emoji,
      target_author: target.author,
      timestamp: target.timestamp,
    };
    await this.#call(remove ? "DELETE" : "POST", `/v1/reactions/${this.account}`, signal, body);
  }

  async markRead({ author, timestamp }: MessageName, signal: AbortSignal): Promise<void> {
    const body = { recipient: author, receipt_type: "read", timestamp };
    await this.#call("POST", `/v1/receipts/${this.account}`, signal, body);
  }

  async contacts(ids: string[] | undefined, signal: AbortSignal): Promise<Contact[]> {
    const answer = await this.#call("GET", `/v1/contacts/${this.account}?all_recipients=true`, signal);
    return contacts
      .parse(JSON.parse(answer))
      .filter(({ number, uuid }) => ids?.some((id) => id === uuid || id === number) ?? true)
      .map(({ name, profile, ...who }) => ({ ...who, name: name || fullName(profile?.given_name, profile?.lastname) }));
  }

  download(id: string, signal: AbortSignal): Promise<Uint8Array> {
    return download("The container", `${this.url}/v1/attachments/${encodeURIComponent(id)}`, { signal });
  }

  async #call(method: string, path: string, signal: AbortSignal, body?: object): Promise<string> {
    const init = { method, signal, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await request("The Signal container", this.url + path, init);
    const text = await response.text().catch((error: unknown) => {
      throw noAnswer("The Signal container", error);
    });
    if (response.ok) return text;
    const message = `The container refused ${path} (${response.status}: ${text.trim().slice(0, 300)})`;
    if (response.status !== 400) throw statusError(response, message);
    if (LIMITED.test(text)) throw new ChannelError("transient", message);
    if (UNTRUSTED.test(text)) throw new UntrustedIdentity(message);
    throw CUT_SHORT.test(text) ? new UnansweredError(message) : statusError(response, message);
  }
}
