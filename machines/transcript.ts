import type { Attachment, MediaKind } from "./message.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Opaque data that a provider needs back with a part, such as the signature of a thinking block. */
export type ProviderData = Record<string, Record<string, Json>>;

export interface TextPart {
  type: "text";
  text: string;
  providerData?: ProviderData;
}

export interface ImagePart {
  type: "image";
  /** Base64. */
  data: string;
  mimeType: string;
}

export interface ThinkingPart {
  type: "thinking";
  thinking: string;
  providerData?: ProviderData;
}

export interface ToolCallPart {
  type: "toolCall";
  id: string;
  name: string;
  /** Parsed JSON, or the raw string if the model's arguments did not parse. */
  arguments: Json;
  providerData?: ProviderData;
}

/** What is kept of a PDF beside its text. */
export interface Pdf {
  pages: number;
  /** About how long the text of all its pages is, also of those that were not read. */
  textTokens: number;
  /** In base64. Missing if no provider would take it. */
  file?: { data: string };
  /** The first pages that have no text. They go with the text, not with the file. */
  pictures?: ImagePart[];
}

/** A PDF that someone sent. It is its text to whatever knows no better, and a plugin's model gets only that. */
export interface PdfPart extends TextPart {
  pdf: Pdf;
}

export type ContentPart = TextPart | ImagePart | PdfPart;

/** An image as a transcript keeps it. */
export interface EntryImage extends ImagePart {
  /** A large image as a small JPEG in base64, which is what later turns show the model. */
  smallCopy?: { data: string };
}

export type EntryPart = TextPart | EntryImage | PdfPart;
export type AssistantPart = TextPart | ThinkingPart | ToolCallPart;

export interface Usage {
  /** The whole prompt, cached tokens included. */
  input: number;
  /** Reasoning tokens included. */
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** In US dollars, if the model's price is known. */
  cost?: number;
}

export type StopReason = "stop" | "toolUse" | "length" | "refusal";

/** A file on its way out. */
export interface Media {
  kind: MediaKind;
  mimeType: string;
  fileName?: string;
  /** Base64. */
  data: string;
}

export interface ToolResult {
  /** What the model reads. */
  content: ContentPart[];
  /** For the UI, diagnostics and plugins. The model never sees it. */
  details?: Json;
  isError: boolean;
}

export interface UserMessage {
  role: "user";
  /** A line to show before the content: when the message came and, in a direct chat, from whom. */
  header?: string;
  content: ContentPart[];
}

export interface AssistantMessage {
  role: "assistant";
  content: AssistantPart[];
  provider: string;
  model: string;
  usage: Usage;
  stopReason: StopReason;
}

export interface ToolResultMessage extends ToolResult {
  role: "toolResult";
  toolCallId: string;
  toolName: string;
}

/** What a model is shown. */
export type ModelMessage = UserMessage | AssistantMessage | ToolResultMessage;

/** One inbound message as its sender wrote it. */
export interface Said {
  messageId: number;
  channel: string;
  sender: string;
  text: string;
}

/** Its content is the framed text for the model. */
export interface UserEntry extends UserMessage {
  content: EntryPart[];
  /** The same messages without framing, for people to read. */
  said: Said[];
  /** How many of those were joined into each part of the frame, where it has several. */
  parts?: number[];
  /** A room event: context rather than a request. */
  ambient?: boolean;
  /** Attachments that are not in `content` yet. */
  unfetched?: Attachment[];
}

/**
 * What is left of the history for a provider that refuses it, from most to least: its text alone, that without the
 * turns that have just failed, and the current turn.
 */
export const SHORTER_HISTORIES = ["plainText", "answeredTurns", "currentTurn"] as const;
export type ShorterHistory = (typeof SHORTER_HISTORIES)[number];

export interface AssistantEntry extends AssistantMessage {
  /** An empty final or that of a room event, which nobody saw and the model is not shown again. */
  unspoken?: boolean;
  /**
   * Why the chat does not have it: it waits for review, a reviewer discarded it or it was withdrawn, or policy kept it.
   * Text is `interim` if it came with tool calls, and blocks were not being sent.
   */
  unsent?: "held" | "discarded" | "withdrawn" | "withheld" | "interim";
  /** Its turn had the private files, so turns without them are not shown its thinking, or its calls on the workspace. */
  isPrivate?: true;
  /** The reviewer whose words these are. They were sent in place of the model's. */
  editedBy?: string;
  /** All that the model could be shown of the entries before this one. Later requests show no more of them. */
  history?: ShorterHistory;
}

export interface ToolResultEntry extends ToolResultMessage {
  content: EntryPart[];
  /** Files that go out with the final. */
  media?: Media[];
}

/** A message of a chat that no run took or wrote, without framing. */
export interface ChatLine extends Omit<Said, "messageId"> {
  /** The chat's peer. */
  peerId: string;
  /** Set on one that came in. Any other went out in the bot's name. */
  messageId?: number;
  /** It came in before a takeover, and did not address the bot. */
  isOverheard?: true;
  /** Equal if a crash makes a send repeat. */
  sendKey?: string;
}

/** The gateway tells the model something: a run was cut short, or a reply never arrived. */
export interface MarkerEntry {
  role: "marker";
  /** Which side of the conversation it is shown on. A marker for a missing answer stands in the assistant's place. */
  side: "user" | "assistant";
  text: string;
  /** Set if it tells of something that was said in a chat without the model. */
  line?: ChatLine;
  /** The chat that any other marker is about, if it is about one. */
  place?: Pick<ChatLine, "channel" | "peerId">;
}

/** The gateway told people something, such as a command's answer. The model does not see it. */
export interface NoticeEntry {
  role: "notice";
  text: string;
}

export interface CompactionEntry {
  role: "compaction";
  summary: string;
  /** The first entry that the model still sees beside the summary. */
  firstKeptId: number;
  tokensBefore: number;
  /** What writing the summary cost. */
  usage: Usage;
}

export interface ResetEntry {
  role: "reset";
  reason: string;
}

export type TranscriptEntry =
  | UserEntry
  | AssistantEntry
  | ToolResultEntry
  | MarkerEntry
  | NoticeEntry
  | CompactionEntry
  | ResetEntry;
