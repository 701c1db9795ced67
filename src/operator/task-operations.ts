import { z } from "zod";
import { longWait, platformId } from "../../channels/fields.ts";
import type { ApprovalView, DraftView } from "../../visualizations/console/task-protocol.ts";
import { answer, type AnswerRequest } from "../agent/tasks/answers.ts";
import { operation, type OperationPorts } from "./operation.ts";
import { releaseByKey, replyByKey, takeOverByKey } from "./takeover.ts";
import { approvalView, draftView } from "./tasks.ts";

/** All operators share one secret, so a name is only what its caller says. */
const by = z.string().trim().min(1).max(100).default("the operator (HTTP)");
const words = z.string().refine((text) => text.trim() !== "", "expected some text");
const yes = z.object({ id: z.string(), by });
const no = yes.extend({ reason: z.string().trim().max(10_000).optional() });
const chat = z.object({ key: z.string(), chat: platformId.optional(), by });

type Given = Omit<AnswerRequest, "code" | "isYes" | "kind"> & { id: string };

async function answerApproval(ports: OperationPorts, { id, ...given }: Given, isYes: boolean): Promise<ApprovalView> {
  const task = await answer(ports, { ...given, code: id, isYes, kind: "approval" });
  if (task.kind !== "approval") throw new Error(`${id} is no approval`);
  return approvalView(task);
}

async function answerDraft(ports: OperationPorts, { id, ...given }: Given, isYes: boolean): Promise<DraftView> {
  const task = await answer(ports, { ...given, code: id, isYes, kind: "review" });
  if (task.kind !== "review") throw new Error(`${id} is no draft`);
  return draftView(task);
}

/** What a person does about an approval, a draft or a takeover. */
export const TASK_OPERATIONS = {
  "approvals/approve": operation(yes, (ports, given) => answerApproval(ports, given, true)),
  "approvals/deny": operation(no, (ports, given) => answerApproval(ports, given, false)),
  "drafts/send": operation(yes.extend({ text: words.optional() }), (ports, given) => answerDraft(ports, given, true)),
  "drafts/discard": operation(no, (ports, given) => answerDraft(ports, given, false)),
  "sessions/takeover": operation(chat.extend({ lapseSeconds: longWait.optional() }), takeOverByKey),
  "sessions/reply": operation(chat.extend({ text: words, idempotencyKey: z.string().max(200).optional() }), replyByKey),
  "sessions/release": operation(chat, releaseByKey),
};
