import type { Peer } from "../../machines/message.ts";
import type { Json } from "../../machines/transcript.ts";

// What waits for a person, as the CLI, the API and the console show it.

export interface TaskView {
  id: string;
  sessionKey: string;
  status:
    | "waiting"
    | "approved"
    | "denied"
    | "expired"
    | "withdrawn"
    | "sent"
    | "edited"
    | "discarded"
    | "released"
    | "lapsed";
  createdAt: number;
  channel: string;
  accountId: string;
  peer: Peer;
  sender?: { id: string; name?: string };
  answeredBy?: string;
  answeredAt?: number;
  reason?: string;
}

export interface ApprovalView extends TaskView {
  tool: string;
  arguments: Json;
  /** Who asked and where, in words. */
  from: string;
  expiresAt: number;
}

export interface DraftView extends TaskView {
  /** Who gets it, in words. */
  to: string;
  text: string;
  files: string[];
  /** What was sent in its place. */
  sentText?: string;
}

export interface TakeoverView extends TaskView {
  /** As `--chat` takes it. */
  chat: string;
  with: string;
  /** Unset while a handoff waits for somebody. */
  takenBy?: string;
  /** Why the model asked for a person. */
  handoffReason?: string;
  /** 0 if it never lapses. */
  lapseSeconds: number;
  lapsesAt?: number;
}

export type Released = TakeoverView & { warning?: string };

/** One message of a chat. */
export interface Line {
  id: number;
  /** Unset for what went out in the bot's name. */
  sender?: string;
  /** Who wrote that, if the model did not. */
  postedBy?: string;
  text: string;
}

export interface ApprovalRow extends Omit<ApprovalView, "arguments"> {
  exactArguments: string;
  /** The message that led to it. */
  asked?: string;
}

export interface DraftRow extends DraftView {
  asked?: string;
  /** Its chat has written again since. */
  isOutdated: boolean;
}

export interface TakeoverRow extends TakeoverView {
  /** The end of the chat, oldest first. */
  lines: Line[];
  /** The last word there is a request. */
  isOwed: boolean;
}

/** The oldest of each kind, and how many more there are. */
export interface OpenTasks {
  approvals: { rows: ApprovalRow[]; more: number };
  drafts: { rows: DraftRow[]; more: number };
  takeovers: { rows: TakeoverRow[]; more: number };
  /** For one session: the chat that wrote last, if nobody has it. */
  free?: Pick<TakeoverView, "chat" | "with">;
}

type InChat = { key: string; chat?: string };

export interface TaskMethods {
  "console.approveCall": { params: { id: string }; result: ApprovalView };
  "console.denyCall": { params: { id: string; reason?: string }; result: ApprovalView };
  "console.sendDraft": { params: { id: string; text?: string }; result: DraftView };
  "console.discardDraft": { params: { id: string; reason?: string }; result: DraftView };
  "console.takeOver": { params: InChat; result: TakeoverView };
  "console.reply": {
    params: InChat & { text: string; idempotencyKey?: string };
    result: { status: "sent" | "queued" | "failed"; error?: string };
  };
  "console.release": { params: InChat; result: Released };
}
