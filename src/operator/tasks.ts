import type { AgentStore } from "../../storage/agent/store.ts";
import type { Approval, Chat, Review, TakeoverTask, Task, TaskOf } from "../../storage/agent/tasks.ts";
import type { ApprovalView, DraftView, TakeoverView, TaskView } from "../../visualizations/console/task-protocol.ts";
import { recipientInWords } from "../agent/tasks/reviews.ts";
import { chatInWords, originInWords } from "../agent/tasks/wording.ts";

export const chatName = ({ address, peer }: Chat): string => `${address.channel}:${peer.id}`;

function taskView({ code: id, sessionKey, createdAt, chat, sender, outcome }: Task): TaskView {
  const { channel, accountId } = chat.address;
  const answer = outcome && { answeredBy: outcome.by, answeredAt: outcome.at, reason: outcome.reason };
  return {
    id,
    sessionKey,
    status: outcome?.status ?? "waiting",
    createdAt,
    channel,
    accountId,
    peer: chat.peer,
    sender,
    ...answer,
  };
}

export function approvalView(task: Approval): ApprovalView {
  const { tool, expiresAt } = task;
  return { ...taskView(task), tool, arguments: task.arguments, from: originInWords(task), expiresAt };
}

export function draftView(task: Review): DraftView {
  const { text, files, outcome } = task;
  return { ...taskView(task), to: recipientInWords(task), text, files, sentText: outcome?.text };
}

export function takeoverView(task: TakeoverTask): TakeoverView {
  const { chat, takenBy, reason: handoffReason, lapseMs, renewedAt = task.createdAt } = task;
  const lapsesAt = lapseMs > 0 && !task.outcome ? renewedAt + lapseMs : undefined;
  return {
    ...taskView(task),
    chat: chatName(chat),
    with: chatInWords(chat),
    takenBy,
    handoffReason,
    lapseSeconds: lapseMs / 1000,
    lapsesAt,
  };
}

export interface TaskQuery {
  now: number;
  limit: number;
  /** The newest, answered or not. Otherwise the oldest that wait. */
  all?: boolean;
}

/** Oldest first. */
export function tasksIn<Kind extends Task["kind"]>(
  stores: readonly AgentStore[],
  kind: Kind,
  query: TaskQuery,
): TaskOf<Kind>[] {
  const { now, limit, all } = query;
  const found = stores
    .filter(({ tasks }) => tasks.exist)
    .flatMap(({ tasks }) => (all ? tasks.newest(kind, limit).reverse() : tasks.open(kind, now, limit)))
    .sort((a, b) => a.createdAt - b.createdAt);
  return all ? found.slice(-limit) : found.slice(0, limit);
}

/** By their paths under `/api`. */
export const TASK_LISTS = {
  approvals: (stores: readonly AgentStore[], query: TaskQuery) => tasksIn(stores, "approval", query).map(approvalView),
  drafts: (stores: readonly AgentStore[], query: TaskQuery) => tasksIn(stores, "review", query).map(draftView),
  takeovers: (stores: readonly AgentStore[], query: TaskQuery) => tasksIn(stores, "takeover", query).map(takeoverView),
};
