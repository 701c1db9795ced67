import type { Address } from "./message.ts";
import type { RichText } from "./rich-text.ts";
import type { Media } from "./transcript.ts";

/** Why something is sent. */
export type ReplyKind =
  | "final"
  | "block"
  /** The message tool, to the turn's source. */
  | "tool"
  /** The message tool or an operator, to some other conversation. */
  | "forward"
  /** Reasoning and tool summaries, which accompany an answer without being one. */
  | "aside"
  /** The gateway's own words, such as a command's answer. */
  | "notice"
  /** The note that ends a reply which was too long for its chat. */
  | "cut";

export interface Button {
  label: string;
  /** Comes back with a press. It is at most 64 characters of printable ASCII. */
  value: string;
}

export interface Poster {
  name: string;
  /** No person has seen it, so it stays out of a chat that one has taken over. */
  isAutomatic?: boolean;
  /** The peer that it is for, where its target is a name that somebody else may have by now. */
  onlyTo?: string;
}

/** The part of a reply that one platform request carries. */
export interface Chunk {
  content: RichText;
  media?: Media;
  buttons?: Button[];
  replyTo?: string;
  /** A preview message that this is edited into instead of being sent. */
  replaces?: string;
  /** Draft messages to delete once this has been sent. */
  clears?: string[];
  /** This tells the reader that the reply was too long, and either follows as a file or was cut. */
  overflow?: "file" | "cut";
  pauseMs?: number;
  /** Set if it may not be its chat's own session that sends it. That session is then told of it. */
  postedBy?: Poster;
  idempotencyKey: string;
}

/** A reply on its way into the outbox, where each chunk becomes an entry. */
export interface Reply {
  kind: ReplyKind;
  address: Address;
  /** The message that it answers. */
  turn: number | null;
  /** The tool call that sent it, which finds it again if a crash makes the call repeat. */
  callKey: string | null;
  chunks: Chunk[];
}

export const postedBy = (poster: Poster, chunks: Chunk[]): Chunk[] =>
  chunks.map((chunk) => ({ ...chunk, postedBy: poster }));
