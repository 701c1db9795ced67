import type { z } from "zod";
import type { InboundEvent } from "../../machines/message.ts";
import type { AccountContext, Link } from "../contract.ts";
import { unreadable } from "../shared/unreadable.ts";
import { toPress } from "./buttons.ts";
import { toChange } from "./changes.ts";
import { type Menu, toCommand } from "./commands.ts";
import { blockActions, changeCallback, messageCallback, outline, reactionCallback, slashCommand } from "./events.ts";
import { type Reader, toInbound } from "./inbound.ts";
import { toReaction } from "./reactions.ts";

/** What the acknowledgement of a slash command shows to its sender. */
type Answer = { response_type: "ephemeral"; text: string };

/** Takes an event, a press or a slash command. It resolves once that may be acknowledged. */
export type Receiver = (body: unknown) => Promise<Answer | undefined>;

interface Reading {
  event?: InboundEvent;
  answer?: Answer;
}

async function read(body: unknown, account: AccountContext, reader: Reader, menu: Menu): Promise<Reading> {
  const { type, command, event } = outline.safeParse(body).data ?? {};

  async function by<T>(
    schema: z.ZodType<T>,
    convert: (payload: T, reader: Reader) => Promise<InboundEvent | undefined>,
  ): Promise<Reading> {
    const { data, error } = schema.safeParse(body);
    if (error) return { event: unreadable("slack", account, error, { id: event?.ts, chat: event?.channel }) };
    return { event: await convert(data, reader) };
  }

  if (event?.subtype === "message_changed" || event?.subtype === "message_deleted") return by(changeCallback, toChange);
  if (event?.type === "message" || event?.type === "app_mention") return by(messageCallback, toInbound);
  if (event?.type === "reaction_added" || event?.type === "reaction_removed") return by(reactionCallback, toReaction);
  if (type === "block_actions") {
    const press = await by(blockActions, toPress);
    if (!press.event)
      account.log.warn("A press is ignored, because it is not of a button on one of the bot's messages");
    return press;
  }
  if (command === undefined) return {};
  const { data, error } = slashCommand.safeParse(body);
  if (error) return { event: unreadable("slack", account, error) };
  const { message, receipt } = await toCommand(data, menu, reader);
  return { event: message, answer: { response_type: "ephemeral", text: receipt } };
}

/** Look-ups run side by side and commits are shared, but events are handed over in the order that they came. */
export function receiverFor(link: Link, account: AccountContext, reader: Reader, menu: Menu): Receiver {
  let handedOver: Promise<unknown> = Promise.resolve();
  return async (body) => {
    link.alive();
    const handing = Promise.all([read(body, account, reader, menu), handedOver]).then(([{ event, answer }]) => ({
      stored: event && link.receive([event]),
      answer,
    }));
    // One that fails early must not let the next overtake those before it.
    handedOver = Promise.allSettled([handing, handedOver]).then(() => undefined);
    const { stored, answer } = await handing;
    await stored;
    return answer;
  };
}
