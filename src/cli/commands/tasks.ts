import type { ApprovalView, DraftView, TakeoverView } from "../../../visualizations/console/task-protocol.ts";
import { durationInWords, exactArguments } from "../../agent/tasks/wording.ts";
import { TASK_LISTS, type TaskQuery } from "../../operator/tasks.ts";
import { operate } from "../operate.ts";
import { report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingAgents } from "../reading.ts";
import { reportSend, textOf } from "./send.ts";

type ListOptions = ReportOptions & { all?: boolean; limit?: number };
type NoOptions = ReportOptions & { reason?: string };
type ChatOptions = ReportOptions & { chat?: string };

const GOES_ON = "A running gateway goes on with it now, and a stopped one when it starts.";
const by = `${process.env.USER ?? process.env.USERNAME ?? "the operator"} (CLI)`;

const queryOf = ({ all, limit }: ListOptions): TaskQuery => ({
  all,
  limit: limit ?? (all ? 50 : 1_000_000),
  now: Date.now(),
});

/** Only a heading starts at the margin, so nobody's text can pass for one. */
const indented = (text: string): string => text.replace(/^/gm, "    ");

function statusOf({ status, answeredBy, reason }: ApprovalView | DraftView | TakeoverView): string {
  return `${status}${answeredBy ? ` by ${answeredBy}` : ""}${reason ? `: ${JSON.stringify(reason)}` : ""}`;
}

function describeApproval(approval: ApprovalView): string {
  const { id, tool, from, createdAt, expiresAt, status } = approval;
  const state = status === "waiting" ? `expires ${timestamp(expiresAt)}` : statusOf(approval);
  return `${id}  ${tool}  for ${from}  ${timestamp(createdAt)}  ${state}\n${indented(exactArguments(approval.arguments))}`;
}

function describeDraft(draft: DraftView): string {
  const { id, to, createdAt, text, sentText, files } = draft;
  const lines = [sentText ?? text, ...files.map((name) => `[file: ${name}]`)];
  return `${id}  to ${to}  ${timestamp(createdAt)}  ${statusOf(draft)}\n${indented(lines.join("\n"))}`;
}

export async function listApprovals(options: ListOptions): Promise<void> {
  const found = await readingAgents(options, (stores) => TASK_LISTS.approvals(stores, queryOf(options)));
  report(options, found, () => found.map(describeApproval).join("\n\n") || "No tool call waits for approval.");
}

export async function approve(id: string, options: ReportOptions): Promise<void> {
  const result = await operate(options, "approvals/approve", { id, by });
  report(options, result, ({ tool, from }) => `Approved ${tool} for ${from}. ${GOES_ON}`);
}

export async function deny(id: string, options: NoOptions): Promise<void> {
  const result = await operate(options, "approvals/deny", { id, by, reason: options.reason });
  report(options, result, ({ tool, from }) => `Denied ${tool} for ${from}. The model is told.`);
}

export async function listDrafts(options: ListOptions): Promise<void> {
  const found = await readingAgents(options, (stores) => TASK_LISTS.drafts(stores, queryOf(options)));
  report(options, found, () => found.map(describeDraft).join("\n\n") || "No reply waits for review.");
}

export async function sendDraft(id: string, options: ReportOptions): Promise<void> {
  const result = await operate(options, "drafts/send", { id, by });
  report(options, result, ({ to }) => `The draft is in the outbox for ${to}. ${GOES_ON}`);
}

export async function editDraft(id: string, words: string[], options: ReportOptions): Promise<void> {
  const result = await operate(options, "drafts/send", { id, by, text: await textOf(words) });
  report(options, result, ({ to }) => `Your text is in the outbox for ${to}. ${GOES_ON}`);
}

export async function discardDraft(id: string, options: NoOptions): Promise<void> {
  const result = await operate(options, "drafts/discard", { id, by, reason: options.reason });
  report(options, result, ({ to }) => `Discarded the draft. Nothing was sent to ${to}.`);
}

export async function listTakeovers(options: ListOptions): Promise<void> {
  const found = await readingAgents(options, (stores) => TASK_LISTS.takeovers(stores, queryOf(options)));
  report(options, found, () => {
    if (found.length === 0) return "No chat is taken over, and none waits for a person.";
    const rows = found.map((one) => [
      one.sessionKey,
      one.with,
      one.status === "waiting" ? (one.takenBy ?? "nobody yet") : statusOf(one),
      one.lapsesAt === undefined ? "" : timestamp(one.lapsesAt),
      one.handoffReason ?? "",
    ]);
    return table([["KEY", "CHAT", "WHO", "LAPSES", "THE MODEL'S REASON"], ...rows]);
  });
}

export async function takeover(key: string, options: ChatOptions & { lapse?: number }): Promise<void> {
  const result = await operate(options, "sessions/takeover", {
    key,
    by,
    chat: options.chat,
    lapseSeconds: options.lapse,
  });
  report(options, result, ({ lapsesAt, lapseSeconds }) => {
    const lapse =
      lapsesAt === undefined ? "" : `, or until you have not replied for ${durationInWords(lapseSeconds * 1000)}`;
    return `You have the chat with ${result.with}. The model stays out of it until \`chartroom sessions release\`${lapse}.`;
  });
}

export async function reply(key: string, words: string[], options: ChatOptions): Promise<void> {
  const text = await textOf(words);
  reportSend(options, await operate(options, "sessions/reply", { key, by, chat: options.chat, text }));
}

export async function release(key: string, options: ChatOptions): Promise<void> {
  const result = await operate(options, "sessions/release", { key, by, chat: options.chat });
  report(options, result, ({ warning = "" }) =>
    `The model has the chat with ${result.with} back, and knows what was said. ${warning}`.trim(),
  );
}
