import { z } from "zod";
import type { Chunk } from "../../../machines/chunk.ts";
import { type Address, addressKey } from "../../../machines/message.ts";
import type { Json } from "../../../machines/transcript.ts";
import { isHeartbeat } from "../../../storage/agent/messages.ts";
import type { OutboxState } from "../../../storage/agent/outbox.ts";
import { Account } from "../../config/accounts.ts";
import { agentOfScope } from "../../decisions/scope-keys.ts";
import { UserError } from "../../errors.ts";
import { buttonsOf, fitsButtons } from "../../outbound/buttons.ts";
import { asMarkdown, chunkOptions, chunksOf, type ReplyContent } from "../../outbound/reply-chunks.ts";
import { withoutAllClear } from "../../outbound/text/all-clear.ts";
import { cleanFinal } from "../../outbound/text/final.ts";
import { sendPolicyFor } from "../../routing/send-policy.ts";
import { isReviewed } from "../../rules/people.ts";
import { chatAt, refusalOf, type TargetChat } from "../chats.ts";
import { AnswerBudget } from "../display/answer-budget.ts";
import { replyReference } from "../display/reply-stream.ts";
import { modelFor } from "../steps/model-for.ts";
import type { Step } from "../steps/step.ts";
import type { Turn } from "../turn.ts";
import { destinationOf, namesSource, outOfReach } from "./destination.ts";
import { fileToSend } from "./files-to-send.ts";
import { digestOf } from "./media.ts";
import {
  MESSAGE_SPEC,
  messageArguments,
  REACTING_SPEC,
  type ReactArguments,
  type SendArguments,
} from "./message-spec.ts";
import type { OfferedTool, ToolContext, TurnToolOutput } from "./tool.ts";

const HELD = "Held: a person reviews it before it is sent. Do not send it again.";
const AS_LIST = "The buttons are shown as a numbered list, so the answer may be just a number.";

/** Where a platform has no buttons, or none for these, the choices are a numbered list. */
function withChoices(
  turn: Turn,
  address: Address,
  text: string,
  labels: string[],
): Pick<ReplyContent, "markdown" | "buttons"> {
  if (labels.length === 0) return { markdown: text };
  const traits = turn.setup.channels.traits(address.channel);
  if (fitsButtons(traits, labels)) return { markdown: text, buttons: buttonsOf(turn.agentId, labels) };
  const lines = labels.map((label, index) => `${index + 1}. ${traits.parsesMarkdown ? asMarkdown(label) : label}`);
  return { markdown: `${text}\n\n${lines.join("\n")}` };
}

async function compose(step: Step, args: SendArguments, address: Address, toSource: boolean): Promise<Chunk[]> {
  const { turn, run } = step;
  const { text, replyTo: tag } = cleanFinal(args.message);
  const media = args.media === undefined ? [] : [await fileToSend(step, args.media, toSource)];
  const id = args.replyTo && turn.messageToAnswer(args.replyTo);
  const asked = id === undefined ? undefined : { id, always: false };
  const content = {
    ...withChoices(turn, address, text, args.buttons),
    media,
    prefix: turn.prefix(modelFor(step), address),
  };
  if (!toSource)
    return chunksOf({ ...content, replyTo: asked }, chunkOptions(turn.config, turn.setup.channels, address));
  const replyTo = asked ?? replyReference(turn, run.inputs, { tag, isFirst: !run.replied });
  return turn.chunks({ ...content, replyTo });
}

/** Names the parts that were lost if others arrived, so that the model does not send those again. */
function whatWasLost(sends: OutboxState[]): string {
  const lost = sends.flatMap(({ status }, index) => (status === "failed" || status === "withdrawn" ? index + 1 : []));
  return lost.length === sends.length ? "Not sent" : `Part ${lost.join(", ")} of ${sends.length} was not sent`;
}

async function composeSome(...what: Parameters<typeof compose>): Promise<Chunk[]> {
  const chunks = await compose(...what);
  if (chunks.length === 0) throw new UserError("Not sent: the message has nothing in it to show.");
  return chunks;
}

const shownOf = ({ message, buttons }: SendArguments): string =>
  [cleanFinal(message).text, ...buttons.map((label) => `[${label}]`)].join("\n");

/** The session takes it with the call's result, so a call that a crash repeats holds it only once. */
async function holdForReview(
  step: Step,
  args: SendArguments,
  address: Address,
  elsewhere: TargetChat | undefined,
): Promise<TurnToolOutput> {
  const toSource = elsewhere === undefined;
  const { text } = cleanFinal(args.message);
  const chunks = await composeSome(step, args, address, toSource);
  return {
    content: [{ type: "text", text: HELD }],
    details: { status: "held" },
    isError: false,
    sourceReply: toSource ? digestOf(text) : undefined,
    held: { kind: toSource ? "tool" : "forward", chunks, text: shownOf(args), address, peer: elsewhere?.subject.peer },
  };
}

/** By the sender's agent, or by one whose chat it is. */
function needsReview({ turn }: Step, { address, subject, sessionKeys, isCertain }: TargetChat): boolean {
  const agents = [turn.agentId, ...sessionKeys.map(agentOfScope)];
  return agents.some((agentId) => isReviewed(turn.config, agentId, address, isCertain ? subject : undefined));
}

async function send(step: Step, args: SendArguments, { callId }: ToolContext): Promise<TurnToolOutput> {
  const { turn, run, ports } = step;
  // Checked again, because a restart may have brought a stricter config.
  const tooFar = outOfReach(step, args);
  if (tooFar) throw new UserError(tooFar);
  const address = destinationOf(step, args);
  const toSource = addressKey(address) === addressKey(turn.address);
  if (run.lead.muted || !(toSource || sendPolicyFor(turn.config, turn.setup.channels, turn.agentId, address).allowed))
    throw new UserError("Not sent: the send policy denies it.");
  const elsewhere = toSource ? undefined : await chatAt(ports, turn.setup, address);
  const refusal = elsewhere && (await refusalOf(ports, turn.setup, elsewhere, turn.key));
  if (refusal) throw new UserError(`Not sent: ${refusal}.`);
  if (run.lead.reviewed || (elsewhere && needsReview(step, elsewhere)))
    return holdForReview(step, args, address, elsewhere);

  // The reply that holds the call tells it from an earlier call with the same ID.
  const callKey = `${step.store.transcript.lastWithRole(turn.key, "assistant")?.id}/${callId}`;
  const sends = (): OutboxState[] => step.store.outbox.ofTurn(turn.id).filter((row) => row.callKey === callKey);
  let ids = sends().map(({ id }) => id);
  if (ids.length === 0) {
    const chunks = await composeSome(step, args, address, toSource);
    if (toSource) AnswerBudget.ofCalls(step)?.spendBeforeFinal(chunks);
    ids = await step.post({ ...turn.reply(toSource ? "tool" : "forward", chunks, address), callKey }, shownOf(args));
  }

  const outcome = await ports.deliveries.outcome(turn.key, address, ids);
  if (outcome.status === "failed")
    throw new UserError(
      `${whatWasLost(sends())}: ${turn.hidesDetails ? "the channel did not take it" : outcome.error}`,
    );
  const text =
    outcome.status === "sent"
      ? "Sent."
      : "Queued: the channel is not answering, and it will be delivered when it does. Do not send it again.";
  const isList = args.buttons.length > 0 && !fitsButtons(turn.setup.channels.traits(address.channel), args.buttons);
  const details: Json = { status: outcome.status, channel: address.channel, to: address.to };
  const sourceReply = toSource ? digestOf(cleanFinal(args.message).text) : undefined;
  return {
    content: [{ type: "text", text: isList ? `${text} ${AS_LIST}` : text }],
    details,
    isError: false,
    sourceReply,
  };
}

/** An emoji cannot be held for review. */
function mayReact({ turn: { config, traits, address }, run }: Step): boolean {
  if (!traits.reacts || run.lead.reviewed) return false;
  return new Account(config, address.channel, address.accountId).first(({ actions }) => actions?.reactions) !== false;
}

async function react(step: Step, args: ReactArguments): Promise<TurnToolOutput> {
  const { turn, run, ports } = step;
  if (!mayReact(step)) throw new UserError("You cannot react in this chat.");
  if (run.lead.muted) throw new UserError("Not done: the send policy denies it.");
  const messageId = args.messageId ?? turn.messageToAnswer();
  if (messageId === undefined) throw new UserError("Give a messageId: this turn has no message in the chat.");
  await ports.reactions.react(turn, { messageId, emoji: args.emoji, remove: args.remove ?? undefined });
  return { content: [{ type: "text", text: "Done." }], isError: false };
}

/** Lets the model send through the outbox: to its source, or to any target that its turn may reach. */
export function messageTool(step: Step): OfferedTool {
  return {
    check(args) {
      const { data, error } = messageArguments.safeParse(args);
      if (error) return `Invalid arguments:\n${z.prettifyError(error)}`;
      // So that nobody is asked to approve what cannot be sent.
      return data.action === "send" ? outOfReach(step, data) : undefined;
    },
    staysInChat(given) {
      const args = messageArguments.parse(given);
      return args.action === "react" || namesSource(step.turn, args);
    },
    execute(given, context) {
      const args = messageArguments.parse(given);
      if (args.action === "react") return react(step, args);
      const { trigger } = step.turn.prompt;
      const message = trigger ? withoutAllClear(args.message, isHeartbeat(trigger)) : args.message;
      return send(step, { ...args, message }, context);
    },
    ...(mayReact(step) ? REACTING_SPEC : MESSAGE_SPEC),
  };
}
