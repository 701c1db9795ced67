import type { StateValue } from "xstate";
import type { ModelFailure } from "../../machines/failure.ts";
import type { Fate, Verdict } from "../../machines/fate.ts";
import type { SessionContext } from "../../machines/session/context.ts";
import type { SessionChoice } from "../chat/protocol.ts";
import type { BanLists, BlockMethods } from "./block-protocol.ts";
import type { JobMethods, JobPage, JobQuery } from "./job-protocol.ts";
import type { OpenTasks, TaskMethods } from "./task-protocol.ts";
import type { UsageMethods } from "./usage-protocol.ts";

export interface ChannelRow {
  channel: string;
  accountId: string;
  state: string;
  problem?: string;
  /** Problems that leave it connected, such as a room that was lost. */
  warnings?: string[];
  /** Set while its sends fail, or wait for it to connect. */
  stuck?: StuckSends;
}

export interface StuckSends {
  unsent: number;
  /** There are more than were counted. */
  more: boolean;
  /** When the oldest that has failed an attempt was written, and what that attempt met. */
  since?: number;
  error?: string;
}

interface Person {
  channel: string;
  accountId: string;
  senderId: string;
  senderName: string | null;
}

export interface PairingRow extends Person {
  code: string;
  expiresAt: number;
}

export interface PairedRow extends Person {
  approvedAt: number;
  /** Pairing made them an owner. */
  owner: boolean;
}

export interface People {
  approved: PairedRow[];
  rejected: PairingRow[];
}

export interface Approval extends Person {
  /** There was no owner, so this sender became one. */
  owner: boolean;
  notified?: "sent" | "queued" | "failed";
  notifyError?: string;
  /** Why the approval does not let them in. */
  warning?: string;
}

export interface Rejection extends Person {
  /** From then on they can ask again. */
  until: number;
}

export interface Revocation extends Omit<Person, "accountId"> {
  accountIds: string[];
  /** Pairing had made them an owner, and they are one no more. */
  wasOwner: boolean;
  lacksOwner: boolean;
  /** Why they can write all the same. */
  warning?: string;
}

/** The fates of a message whose sender may have expected an answer, and got none. */
export const UNANSWERED_FATES = ["failed", "set_aside", "dropped", "refused", "withheld", "stopped"] as const;

/** `waiting` is the failures that have been neither retried nor dismissed. */
export type UnansweredFilter = (typeof UNANSWERED_FATES)[number] | "waiting";

/** A message that got no answer, or a send that was given up and answers no message. */
export interface UnansweredRow extends Verdict {
  /** Such as `main/12` or `main/send/7`. */
  id: string;
  at: number;
  channel: string;
  accountId: string;
  /** The ID of the chat. */
  to: string;
  room?: string;
  sender?: { id: string; name?: string; username?: string };
  /** What began a turn that nobody typed. It then has no `sender`. */
  startedBy?: string;
  /** Unset if it has no session. */
  sessionKey?: string;
  text?: string;
  /** What could not be delivered. A retry sends it again. */
  reply?: string;
  advice?: string;
  /** Why it cannot be retried. */
  obstacle?: string;
  /** How a retry would differ from what was sent. */
  caveat?: string;
  /** It counts among what waits. */
  waits: boolean;
}

export interface UnansweredPage {
  messages: UnansweredRow[];
  /** Where the next page starts, if there is one. */
  next?: string;
}

/** A count stops here, and a higher one is shown as "99+". */
export const MOST_COUNTED = 100;

export interface Overview {
  channels: ChannelRow[];
  pairing: PairingRow[];
  /** There is no owner yet, so the next sender to be approved becomes one. */
  lacksOwner: boolean;
  fates: Partial<Record<Fate, number>>;
  /** What waits for a person, by kind. The inbox's badge and the page's title show the sum. */
  waiting: Record<"approvals" | "drafts" | "takeovers" | "pairing" | "failures", number>;
}

/** A place in the list of sessions, which runs from the latest message. */
export interface SessionCursor {
  /** The `lastMessageAt` of the row before it. */
  lastInteractionAt: number;
  key: string;
  /** In a search, it is still among the sessions that were found by a name, which come first. */
  byName?: boolean;
}

export interface SessionRow {
  key: string;
  lastInteractionAt: number;
  /** It also counts a room's messages that do not address the bot. */
  lastMessageAt: number;
  /** In a search, set if it was found by a name. It holds the first few people who match. */
  found?: string[];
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
  /** Set if the sender is someone who can be blocked. */
  senderId?: string;
  /** What began a turn that nobody typed. */
  startedBy?: string;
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
  /** Why it is not getting on. */
  stuck?: string;
}

export interface ActorList {
  /** Those that are stuck come first. */
  actors: ActorRow[];
  /** How many more are running, and how many of those are stuck. */
  more: number;
  moreStuck: number;
}

export interface Views {
  overview: { params: object; data: Overview };
  sessions: { params: { query?: string; before?: SessionCursor }; data: SessionPage };
  session: { params: SessionChoice; data: SessionView };
  machine: { params: { machine: WatchedMachine }; data: ActorList };
  unanswered: {
    /** `follow` names retries, whose latest fates come as `followed`. */
    params: { fate?: UnansweredFilter; before?: string; follow?: string[] };
    data: UnansweredPage & { followed: Record<string, Verdict> };
  };
  tasks: { params: { sessionKey?: string }; data: OpenTasks };
  people: { params: object; data: People & BanLists };
  jobs: { params: JobQuery; data: JobPage };
}

export type ViewName = keyof Views;

export interface ConsoleMethods extends TaskMethods, BlockMethods, UsageMethods, JobMethods {
  "console.watch": { params: { view: ViewName; watchId: number; params: object }; result: object };
  "console.unwatch": { params: { view: ViewName }; result: object };
  "console.journal": {
    params: { sessionKey: string; before?: number };
    result: { steps: JournalStep[]; more: boolean };
  };
  "console.messages": { params: { sessionKey: string; before: number }; result: MessagePage };
  "console.approve": {
    params: Pick<PairingRow, "channel" | "accountId" | "code"> & { notify?: boolean };
    result: Approval;
  };
  "console.reject": { params: Pick<PairingRow, "channel" | "accountId" | "code">; result: Rejection };
  "console.revoke": { params: Pick<PairingRow, "channel" | "accountId" | "senderId">; result: Revocation };
  "console.retry": { params: { id: string }; result: { id: string } };
  "console.dismiss": { params: { id: string } | { all: true }; result: { dismissed: number } };
}

/** The whole of a watched view, or why it cannot be read. `now` is the gateway's clock. */
export type ViewUpdate = { view: ViewName; watchId: number; now: number } & ({ data: object } | { problem: string });

export interface ViewFrame {
  type: "event";
  event: "console.view";
  payload: ViewUpdate;
}
