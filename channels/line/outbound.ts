import type { messagingApi } from "@line/bot-sdk";
import type { Attachment } from "../../machines/message.ts";
import type { Media } from "../../machines/transcript.ts";
import { ChannelError, type Link, type SendRequest, type SentMessage } from "../contract.ts";
import { fileAt } from "../shared/content.ts";
import { beforeSending, Refusal } from "../shared/http.ts";
import { spellOutLinks } from "../shared/links.ts";
import { SELF } from "../shared/quotes.ts";
import { buttonsMessage } from "./buttons.ts";
import { type LineClient, MONTHLY_LIMIT, type Sent } from "./client.ts";
import type { Files } from "./files.ts";
import type { RecentMessages } from "./recent.ts";
import type { ReplyTokens } from "./reply-tokens.ts";
import type { Signer } from "./signer.ts";

export interface OutboundParts {
  client: LineClient;
  replyTokens: ReplyTokens;
  recent: RecentMessages;
  files: Files;
  sign: Signer;
  webhookUrl: string | undefined;
  link(): Link | undefined;
}

/** Sends a chunk's file, text and buttons in one request, which LINE counts as one message. */
export class Outbound {
  constructor(private readonly parts: OutboundParts) {}

  async send(request: SendRequest): Promise<SentMessage> {
    const { to, content, media, buttons, replyTo, idempotencyKey: key } = request;
    const { recent, sign } = this.parts;
    const { text } = spellOutLinks(content);
    const file = media && (await this.#publish(media, key));
    const messages = file ? [file.message] : [];
    if (text !== "" || !file) messages.push({ type: "text", text, quoteToken: recent.find(to, replyTo)?.quoteToken });
    if (buttons?.length) messages.push(buttonsMessage({ chat: to, messageId: key, text, buttons }, sign));

    const sent = await this.#deliver(request, messages);
    const own = { text: text || `[${media?.kind}]`, sender: SELF, sentFile: file?.attachment };
    for (const { id, quoteToken } of sent) recent.remember(to, id, { ...own, quoteToken });
    if (buttons?.length) recent.remember(to, key, { ...own, quoteToken: sent[0]?.quoteToken });
    return { messageId: sent[0]?.id };
  }

  async #deliver({ to, idempotencyKey: key, signal }: SendRequest, messages: messagingApi.Message[]): Promise<Sent> {
    const { client, replyTokens } = this.parts;
    // The library takes no signal, and the gateway may have given up during what came before.
    signal.throwIfAborted();
    const replyToken = replyTokens.take(to, key);
    if (replyToken !== undefined) {
      try {
        return await client.reply(replyToken, messages);
      } catch (error) {
        // Only after a refusal is it certain that nothing went out. Any other failure is the gateway's to settle.
        if (!(error instanceof ChannelError) || error.failure !== "permanent") throw error;
        replyTokens.refused(key);
        signal.throwIfAborted();
      }
    }
    return this.#push(to, messages, key);
  }

  async #push(to: string, messages: messagingApi.Message[], key: string): Promise<Sent> {
    try {
      const sent = await this.parts.client.push(to, messages, key);
      this.parts.link()?.clearWarning?.("allowance");
      return sent;
    } catch (error) {
      if (error instanceof Refusal && error.code === MONTHLY_LIMIT) {
        const effect = "Until it is renewed or the plan is changed, only what has a reply token gets through";
        this.parts.link()?.warn?.("allowance", `LINE's monthly allowance of push messages is used up. ${effect}`);
      }
      throw error;
    }
  }

  async #publish(media: Media, key: string): Promise<{ message: messagingApi.Message; attachment?: Attachment }> {
    const address = await beforeSending(this.#publicAddress());
    const { mediaMessage } = await import("./media.ts");
    let attachment: Attachment | undefined;
    const message = await mediaMessage(media, async (name, bytes) => {
      const query = await this.parts.files.put(key, name, bytes);
      // The file itself comes before its preview.
      attachment ??= fileAt(query.toString(), name === "image.jpg" ? "image/jpeg" : media.mimeType, name, bytes.length);
      const url = new URL(address);
      for (const [field, value] of query) url.searchParams.set(field, value);
      return url.href;
    });
    return { message, attachment };
  }

  /** LINE is asked each time, since a tunnel's address changes while the gateway runs. */
  async #publicAddress(): Promise<URL> {
    const { client, webhookUrl } = this.parts;
    const ask = (): Promise<string> =>
      client.call("the webhook's address", (api) => api.getWebhookEndpoint()).then(({ endpoint }) => endpoint, ifUnset);
    const url = URL.parse(webhookUrl ?? (await ask()));
    if (url?.protocol === "https:") return url;
    const advice = "set the webhook URL in LINE's console, or channels.line.webhookUrl";
    throw new ChannelError("permanent", `LINE fetches files from a public https address, and none is known: ${advice}`);
  }
}

function ifUnset(error: unknown): string {
  if (error instanceof Refusal && error.code === 404) return "";
  throw error;
}
