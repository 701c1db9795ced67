import type { ChannelTraits } from "../../channels/traits.ts";
import { agentText, type Attachment, type InboundMessage, sourceKey, spokenText } from "../../machines/message.ts";
import { mayQuote } from "../agent/framing/context.ts";
import type { Config } from "../config/schema.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Bans } from "../rules/access/bans.ts";
import { contextFilter } from "../rules/access/visibility.ts";
import { filesIn } from "./events/versions.ts";

/** A transcript is not paid for twice, and one that failed is tried again. */
const asNew = (file: Attachment): Attachment =>
  spokenText(file) === undefined ? { ...file, transcript: undefined } : file;

export function withoutQuote(message: InboundMessage): InboundMessage {
  const { ReplyToId: _id, ReplyToSender: _sender, ReplyToBody: _body, ReplyToAttachments: _files, ...rest } = message;
  return rest;
}

/** Drops a quote of someone who is banned, with its files. Where a platform does not name the author, their stored message does. */
export function withoutBannedQuote(scope: Scope, bans: Bans, message: InboundMessage): InboundMessage {
  const { ReplyToId: id, ReplyToSender: named } = message;
  if ((id === undefined && !named) || bans.isEmpty()) return message;
  const rest = withoutQuote(message);
  const [stored] = id === undefined ? [] : scope.stored.messages.versions(sourceKey(message), String(id));
  return [named, stored?.message.sender].some((sender) => bans.of({ ...rest, sender })) ? rest : message;
}

/** Fills in from storage what a platform leaves out of a reply, and drops files that the model may not be shown. */
export function withQuoted(
  scope: Scope,
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
): InboundMessage {
  const { ReplyToId, ReplyToBody, ReplyToSender, ReplyToAttachments: given } = message;
  if (ReplyToId === undefined && !given) return message;
  const versions = ReplyToId === undefined ? [] : scope.stored.messages.versions(sourceKey(message), String(ReplyToId));
  // Of a refused message only an excerpt is kept, and nothing of it is for the model.
  const shown = versions.filter((one) => one.prompt && one.message.revised !== "deleted");
  const stored = shown.at(-1)?.message;
  const files = filesIn(shown);
  const hasTranscript = files?.some((file) => spokenText(file) !== undefined);
  const filled: InboundMessage = {
    ...message,
    ReplyToBody: ReplyToBody ?? (stored && agentText(stored)),
    ReplyToSender: ReplyToSender ?? stored?.sender,
    ReplyToAttachments: (hasTranscript || !given?.length ? files : given)?.map(asNew),
  };
  return mayQuote(filled, contextFilter(config, traits, message))
    ? filled
    : { ...filled, ReplyToAttachments: undefined };
}
