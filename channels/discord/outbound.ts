import { createHash } from "node:crypto";
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIMessage,
  ButtonStyle,
  ComponentType,
  RESTJSONErrorCodes,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord-api-types/v10";
import type { Button } from "../../machines/chunk.ts";
import { type ChannelAdapter, ChannelError, type PlatformRequest } from "../contract.ts";
import { fileNameOf } from "../shared/content.ts";
import { beforeSending, noAnswer, Refusal } from "../shared/http.ts";
import type { Advice, DiscordClient } from "./client.ts";
import { conversationIn, type Directory } from "./directory.ts";
import { EMOJI_ADVICE, toDiscordEmoji } from "./emoji.ts";
import { toMarkdown } from "./markdown.ts";
import { parseTarget, SNOWFLAKE } from "./target.ts";

const NONCE_LENGTH = 25;
const BUTTONS_PER_ROW = 5;
/** Whatever the model writes, nobody is notified: not `@everyone`, a role, a person or the author who is answered. */
const NO_PINGS = { allowed_mentions: { parse: [], replied_user: false } };

const REACTION_PERMISSIONS = "Give the bot's role Add Reactions and Read Message History there";
const REACTION_ADVICE: Advice = {
  [RESTJSONErrorCodes.UnknownEmoji]: EMOJI_ADVICE,
  [RESTJSONErrorCodes.MissingAccess]: REACTION_PERMISSIONS,
  [RESTJSONErrorCodes.MissingPermissions]: REACTION_PERMISSIONS,
};

/** Discord has changed the limit several times and raises it for boosted servers, so it is left to judge the size. */
function uploadAdvice({ name, data }: { name: string; data: Buffer }): Advice {
  const size = `${(data.length / 2 ** 20).toFixed(1)} MiB`;
  const limit = "Discord's default is 20 MiB a file. Send a smaller file or a link";
  return {
    [RESTJSONErrorCodes.RequestEntityTooLarge]: `${name} has ${size}, which is over that chat's limit. ${limit}`,
  };
}

function rowsOf(buttons: readonly Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return Array.from({ length: Math.ceil(buttons.length / BUTTONS_PER_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * BUTTONS_PER_ROW, (row + 1) * BUTTONS_PER_ROW).map(({ label, value }) => ({
      type: ComponentType.Button,
      style: ButtonStyle.Secondary,
      label,
      custom_id: value,
    })),
  }));
}

function unlessGone(error: unknown): void {
  if (!(error instanceof Refusal && error.code === RESTJSONErrorCodes.UnknownMessage)) throw error;
}

/** IDs go into a URL's path, and a model may have chosen them. */
function checked(id: string): string {
  if (SNOWFLAKE.test(id)) return id;
  throw new ChannelError("permanent", `${JSON.stringify(id)} is not a Discord ID`);
}

export function outbound(
  client: DiscordClient,
  directory: Directory,
): Pick<ChannelAdapter, "send" | "edit" | "delete" | "typing" | "react" | "removeButtons" | "locate"> {
  /** A thread is a channel of its own. */
  async function channelOf({ to, threadId, signal }: PlatformRequest): Promise<string> {
    if (threadId !== undefined) return checked(threadId);
    const [kind, id = ""] = parseTarget(to).to.split(":");
    return kind === "user" ? beforeSending(directory.directChat(id, signal)) : id;
  }

  return {
    async send(request) {
      const { content, media, buttons, replyTo = "", idempotencyKey, signal } = request;
      const body: RESTPostAPIChannelMessageJSONBody = {
        content: toMarkdown(content),
        ...NO_PINGS,
        // For a few minutes, Discord answers a repeat with the message that it made the first time.
        nonce: createHash("sha256").update(idempotencyKey).digest("base64url").slice(0, NONCE_LENGTH),
        enforce_nonce: true,
        ...(SNOWFLAKE.test(replyTo) && { message_reference: { message_id: replyTo, fail_if_not_exists: false } }),
        ...(buttons && { components: rowsOf(buttons) }),
      };
      const files = media && [
        { name: await fileNameOf(media), contentType: media.mimeType, data: Buffer.from(media.data, "base64") },
      ];
      const route = Routes.channelMessages(await channelOf(request));
      const advice = files?.[0] && uploadAdvice(files[0]);
      const sent = await client.call<APIMessage | null>("Post", route, { body, files, signal }, advice);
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
      await client.call("Delete", route, { signal: request.signal }).catch(unlessGone);
    },

    async removeButtons(request) {
      const route = Routes.channelMessage(await channelOf(request), checked(request.messageId));
      const body = { components: [], ...NO_PINGS };
      await client.call("Patch", route, { body, signal: request.signal }).catch(unlessGone);
    },

    async react(request) {
      const { messageId, remove, signal } = request;
      const channelId = await channelOf(request);
      const emoji = await toDiscordEmoji(request.emoji, channelId, directory);
      const route = Routes.channelMessageOwnReaction(channelId, checked(messageId), encodeURIComponent(emoji));
      if (remove) await client.call("Delete", route, { signal }, REACTION_ADVICE).catch(unlessGone);
      else await client.call("Put", route, { signal }, REACTION_ADVICE);
    },

    async locate(request) {
      if (request.threadId === undefined && request.to.startsWith("user:")) return undefined;
      const channelId = await channelOf(request);
      const place = await directory.place(channelId);
      if (place.type === undefined) throw new ChannelError("permanent", `Discord does not show the bot ${channelId}`);
      return conversationIn(channelId, place, place.person?.id);
    },

    async typing(request) {
      await client.call("Post", Routes.channelTyping(await channelOf(request)), { signal: request.signal });
    },
  };
}
