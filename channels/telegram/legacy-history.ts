import type { Message } from "grammy/types";
import { z } from "zod";
import type { InboundMessage } from "../../machines/message.ts";
import { jsonIn } from "../json.ts";
import type { HistoryFormat } from "../platform.ts";
import { upgradesIn } from "./cursor.ts";
import { toInbound } from "./inbound.ts";
import { Supergroups } from "./supergroups.ts";

const cached = z.object({
  version: z.literal(1),
  sourceMessage: z.looseObject({
    message_id: z.int(),
    date: z.int(),
    chat: z.looseObject({ id: z.int(), is_forum: z.boolean().optional() }),
    from: z.looseObject({ id: z.int(), username: z.string().optional() }).optional(),
  }),
  botUserId: z.int().optional(),
  threadBinding: z.object({ threadSpec: z.object({ scope: z.string(), id: z.int().optional() }) }).optional(),
  /** Unset for a message that OpenClaw saw only as a quote. */
  historyEligible: z.boolean().optional(),
});

export const historyFormat: HistoryFormat = {
  roomOf(prefix) {
    // The first part is a hash of a path, so a state directory that has been moved has each room twice.
    const [, accountId, id] = /^[^:]+:([^:]+):(-\d+):$/.exec(prefix) ?? [];
    return accountId && id ? { accountId, id } : undefined;
  },

  read(account, values, cursor) {
    const entries = values.flatMap((json) => cached.safeParse(jsonIn(json)).data ?? []);
    const id = entries.findLast(({ botUserId }) => botUserId)?.botUserId ?? 0;
    const username = entries.findLast(({ sourceMessage }) => sourceMessage.from?.id === id)?.sourceMessage.from
      ?.username;
    const viewer = { bot: { account, supergroups: new Supergroups(account) }, me: { id, username: username ?? "" } };
    for (const upgrade of upgradesIn(cursor)) viewer.bot.supergroups.add(upgrade);
    // The bot's own messages do not say so, and would be taken for outside the General topic.
    const isForum = entries.findLast(({ sourceMessage }) => sourceMessage.chat.is_forum !== undefined)?.sourceMessage
      .chat.is_forum;

    const messages: InboundMessage[] = [];
    let unreadable = values.length - entries.length;
    for (const { sourceMessage, threadBinding, historyEligible } of entries) {
      if (!historyEligible) continue;
      const thread = threadBinding?.threadSpec;
      const topic = thread?.scope === "forum" && { is_topic_message: true, message_thread_id: thread.id };
      const message = { ...sourceMessage, ...topic, chat: { is_forum: isForum, ...sourceMessage.chat } };
      try {
        const inbound = toInbound(message as Message, viewer);
        if (inbound) messages.push(inbound);
      } catch {
        unreadable++;
      }
    }
    return { messages, unreadable };
  },
};
