import type { StateValue } from "xstate";
import type { ModelFailure } from "../../machines/failure.ts";
import type { Fate, Verdict } from "../../machines/fate.ts";
import type { SessionContext } from "../../machines/session/context.ts";
import type { SessionChoice } from "../chat/protocol.ts";

export interface ChannelRow {
  channel: string;
  accountId: string;
  state: string;
  problem?: string;
  /** Problems that leave it connected, such as a room that was lost. */
  warnings?: string[];
}

export interface PairingRow {
  channel: string;
  accountId: string;
  senderId: string;
  senderName: string | null;
  code: string;
  expiresAt: number;
}

export interface Overview {
  channels: ChannelRow[];
  pairing: PairingRow[];
  /** There is no owner yet, so the next sender to be approved becomes one. */
  lacksOwner: boolean;
  fates: Partial<Record<Fate, number>>;
}

/** A place in the list of sessions, which runs from the most recently used. */
export interface SessionCursor {
  lastInteractionAt: number;
  key: string;
}

export interface SessionRow extends SessionCursor {
  state: string;
  channel: string;
  label?: string;
  /** How many messages no run has taken yet. */
  waiting: number;
}

export interface SessionPage {
  sessions: SessionRow[];
  /** Where the next page starts, if there is one. */
  next?: SessionCursor;
}

/** Where an actor is, and how it got there. */
export interface Position {
  value: StateValue;
  previous?: StateValue;
  event?: string;
  /** The transitions that the event set off, as `transitionsTaken` names them. The states alone do not tell. */
  taken?: string[];
}

/** The innermost states that an actor is in. */
export function leavesOf(value: StateValue | undefined): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(leavesOf);
}

/** A session just after one event of its journal. */
export interface JournalStep extends Position {
  id: number;
  at: number;
  state: string;
  context: SessionContext;
}

export interface MessageRow {
  id: number;
  receivedAt: number;
  channel: string;
  sender: string;
  /** Cut short if it is long. */
  text: string;
  /** `chat.text` has the whole of it. */
  isCut?: true;
  inTranscript: boolean;
  /** Each fate that it has had, oldest first. */
  timeline: (Verdict & { at: number })[];
  /** What to change for another outcome. */
  advice?: string;
}

export interface MessagePage {
  messages: MessageRow[];
  more: boolean;
}

export interface SessionView extends MessagePage {
  sessionKey: string;
  agentId: string;
  /** Unset for a main session that nobody has written to. */
  row?: SessionRow;
  /** Its `id` is 0 while the journal is empty. */
  latest: JournalStep;
  /** The IDs of the messages before `messages` that have no final fate yet. */
  earlierPending: number[];
  /** How the run's last model call failed, until one succeeds. */
  failure?: ModelFailure;
}

export type WatchedMachine = "router" | "delivery" | "connection";

export interface ActorRow extends Position {
  id: string;
  /** A few numbers from its context, by label. */
  facts: Record<string, number | string>;
  deadlines: Partial<Record<string, number>>;
}

export interface Views {
  overview: { params: object; data: Overview };
  sessions: { params: { query?: string; before?: SessionCursor }; data: SessionPage };
  session: { params: SessionChoice; data: SessionView };
  machine: { params: { machine: WatchedMachine }; data: { actors: ActorRow[] } };
}

export type ViewName = keyof Views;

export interface ConsoleMethods {
  "console.watch": { params: { view: ViewName; watchId: number; params: object }; result: object };
  "console.unwatch": { params: { view: ViewName }; result: object };
  "console.journal": {
    params: { sessionKey: string; before?: number };
    result: { steps: JournalStep[]; more: boolean };
  };
  "console.messages": { params: { sessionKey: string; before: number }; result: MessagePage };
  "console.approve": {
    params: Pick<PairingRow, "channel" | "accountId" | "code"> & { notify?: boolean };
    result: { senderId: string; owner: boolean };
  };
}

/** The whole of a watched view, or why it cannot be read. `now` is the gateway's clock. */
export type ViewUpdate = { view: ViewName; watchId: number; now: number } & ({ data: object } | { problem: string });

export interface ViewFrame {
  type: "event";
  event: "console.view";
  payload: ViewUpdate;
}
