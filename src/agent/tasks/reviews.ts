import { type Address, isSameChat } from "../../../machines/message.ts";
import type { OutboxEntry } from "../../../storage/agent/outbox.ts";
import type { Answer, Review } from "../../../storage/agent/tasks.ts";
import { setFate, settleReply } from "../../decisions/fates.ts";
import type { Scope, StepPayload } from "../../decisions/scope.ts";
import { appendEntry } from "../../decisions/session.ts";
import { answerButtons } from "../../outbound/buttons.ts";
import { hold, post, postHeld } from "../../outbound/outbox.ts";
import { chunkOptions, chunksOf } from "../../outbound/reply-chunks.ts";
import { startOf } from "../../outbound/text/chunks.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { postedLine } from "../chat-lines.ts";
import { quotedLines } from "../framing/escape.ts";
import type { SessionPorts } from "../ports.ts";
import { textPart } from "../prompt/messages.ts";
import { freshen } from "../resets.ts";
import { isInWindow } from "../reword.ts";
import { Turn } from "../turn.ts";
import { changeEntries, finalEntries } from "../unsent.ts";
import { codeBlock, type Notice, tellApprovers } from "./approvers.ts";
import { closeTask, type EffectOf, newTask, openTask, saveTask } from "./tasks.ts";
import { chatInWords } from "./wording.ts";

type Status = "sent" | "edited" | "discarded" | "withdrawn";

const QUOTED_LENGTH = 80;
const ENDINGS: Record<Status, string> = {
  sent: "has been sent",
  edited: "was changed by the reviewer. This was sent in its place",
  discarded: "was discarded, so nobody in the chat has read it",
  withdrawn: "was withdrawn, so nobody in the chat has read it",
};

export function recipientInWords({ chat, address }: Pick<Review, "chat" | "address">): string {
  return isSameChat(address, chat.address) ? chatInWords(chat) : `${address.channel}:${address.to}`;
}

function requestOf(task: Review): Notice {
  const { code, text, files } = task;
  const markdown = [
    `Draft ${code}, a reply to ${codeSpan(recipientInWords(task))}, waits for review:`,
    ...(text === "" ? [] : [codeBlock(text)]),
    ...(files.length > 0 ? [`Files: ${files.map(codeSpan).join(", ")}`] : []),
    `Send it with \`/approve ${code}\`, or discard it with \`/deny ${code}\`. To edit it, use the console's Inbox.`,
  ].join("\n\n");
  return { markdown, buttons: answerButtons(code, "Send", "Discard") };
}

export function holdForReview(
  scope: Scope,
  effect: EffectOf<"holdForReview">,
  { held }: StepPayload,
  ports: SessionPorts,
): void {
  if (!held) throw new Error("The reply that is to be held did not come with its event");
  const turn = Turn.inScope(ports.setups, scope, effect.lead);
  const { kind, chunks, text, address = turn.address, peer } = held;
  const sends = hold(scope, turn.reply(kind, chunks, address, { isAutomatic: false }));
  const entries = kind === "final" ? finalEntries(scope, turn.id) : [];
  changeEntries(scope, entries, { unsent: "held" });
  const files = chunks.flatMap(({ media }) => (media ? (media.fileName ?? media.kind) : []));
  const task: Review = {
    kind: "review",
    ...newTask(scope, effect.task, turn.id),
    text,
    files,
    address,
    sends,
    entries,
  };
  saveTask(scope, task);
  // Even if its reader is a reviewer, the chat that it is for must not get it unreviewed.
  tellApprovers(
    scope,
    ports,
    task,
    requestOf(task),
    isSameChat(address, task.chat.address) ? task.chat : { address, peer },
  );
}

/** The reviewer's text goes first, with the reply's reference and buttons, and then the reply's files. */
function postEdited(
  scope: Scope,
  task: Review,
  held: OutboxEntry[],
  { by, text = "" }: Answer,
  { setups }: SessionPorts,
): void {
  const { address, messageId } = task;
  const turn = Turn.inScope(setups, scope, messageId);
  const [first] = held;
  const content = {
    markdown: text,
    prefix: turn.prefix(turn.models[0], address),
    replyTo: first?.chunk.replyTo === undefined ? undefined : { id: first.chunk.replyTo, always: false },
    buttons: held.findLast(({ chunk }) => chunk.buttons)?.chunk.buttons,
  };
  const chunks = chunksOf(content, chunkOptions(turn.config, turn.setup.channels, address));
  // A file that follows the note of an overflow is the model's text.
  const wholeText = held.find(
    ({ chunk }, at) => chunk.media && held.slice(0, at + 1).some((one) => one.chunk.overflow),
  );
  const files = held.filter((entry) => entry.chunk.media && entry !== wholeText);
  callOff(
    scope,
    held.filter((entry) => !files.includes(entry)),
    "discarded",
  );
  const kind = first?.kind === "forward" ? "forward" : "final";
  post(scope, turn.reply(kind, chunks, address, { name: by, isAutomatic: false }));
  postHeld(scope, files);
}

function callOff(scope: Scope, held: OutboxEntry[], status: "discarded" | "withdrawn"): void {
  for (const { address: _address, chunk: _chunk, ...state } of held)
    scope.updateOutbox(state, { status, settledAt: scope.now });
}

/** A final is corrected where it stands. Of any other reply, and of one that only a summary has, the model gets a note. */
function tellModel(
  scope: Scope,
  { entries, text, messageId, chat, address }: Review,
  status: Status,
  answer?: Answer,
): void {
  const unsent = status === "discarded" || status === "withdrawn" ? status : undefined;
  if (answer?.text === undefined) changeEntries(scope, entries, { unsent });
  else {
    changeEntries(scope, entries.slice(0, -1), { unsent, unspoken: true, content: [] });
    changeEntries(scope, entries.slice(-1), { unsent, content: [textPart(answer.text)], editedBy: answer.by });
  }
  const isForgotten = (scope.messageState(messageId)?.entryId ?? 0) < (scope.lastEntry("reset")?.id ?? 0);
  const isCorrected = isInWindow(scope, entries.at(-1)) && !answer?.reason;
  const place = { channel: chat.address.channel, peerId: chat.peer.id };
  if (isForgotten && answer && !unsent && isSameChat(address, chat.address))
    appendEntry(
      scope,
      null,
      postedLine(chat.peer, { channel: place.channel, sender: answer.by, text: answer.text ?? text }),
    );
  if (isCorrected || isForgotten) return;
  const reason = answer?.reason ? `. The reviewer's reason: ${JSON.stringify(answer.reason)}` : "";
  const note = `[Your message ${JSON.stringify(startOf(text, QUOTED_LENGTH))}, which was held for review, ${ENDINGS[status]}${reason}.]`;
  const words = answer?.text === undefined ? "" : `\n${quotedLines(answer.text)}`;
  appendEntry(scope, null, { role: "marker", side: "user", text: note + words, place });
}

export function endReview(
  scope: Scope,
  effect: EffectOf<"endReview">,
  answer: Answer | undefined,
  ports: SessionPorts,
): void {
  const task = openTask(scope, "review", effect.task);
  if (!task) return;
  const held = task.sends.map((id) => scope.stored.outbox.get(id));
  const sent = answer?.text === undefined ? "sent" : "edited";
  const status = ({ send: sent, discard: "discarded", withdraw: "withdrawn" } as const)[effect.answer];
  if (effect.answer === "send") freshen(scope, ports.setups.current, scope.contentOf(task.messageId).message);
  if (status === "discarded" || status === "withdrawn") callOff(scope, held, status);
  else if (answer?.text === undefined) postHeld(scope, held);
  else postEdited(scope, task, held, answer, ports);
  closeTask(scope, task, status, answer);
  tellModel(scope, task, status, answer);
  if (answer && scope.messageState(task.messageId)?.fate === "replying")
    setFate(scope, task.messageId, { fate: "replying", reason: `its reply was ${status} by ${answer.by}` });
  else settleReply(scope, task.messageId);
}

/** Withdraws the session's held replies that `where` picks, by the chat and the message that they answer. */
export function withdrawReviews(scope: Scope, where: (reply: { address: Address; turn: number }) => boolean): void {
  if (!scope.host.router.snapshotOf(scope).context.reviews) return;
  for (const { kind, code, chat, messageId } of scope.stored.tasks.openOf(scope.key)) {
    if (kind === "review" && where({ address: chat.address, turn: messageId }))
      scope.send({ type: "review.answered", task: code, answer: "withdraw" });
  }
}
