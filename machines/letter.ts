import type { RichText } from "./rich-text.ts";
import type { Media } from "./transcript.ts";

/** Why something is sent. */
export type LetterKind =
  | "final"
  | "block"
  /** The message tool, to the turn's source. */
  | "tool"
  /** The message tool or an operator, to some other conversation. */
  | "forward"
  /** Reasoning and tool summaries, which accompany an answer without being one. */
  | "aside"
  /** The gateway's own words, such as a command's answer. */
  | "notice";

/** The content of one platform request. */
export interface Letter {
  content: RichText;
  media?: Media;
  replyTo?: string;
  /** A preview message that this is edited into instead of being sent. */
  replaces?: string;
  /** Draft messages to delete once this has been sent. */
  clears?: string[];
  pauseMs?: number;
  idempotencyKey: string;
}
