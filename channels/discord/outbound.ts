import { createHash } from "node:crypto";
import {
  type APIMessage,
  RESTJSONErrorCodes,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord-api-types/v10";
import { type ChannelAdapter, ChannelError, type PlatformRequest } from "../contract.ts";
import { fileNameOf } from "../shared/content.ts";
import { beforeSending, noAnswer, Refusal } from "../shared/http.ts";
import type { DiscordClient } from "./client.ts";
import type { Directory } from "./directory.ts";
import { toMarkdown } from "./markdown.ts";
import { parseTarget, SNOWFLAKE } from "./target.ts";

const NONCE_LENGTH = 25;
/** Whatever the model writes, nobody is notified: not `@everyone`, a role, a person or the author who is answered. */
const NO_PINGS = { allowed_mentions: { parse: [], replied_user: false } };

/** IDs go into a URL's path, and a model may have chosen them. */
function checked(id: string): string {
  if (SNOWFLAKE.test(id)) return id;
  throw new ChannelError("permanent", `${JSON.stringify(id)} is not a Discord ID`);
}

export function outbound(
  client: DiscordClient,
  directory: Directory,
): Pick<ChannelAdapter, "send" | "edit" | "delete" | "typing"> {
  /** A thread is a channel of its own. */
  async function channelOf({ to, threadId, signal }: PlatformRequest): Promise<string> {
    if (threadId !== undefined) return checked(threadId);
    const [kind, id = ""] = parseTarget(to).to.split(":");
    return kind === "user" ? beforeSending(directory.directChat(id, signal)) : id;
  }

  return {
    async send(request) {
      const { content, media, replyTo = "", idempotencyKey, signal } = request;
      const body: RESTPostAPIChannelMessageJSONBody = {
        content: toMarkdown(content),
        ...NO_PINGS,
        // For a few minutes, Discord answers a repeat with the message that it made the first time.
        nonce: createHash("sha256").update(idempotencyKey).digest("base64url").slice(0, NONCE_LENGTH),
        enforce_nonce: true,
        ...(SNOWFLAKE.test(replyTo) && { message_reference: { message_id: replyTo, fail_if_not_exists: false } }),
      };
      const files = media && [
        { name: await fileNameOf(media), contentType: media.mimeType, data: Buffer.from(media.data, "base64") },
      ];
      const route = Routes.channelMessages(await channelOf(request));
      const sent = await client.call<APIMessage | null>("Post", route, { body, files, signal });
      if (!sent?.id) throw noAnswer(`Discord's POST ${route}`, "it was not a message");
      return { messageId: sent.id };
    },

    async edit(request) {
      const route = Routes.channelMessage(await channelOf(request), checked(request.messageId));
      const body = { content: toMarkdown(request.content), ...NO_PINGS };
      await client.call("Patch", route, { body, signal: request.signal });
    },

    async delete(request) {
      const route = Routes.channelMessage(await channelOf(request), checked(request.messageId));
      await client.call("Delete", route, { signal: request.signal }).catch((error: unknown) => {
        if (!(error instanceof Refusal && error.code === RESTJSONErrorCodes.UnknownMessage)) throw error;
      });
    },

    async typing(request) {
      await client.call("Post", Routes.channelTyping(await channelOf(request)), { signal: request.signal });
    },
  };
}
