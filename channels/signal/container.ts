import { WebSocket } from "ws";
import { z } from "zod";
import { ChannelError, UnansweredError } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import { download } from "../shared/download.ts";
import { noAnswer, request, statusError } from "../shared/http.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { commonRoute } from "../shared/proxy/route.ts";
import { withSpoilerBars } from "../shared/spoilers.ts";
import type { Recipient } from "./target.ts";
import type { Events, Outgoing, Transport } from "./transport.ts";

const PING_MS = 15_000;
// The container answers 400 to nearly everything, so only the words tell what kind of failure it was.
const LIMITED = /rate.?limit/i;
const CUT_SHORT = /network|time(?:d )?out|connection|IOException/i;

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
  async send(to: Recipient, { content, attachment, quote }: Outgoing, signal: AbortSignal): Promise<unknown> {
    const answer = await this.#call("POST", "/v2/send", signal, {
      number: this.account,
      recipients: [addressOf(to)],
      message: withSpoilerBars(content),
      text_mode: "normal",
      base64_attachments: attachment && [attachment],
      quote_timestamp: quote?.timestamp,
      quote_author: quote?.author,
    });
    return JSON.parse(answer);
  }

  async typing(to: Recipient, signal: AbortSignal): Promise<void> {
    await this.#call("PUT", `/v1/typing-indicator/${this.account}`, signal, { recipient: addressOf(to) });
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
    throw CUT_SHORT.test(text) ? new UnansweredError(message) : statusError(response, message);
  }
}
