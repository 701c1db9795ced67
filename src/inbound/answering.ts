import { type InboundMessage, sourceKey } from "../../machines/message.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { answer, type Answered, type AnswerPorts } from "../agent/tasks/answers.ts";
import { recipientInWords } from "../agent/tasks/reviews.ts";
import { personInWords } from "../agent/tasks/wording.ts";
import { Turn } from "../agent/turn.ts";
import { addMessage, setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { UserError } from "../errors.ts";
import { asMarkdown } from "../outbound/reply-chunks.ts";
import { codeSpan } from "../outbound/text/code-span.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { acknowledge } from "./acknowledge.ts";
import type { AnswerCommand } from "./commands/answer.ts";
import { asDuplicate, type Receipt } from "./placement.ts";

// An approver's command concerns another session than the one that it is routed to. That one decides first, and then
// the command is stored with its confirmation. If a crash comes between, the platform delivers the command again.

function confirmationOf(task: Answered): string {
  const { status } = task.outcome;
  if (task.kind === "approval")
    return `${status === "approved" ? "Approved" : "Denied"} ${codeSpan(task.tool)} (${task.code}).`;
  return `${status === "discarded" ? "Discarded" : "Sending"} the reply to ${codeSpan(recipientInWords(task))} (${task.code}).`;
}

/** It is no interaction: the approver's own session, and its last route, stay as they are. */
export function storeAnswer(
  scope: Scope,
  { message, reply }: { message: InboundMessage; reply: string },
  { setups }: SessionPorts,
): Receipt {
  const duplicate = asDuplicate(scope, message);
  if (duplicate) return duplicate;
  const reason = "it is an approver's answer";
  const { id } = addMessage(scope, { message }, { fate: "received", reason });
  const turn = Turn.inScope(setups, scope, id);
  acknowledge(scope, turn, false);
  turn.postNotice(scope, reply);
  setFate(scope, id, { fate: "replying", reason });
  return { id, duplicate: false };
}

type AnsweringPorts = Omit<AnswerPorts, "hooks"> & Pick<SessionPorts, "setups">;

async function replyTo(ports: AnsweringPorts, message: InboundMessage, command: AnswerCommand): Promise<string> {
  if ("problem" in command) return command.problem;
  const { channel, sender, id } = message;
  const by = channel === WEBCHAT ? "the operator (WebChat)" : personInWords(channel, sender);
  try {
    return confirmationOf(
      await answer({ ...ports, hooks: ports.setups.hooks }, { ...command, by, via: id && sourceKey(message) + id }),
    );
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { parsesMarkdown } = ports.setups.current.channels.traits(channel);
    return parsesMarkdown ? asMarkdown(error.message) : error.message;
  }
}

export async function takeAnswer(
  ports: AnsweringPorts,
  sessionKey: string,
  message: InboundMessage,
  command: AnswerCommand,
): Promise<Receipt> {
  return ports.writer.request(sessionKey, storeAnswer, { message, reply: await replyTo(ports, message, command) });
}
