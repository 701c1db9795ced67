import type { Media } from "../../machines/transcript.ts";
import {
  type ChannelAdapter,
  ChannelError,
  type PlatformRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { fileNameOf } from "../shared/content.ts";
import { beforeSending, Refusal, request as fetchFrom, statusError } from "../shared/http.ts";
import { withButtons, withoutButtons } from "./buttons.ts";
import type { SlackClient } from "./client.ts";
import { type Directory, findMessage } from "./directory.ts";
import type { Extras } from "./extras.ts";
import { toMrkdwn, toPost } from "./mrkdwn.ts";
import { react } from "./reactions.ts";
import { Status } from "./status.ts";
import { parseTarget, TIMESTAMP } from "./target.ts";

/** Otherwise an edit would turn a plain `@here` into a mention. */
const AS_WRITTEN = { parse: "none", link_names: false } as const;

type Place = { channel: string; thread?: string };

/** A thread is Slack's only way to answer a message. One that the model misnamed must not cost the reply. */
function threadOf({ threadId, replyTo = "" }: SendRequest): string | undefined {
  if (threadId === undefined) return TIMESTAMP.test(replyTo) ? replyTo : undefined;
  if (TIMESTAMP.test(threadId)) return threadId;
  throw new ChannelError("permanent", `${JSON.stringify(threadId)} is not a Slack thread: use its first message's ts`);
}

type Outbound = Pick<ChannelAdapter, "send" | "edit" | "delete" | "react" | "removeButtons" | "typing" | "stopTyping">;

export interface OutboundOptions {
  typingReaction: string | undefined;
  extras: Extras;
}

export function outbound(
  client: SlackClient,
  directory: Directory,
  { typingReaction, extras }: OutboundOptions,
): Outbound {
  async function channelOf({ to, signal }: PlatformRequest): Promise<string> {
    const [kind, id = ""] = parseTarget(to).to.split(":");
    return kind === "user" ? beforeSending(directory.directChat(id, signal)) : id;
  }

  async function post({ content, buttons, signal }: SendRequest, { channel, thread }: Place): Promise<SentMessage> {
    const body = buttons?.length ? withButtons(toMrkdwn(content), buttons) : toPost(content);
    const { ts } = await client.call("chat.postMessage", signal, (api) =>
      api.chat.postMessage({ channel, thread_ts: thread, ...body, ...AS_WRITTEN }),
    );
    return { messageId: ts };
  }

  /** Nobody sees the file yet. Resolves with its ID. */
  async function store(media: Media, signal: AbortSignal): Promise<string> {
    const filename = await fileNameOf(media);
    const body = Buffer.from(media.data, "base64");
    const { file_id: id = "", upload_url: url = "" } = await client.call("files.getUploadURLExternal", signal, (api) =>
      api.files.getUploadURLExternal({ filename, length: body.length }),
    );
    const { dispatcher } = client.route;
    const response = await fetchFrom("Slack's file upload", url, { method: "POST", body, signal, dispatcher });
    await response.body?.cancel();
    if (!response.ok) throw statusError(response, `Slack refused a file upload (${response.status})`);
    return id;
  }

  /** Slack does not name the message that it makes. */
  async function upload({ content, signal }: SendRequest, media: Media, { channel, thread }: Place): Promise<object> {
    const files: [{ id: string }] = [{ id: await beforeSending(store(media, signal)) }];
    const shared = { files, channel_id: channel, initial_comment: toMrkdwn(content) || undefined };
    await client.call("files.completeUploadExternal", signal, (api) =>
      api.files.completeUploadExternal(thread === undefined ? shared : { ...shared, thread_ts: thread }),
    );
    return {};
  }

  const status = new Status({ client, channelOf, typingReaction, extras });

  return {
    async send(request) {
      const thread = threadOf(request);
      const place = { channel: await channelOf(request), thread };
      const sent = await (request.media ? upload(request, request.media, place) : post(request, place));
      if (thread !== undefined) directory.notePost(place.channel, thread);
      status.notePost(request);
      return sent;
    },

    async edit(request) {
      const channel = await channelOf(request);
      const edit = { channel, ts: request.messageId, text: toMrkdwn(request.content), ...AS_WRITTEN };
      await client.call("chat.update", request.signal, (api) => api.chat.update(edit));
    },

    async delete(request) {
      const message = { channel: await channelOf(request), ts: request.messageId };
      await client
        .call("chat.delete", request.signal, (api) => api.chat.delete(message))
        .catch((error: unknown) => {
          if (!(error instanceof Refusal && error.code === "message_not_found")) throw error;
        });
    },

    async removeButtons(request) {
      const { messageId: ts, signal } = request;
      const channel = await channelOf(request);
      // An update has to repeat the text.
      const message = await client.call("conversations.replies", signal, (api) => findMessage(api, channel, ts));
      if (!message) return;
      const edit = { channel, ts, ...withoutButtons(message), ...AS_WRITTEN };
      await client.call("chat.update", signal, (api) => api.chat.update(edit));
    },

    react: async (request) => react(client, await channelOf(request), request),
    typing: (request) => status.show(request),
    stopTyping: (request) => status.clear(request),
  };
}
