import { z } from "zod";
import { chatKey } from "../../../machines/message.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Approval, Chat, Review, TakeoverTask, Task, TaskOf } from "../../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { Overview } from "../../../visualizations/console/protocol.ts";
import type {
  ApprovalRow,
  DraftRow,
  Line,
  OpenTasks,
  TakeoverRow,
} from "../../../visualizations/console/task-protocol.ts";
import { textIn } from "../../agent/prompt/messages.ts";
import { textOf } from "../../agent/record-inputs.ts";
import { chatInWords, exactArguments } from "../../agent/tasks/wording.ts";
import { callsIn } from "../../agent/tools/results.ts";
import type { Gateway } from "../../gateway.ts";
import { locateSession } from "../../operator/sessions.ts";
import { chatsOf } from "../../operator/takeover.ts";
import { approvalView, draftView, takeoverView, tasksIn } from "../../operator/tasks.ts";
import { cleanFinal } from "../../outbound/text/final.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import type { View } from "./watch.ts";

const MOST_ROWS = 50;
/** Arguments and drafts are shown whole, so a list ends early once it is this long. */
const MOST_CHARACTERS = 500_000;
const MOST_LINES = 12;
const LONGEST_LINE = 2000;
/** How far back a chat is looked for in its session, which others may share. */
const LOOK_BACK = 60;

const viewParams = z.object({ sessionKey: z.string().optional() });

function askedIn({ messages }: AgentStore, { messageId }: Task): string | undefined {
  const stored = messages.find(messageId);
  return stored && shortened(textOf(stored), LONGEST_LINE);
}

function linesIn({ messages }: AgentStore, { key, address, peer }: Chat, stored: StoredEntry): Omit<Line, "id">[] {
  const { entry, turn } = stored;
  if (entry.role === "marker") {
    const { line } = entry;
    if (line?.channel !== address.channel || line.peerId !== peer.id) return [];
    return [
      line.messageId === undefined
        ? { postedBy: line.sender, text: line.text }
        : { sender: line.sender, text: line.text },
    ];
  }
  if (entry.role !== "user" && entry.role !== "assistant") return [];
  const lead = messages.find(turn ?? 0);
  if (!lead || chatKey(lead.message) !== key) return [];
  if (entry.role === "user") return entry.said.map(({ sender, text }) => ({ sender, text }));
  const wasSent = !entry.unsent && !entry.unspoken && callsIn(entry.content).length === 0;
  return wasSent ? [{ text: cleanFinal(textIn(entry.content)).text }] : [];
}

function approvalRow(store: AgentStore, task: Approval): ApprovalRow {
  const { arguments: args, ...view } = approvalView(task);
  return { ...view, exactArguments: exactArguments(args), asked: askedIn(store, task) };
}

function draftRow(store: AgentStore, task: Review): DraftRow {
  const { sessionKey, chat, createdAt, messageId } = task;
  const isOutdated = store.messages
    .newest({ sessionKey }, MOST_LINES)
    .some(
      ({ id, message, prompt, receivedAt }) =>
        id > messageId && chatKey(message) === chat.key && prompt?.kind === "request" && receivedAt >= createdAt,
    );
  return { ...draftView(task), asked: askedIn(store, task), isOutdated };
}

function takeoverRow(store: AgentStore, task: TakeoverTask, owed: Set<string>): TakeoverRow {
  const lines = store.transcript
    .latest(task.sessionKey, LOOK_BACK)
    .flatMap((stored) =>
      linesIn(store, task.chat, stored).map((line) => ({
        ...line,
        id: stored.id,
        text: shortened(line.text, LONGEST_LINE),
      })),
    )
    .filter(({ text }) => text !== "");
  return { ...takeoverView(task), lines: lines.slice(-MOST_LINES), isOwed: owed.has(task.code) };
}

const sum = (stores: AgentStore[], count: (store: AgentStore) => number): number =>
  stores.reduce((total, store) => total + (unlessDamaged(() => count(store)) ?? 0), 0);

/** A chat that its person has answered does not wait. */
export function countTasks(stores: AgentStore[]): Pick<Overview["waiting"], "approvals" | "drafts" | "takeovers"> {
  return {
    approvals: sum(stores, ({ tasks }) => tasks.countOpen("approval")),
    drafts: sum(stores, ({ tasks }) => tasks.countOpen("review")),
    takeovers: sum(stores, ({ tasks }) => tasks.owedTakeovers().length),
  };
}

function freeChatOf(store: AgentStore, key: string, open: Task[]): OpenTasks["free"] {
  const [newest] = chatsOf(store, key, LOOK_BACK);
  if (!newest || newest.chat.address.channel === WEBCHAT) return undefined;
  const isTaken = open.some(({ kind, chat }) => kind === "takeover" && chat.key === newest.chat.key);
  return isTaken ? undefined : { chat: newest.chat.key, with: chatInWords(newest.chat) };
}

function readTasks({ stores, clock }: Gateway, key: string | undefined): OpenTasks {
  const agents = key === undefined ? stores.agents() : [stores.ofSession(key)];
  const ofSession = key === undefined ? undefined : stores.ofSession(key).tasks.openOf(key);

  function list<Kind extends Task["kind"], Row>(
    kind: Kind,
    toRow: (store: AgentStore, task: TaskOf<Kind>) => Row,
  ): { rows: Row[]; more: number } {
    const own = ofSession?.filter((task): task is TaskOf<Kind> => task.kind === kind);
    const found = own ?? tasksIn(agents, kind, { now: clock.now(), limit: MOST_ROWS });
    const rows: Row[] = [];
    let room = MOST_CHARACTERS;
    for (const task of found.slice(0, MOST_ROWS)) {
      if (room <= 0) break;
      rows.push(toRow(stores.ofSession(task.sessionKey), task));
      room -= JSON.stringify(rows.at(-1)).length;
    }
    return { rows, more: (own?.length ?? sum(agents, ({ tasks }) => tasks.countOpen(kind))) - rows.length };
  }

  const owed = new Set(agents.flatMap(({ tasks }) => tasks.owedTakeovers()));
  return {
    approvals: list("approval", approvalRow),
    drafts: list("review", draftRow),
    takeovers: list("takeover", (store, task) => takeoverRow(store, task, owed)),
    free: key === undefined ? undefined : freeChatOf(stores.ofSession(key), key, ofSession ?? []),
  };
}

/** The approvals, drafts and takeovers that are open: all, or one session's. */
export function tasksView(gateway: Gateway, params: unknown): View<OpenTasks> {
  const { feed, host, stores } = gateway;
  const { sessionKey } = viewParams.parse(params);
  const key = sessionKey === undefined ? undefined : locateSession(stores.stateDir, sessionKey).key;
  return {
    subscribe(changed) {
      const listener = (event: { sessionKey: string }): void => {
        if (event.sessionKey === (key ?? event.sessionKey)) changed();
      };
      feed.on("task", listener);
      const unfollow = host.reader.follow(key ?? "all", key === undefined ? undefined : changed);
      return () => {
        feed.off("task", listener);
        unfollow();
      };
    },
    read: () => readTasks(gateway, key),
  };
}
