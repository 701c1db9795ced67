import type { AnyMessageContent, BinaryNode, MiscMessageGenerationOptions, WASocket } from "baileys";
import { ChannelError, type SendRequest, type SentMessage, UnansweredError } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import { isFinalStatus } from "../shared/http.ts";
import { type Lifetime, unlessAborted } from "../shared/lifetime.ts";
import { toMarkup } from "./markup.ts";
import { mediaContent } from "./media.ts";
import { messageIdFor } from "./message-id.ts";
import { statusOf } from "./socket.ts";
import { jidOf } from "./target.ts";

const CONNECTION_CLOSED = 428;

export interface Online {
  socket: WASocket;
  lifetime: Lifetime;
}

function refusal(status: number | undefined, cause: string): ChannelError {
  const isFinal = status !== undefined && status !== CONNECTION_CLOSED && isFinalStatus(status);
  return new ChannelError(isFinal ? "permanent" : "transient", `WhatsApp did not take the message (${cause})`);
}

export function contentFor({ content, media }: SendRequest): AnyMessageContent {
  const text = toMarkup(content);
  // For a link preview, Baileys would fetch whatever address the model wrote.
  return media ? mediaContent(media, text) : { text, linkPreview: null };
}

/** Baileys is done once the message is written to the socket. It counts as sent only when the server says so. */
export async function sendMessage(
  { socket, lifetime }: Online,
  { to, idempotencyKey, signal }: Pick<SendRequest, "to" | "idempotencyKey" | "signal">,
  message: AnyMessageContent,
  options: MiscMessageGenerationOptions = {},
): Promise<SentMessage> {
  const jid = jidOf(to);
  const messageId = messageIdFor(idempotencyKey);
  let listener: (node: BinaryNode) => void = () => {};
  const acknowledged = new Promise<BinaryNode>((resolve) => socket.ws.on(`TAG:${messageId}`, (listener = resolve)));
  try {
    const sent = socket.sendMessage(jid, message, { ...options, messageId }).then(() => acknowledged);
    const { error } = (await unlessAborted(signal, lifetime.during(sent))).attrs;
    if (error !== undefined) throw refusal(Number(error), `error ${error}`);
    return { messageId };
  } catch (error) {
    if (lifetime.signal.aborted) throw new UnansweredError("The connection ended before WhatsApp took the message");
    if (error instanceof ChannelError) throw error;
    // When a query about the chat is refused, the server's code is the error's data.
    const { data } = error as { data?: unknown };
    throw refusal(typeof data === "number" ? data : statusOf(error), withCauses(error));
  } finally {
    socket.ws.off(`TAG:${messageId}`, listener);
  }
}
