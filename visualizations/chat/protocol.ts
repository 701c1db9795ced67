import type { Verdict } from "../../machines/fate.ts";
import type { SessionState } from "../../machines/session/machine.ts";
import type { Json, Said } from "../../machines/transcript.ts";

/** A browser cannot set headers on a WebSocket, so it offers its secret as a second subprotocol, in base64url. */
export const PROTOCOL = "chartroom";
export const BEARER_PREFIX = "bearer.";

export interface ChatCall {
  name: string;
  arguments: Json;
}

export interface ChatFile {
  mimeType: string;
  fileName?: string;
}

/** What the message tool offered in this chat. */
export interface ChatButtons {
  /** The text above them. */
  text: string;
  labels: string[];
  /** The index of the one that was pressed, which used them all up. */
  pressed?: number;
}

/** A transcript entry as people read it. */
export type ChatEntry = { id: number; at: number } & (
  | { role: "user"; said: Said[] }
  | { role: "assistant"; text: string; thinking: string; calls: ChatCall[] }
  | { role: "tool"; name: string; text: string; isError: boolean; buttons?: ChatButtons }
  | { role: "notice"; text: string }
);

export interface ChatStatus {
  state: SessionState;
  /** Messages that no run has taken yet. */
  waiting: { runId: number; text: string }[];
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
  "chat.abort": { params: SessionChoice & { runId?: number }; result: { sessionKey: string } };
}

export interface ChatEvents {
  "chat.entry": { entry: ChatEntry };
  "chat.state": ChatStatus;
  /** A new `step` starts the text afresh. */
  "chat.delta": { runId: number; step: number; text: string; thinking: string; retracts?: true };
  "chat.fate": { runId: number } & Verdict;
  "chat.pressed": { entryId: number; index: number };
  "chat.reply": { text: string; media?: ChatFile };
}

export type EventFrame = {
  [Name in keyof ChatEvents]: { type: "event"; event: Name; payload: ChatEvents[Name] & { sessionKey: string } };
}[keyof ChatEvents];

export interface ProtocolError {
  /** `unavailable` is worth trying again; `invalid` is not. */
  code: "invalid" | "unavailable" | "internal";
  message: string;
}

export type ResponseFrame = { type: "res"; id: string | number | null } & (
  | { ok: true; payload: unknown }
  | { ok: false; error: ProtocolError }
);
