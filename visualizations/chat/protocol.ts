import type { Verdict } from "../../machines/fate.ts";
import type { MediaKind } from "../../machines/message.ts";
import type { SessionState } from "../../machines/session/machine.ts";
import type { AssistantEntry, Json, Said } from "../../machines/transcript.ts";

/** A browser cannot set headers on a WebSocket, so it offers its secret as a second subprotocol, in base64url. */
export const PROTOCOL = "chartroom";
export const BEARER_PREFIX = "bearer.";

/** The gateway closes a connection that sends more in one frame. */
export const MAX_FRAME_BYTES = 1024 * 1024;

export interface ChatCall {
  id: string;
  name: string;
  arguments: Json;
}

export interface ChatFile {
  mimeType: string;
  fileName?: string;
}

/** A file that can be fetched by its entry and its place in the entry's `files`. */
export interface EntryFile extends ChatFile {
  kind: MediaKind;
  /** The message that it came with. */
  messageId?: number;
}

/** `text` is what the model is given. Where commands or a mention were taken out of that, `typed` has them too. */
export interface Wording {
  text: string;
  typed?: string;
  /** What began a turn that nobody typed, such as `the job "report"`. */
  startedBy?: string;
}

/** What the message tool offered in this chat. */
export interface ChatButtons {
  /** The text above them. */
  text: string;
  labels: string[];
  /** The index of the one that was pressed, which used them all up. */
  pressed?: number;
}

/** Where an answer is not simply what the model wrote and the chat got. */
export interface Authorship extends Pick<AssistantEntry, "unsent" | "editedBy"> {
  /** Who sent it in the bot's name, and to which chat. */
  posted?: { by: string; to: string };
}

/** A transcript entry as people read it. */
export type ChatEntry = { id: number; at: number } & (
  | { role: "user"; said: (Said & Wording)[]; files?: EntryFile[] }
  | ({ role: "assistant"; text: string; thinking: string; calls: ChatCall[] } & Authorship)
  | {
      role: "tool";
      callId: string;
      wasHeld?: true;
      name: string;
      text: string;
      isError: boolean;
      buttons?: ChatButtons;
      files?: EntryFile[];
    }
  /** With `endsRun`, it stands in for the answer that the run `runId` did not give. */
  | { role: "notice"; text: string; runId?: number; endsRun?: "failed" | "stopped" }
);

export interface ChatStatus {
  state: SessionState;
  /** Messages that no run has taken yet. */
  waiting: ({ runId: number } & Wording)[];
}

export const isRunning = ({ state }: ChatStatus): boolean => ["running", "steering", "suspended"].includes(state);

/** With neither, the default agent's main session. */
export interface SessionChoice {
  agentId?: string;
  sessionKey?: string;
}

export interface ChatHistory extends ChatStatus {
  sessionKey: string;
  entries: ChatEntry[];
  /** There are further entries in the direction that was asked for. */
  more: boolean;
}

export interface AgentInfo {
  id: string;
  name: string;
  default: boolean;
  demo: boolean;
  /** Of its main session. */
  sessionKey: string;
}

export interface ChatMethods {
  "agents.list": { params: object; result: { agents: AgentInfo[] } };
  "chat.history": { params: SessionChoice & { after?: number; before?: number; limit?: number }; result: ChatHistory };
  "chat.send": {
    params: SessionChoice & { message: string; idempotencyKey?: string };
    result: { sessionKey: string; runId: number; duplicate: boolean };
  };
  /** The result is that of the first press. With `duplicate`, that was not this one. */
  "chat.press": {
    params: SessionChoice & { entryId: number; index: number };
    result: { sessionKey: string; runId: number; index: number; duplicate: boolean };
  };
  /** The whole text of one message, as its sender wrote it. */
  "chat.text": { params: SessionChoice & { runId: number }; result: { sessionKey: string; text: string } };
  "chat.abort": { params: SessionChoice & { runId?: number }; result: { sessionKey: string } };
}

export interface ChatEvents {
  "chat.entry": { entry: ChatEntry };
  /** An entry that was sent before now reads otherwise, as when a draft is sent or edited. */
  "chat.revised": { entry: ChatEntry };
  "chat.state": ChatStatus;
  /** A new `step` starts the text afresh. */
  "chat.delta": { runId: number; step: number; text: string; thinking: string; retracts?: true };
  /** A model call failed. The run may try again. */
  "chat.modelFailure": { runId: number; detail: string };
  "chat.fate": { runId: number } & Verdict;
  "chat.pressed": { entryId: number; index: number };
  "chat.reply": { text: string; media?: ChatFile };
}

export type EventFrame = {
  [Name in keyof ChatEvents]: { type: "event"; event: Name; payload: ChatEvents[Name] & { sessionKey: string } };
}[keyof ChatEvents];

/** Goes to a connection that has asked for `agents.list`, when the config has been reloaded. */
export interface AgentsFrame {
  type: "event";
  event: "agents.changed";
  payload: ChatMethods["agents.list"]["result"];
}

export interface ProtocolError {
  /** `unavailable` is worth trying again; `invalid` is not. */
  code: "invalid" | "unavailable" | "internal";
  message: string;
}

export type ResponseFrame = { type: "res"; id: string | number | null } & (
  | { ok: true; payload: unknown }
  | { ok: false; error: ProtocolError }
);
