import type { Answer, Approval, Review, Task, TaskOutcome } from "../../../storage/agent/tasks.ts";
import type { Reader, Writer } from "../../decisions/decision.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { Stores } from "../../decisions/stores.ts";
import { UserError } from "../../errors.ts";
import type { HookChain } from "../hooks/chain.ts";
import { checkOperatorSend } from "../hooks/operator-send.ts";
import type { SessionPorts } from "../ports.ts";
import { typedCode } from "./tasks.ts";

// A person's yes or no to an approval or a held reply, from wherever it comes.

type Answerable = Approval | Review;
export type Answered = Answerable & { outcome: TaskOutcome };

export interface AnswerRequest extends Answer {
  code: string;
  isYes: boolean;
  /** Set if the answer is meant for one kind only. */
  kind?: Answerable["kind"];
}

export interface AnswerPorts {
  stores: Stores;
  reader: Reader;
  writer: Writer<SessionPorts>;
  hooks: HookChain;
}

const NOUNS = { approval: "approval", review: "draft" };

function notFound({ code, kind }: AnswerRequest): UserError {
  const what = kind ? NOUNS[kind] : "approval or draft";
  return new UserError(`There is no ${what} with the ID ${JSON.stringify(code.slice(0, 40))}.`);
}

function tooLate({ kind, code, outcome }: Answerable): UserError {
  const name = `The ${NOUNS[kind]} ${code}`;
  // A draft does not expire.
  if (!outcome && kind === "review") return new UserError(`${name} is still held: its session crashed on the answer.`);
  if (!outcome || outcome.status === "expired") return new UserError(`${name} has expired, so its call was not run.`);
  if (outcome.status === "withdrawn")
    return new UserError(`${name} was withdrawn: its turn was stopped, or a person took the chat over.`);
  return new UserError(`${name} was already answered: ${outcome.status} by ${outcome.by}.`);
}

/** The first answer wins. Any other throws, so its decision changes nothing. */
export function answerTask(scope: Scope, request: AnswerRequest): Answered {
  const { code, isYes, kind, ...answer } = request;
  const task = scope.task(code);
  if (!task || task.kind === "takeover") throw notFound(request);
  if (kind && task.kind !== kind)
    throw new UserError(`${code} is the ID of ${kind === "review" ? "an approval" : "a draft"}.`);
  if (!task.outcome) {
    const signal =
      task.kind === "approval"
        ? ({ type: "approval.answered", task: code, isApproved: isYes } as const)
        : ({ type: "review.answered", task: code, answer: isYes ? "send" : "discard" } as const);
    scope.send(signal, { answer });
  }
  const { outcome } = scope.task(code) ?? task;
  // After a crash the platform delivers the answering message again, and its sender is still owed the confirmation.
  const isOurs = task.outcome ? answer.via !== undefined && task.outcome.via === answer.via : outcome?.by !== undefined;
  if (!outcome || !isOurs) throw tooLate({ ...task, outcome });
  return { ...task, outcome };
}

/** A copy that is out of date still says which session has the task. */
async function findTask({ stores, reader }: AnswerPorts, code: string): Promise<Task | undefined> {
  const find = (): Task | undefined => stores.openAll().flatMap(({ tasks }) => tasks.find(code) ?? [])[0];
  return find() ?? reader.read("all", find);
}

export async function answer(ports: AnswerPorts, typed: AnswerRequest): Promise<Answered> {
  const request = { ...typed, code: typedCode(typed.code) };
  const found = await findTask(ports, request.code);
  if (!found) throw notFound(request);
  // The reviewer may have changed it, and it may be older than the hook.
  const isSent = found.kind === "review" && request.isYes && request.kind !== "approval" && !found.outcome;
  if (isSent && ports.hooks.has("beforeSend")) {
    const { sessionKey, address: destination, sends } = found;
    const { agentId, outbox } = ports.stores.ofSession(sessionKey);
    const files = sends.flatMap((id) => outbox.find(id)?.chunk.media ?? []);
    await checkOperatorSend(ports.hooks, { agentId, sessionKey, destination, text: request.text ?? found.text, files });
  }
  return ports.writer.request(found.sessionKey, answerTask, request);
}
