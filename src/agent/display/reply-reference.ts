import { type Input, messagesOf } from "../../../machines/session/context.ts";
import type { ReplyContent } from "../../outbound/reply-chunks.ts";
import type { ReplyTarget } from "../../outbound/text/tags.ts";
import { replyToSettings } from "../../rules/reply-to.ts";
import type { Turn } from "../turn.ts";

/** The message that a post to the source should be shown as a reply to. */
export function replyReference(
  turn: Turn,
  inputs: readonly Input[],
  { tag, isFirst }: { tag?: ReplyTarget; isFirst: boolean },
): ReplyContent["replyTo"] {
  const { mode, honoursTags } = replyToSettings(turn.config, turn.traits, turn.message);
  const asked = honoursTags ? tag : undefined;
  const id = typeof asked === "object" ? asked.id : turn.message.id;
  const refers = { off: false, all: true, first: isFirst, batched: isFirst && messagesOf(inputs).length > 1 }[mode];
  return id !== undefined && (refers || asked) ? { id, always: mode === "all" } : undefined;
}
