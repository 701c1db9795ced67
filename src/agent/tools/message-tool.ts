import { z } from "zod";
import { platformId } from "../../../channels/fields.ts";
import type { Chunk } from "../../../machines/chunk.ts";
import { type Address, addressKey } from "../../../machines/message.ts";
import type { Json, Media } from "../../../machines/transcript.ts";
import type { OutboxState } from "../../../storage/agent/outbox.ts";
import { chunkOptions, chunksOf } from "../../outbound/reply-chunks.ts";
import { cleanFinal } from "../../outbound/text/final.ts";
import { sendPolicyFor } from "../../routing/send-policy.ts";
import { resolveTarget } from "../../routing/targets.ts";
import { replyReference } from "../display/reply-stream.ts";
import { readWindow } from "../prompt/window.ts";
import { modelFor } from "../steps/model-for.ts";
import type { Step } from "../steps/step.ts";
import { digestOf, findToolMedia, isToolMedia } from "./media.ts";
import type { OfferedTool, TurnToolOutput } from "./tool.ts";

const FIELDS = {
  message: "The text to send, in Markdown.",
  media: "A file to attach: a path in your workspace, a public URL, or a reference from a tool result.",
  target: "Another chat to send to. Leave it out to send to this one.",
  channel: "The target's channel, if it is not this one.",
  accountId: "The account to send from.",
  replyTo: "The ID of a message to reply to.",
  threadId: "The thread or topic to send in.",
};

export const MESSAGE_SPEC = {
  name: "message",
  description: "Sends a chat message. Without a target it goes to the conversation that you are answering.",
  inputSchema: {
    type: "object",
    properties: {
      action: { type: "string", enum: ["send"] },
      ...Object.fromEntries(
        Object.entries(FIELDS).map(([name, description]) => [name, { type: "string", description }]),
      ),
    },
    required: ["action", "message"],
  },
  origin: "message",
  // A repeated call finds its own rows in the outbox and adds none.
  effect: "idempotent",
} as const;

/** Models fill unused fields with null or nothing at all, and write IDs as numbers. */
const optional = platformId.nullish().transform((value) => value || undefined);

const argumentsSchema = z
  .object({
    action: z.literal("send"),
    message: z
      .string()
      .nullish()
      .transform((text) => text ?? ""),
    media: optional,
    target: optional,
    channel: optional,
    accountId: optional,
    replyTo: optional,
    threadId: optional,
  })
  .refine(({ message, media }) => message.trim() !== "" || media !== undefined, "give a message or media");

type Arguments = z.output<typeof argumentsSchema>;

function destination(step: Step, { target, channel, accountId, threadId }: Arguments): Address {
  const { turn } = step;
  const source = turn.address;
  const staysHere =
    (channel ?? source.channel) === source.channel && (accountId ?? source.accountId) === source.accountId;
  if (staysHere && (target ?? source.to) === source.to) return { ...source, threadId: threadId ?? source.threadId };
  const request = { channel, to: target, accountId, threadId };
  const lastRoute = channel === "last" ? step.session().lastRoute : source;
  return resolveTarget(turn.config, turn.setup.channels, request, lastRoute);
}

async function loadFile(step: Step, reference: string): Promise<Media> {
  if (isToolMedia(reference)) return findToolMedia(readWindow(step.store, step.session()).entries, reference);
  const { loadMedia } = await import("../media/load.ts");
  return loadMedia(reference, { workspace: step.turn.workspace, signal: step.signal, clock: step.ports.clock });
}

async function compose(step: Step, args: Arguments, address: Address, toSource: boolean): Promise<Chunk[]> {
  const { turn, run } = step;
  const { text, replyTo: tag } = cleanFinal(args.message);
  const media = args.media === undefined ? [] : [await loadFile(step, args.media)];
  const asked = args.replyTo === undefined ? undefined : { id: args.replyTo, always: false };
  const content = { markdown: text, media, prefix: turn.prefix(modelFor(step), address) };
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

async function send(step: Step, args: Arguments, callId: string): Promise<TurnToolOutput> {
  const { turn, run, ports } = step;
  const address = destination(step, args);
  const toSource = addressKey(address) === addressKey(turn.address);
  if (run.lead.muted || !(toSource || sendPolicyFor(turn.config, turn.setup.channels, turn.agentId, address).allowed)) {
    throw new Error("Not sent: the send policy denies it.");
  }

  // The reply that holds the call tells it from an earlier call with the same ID.
  const callKey = `${step.store.transcript.lastWithRole(turn.key, "assistant")?.id}/${callId}`;
  const sends = (): OutboxState[] => step.store.outbox.ofTurn(turn.id).filter((row) => row.callKey === callKey);
  let ids = sends().map(({ id }) => id);
  if (ids.length === 0) {
    const chunks = await compose(step, args, address, toSource);
    if (chunks.length === 0) throw new Error("Not sent: the message has nothing in it to show.");
    ids = await step.post({ ...turn.reply(toSource ? "tool" : "forward", chunks), callKey, address });
  }

  const outcome = await ports.deliveries.outcome(turn.key, address, ids);
  if (outcome.status === "failed") throw new Error(`${whatWasLost(sends())}: ${outcome.error}`);
  const text =
    outcome.status === "sent"
      ? "Sent."
      : "Queued: the channel is not answering, and it will be delivered when it does. Do not send it again.";
  const details: Json = { status: outcome.status, channel: address.channel, to: address.to };
  const sourceReply = toSource ? digestOf(cleanFinal(args.message).text) : undefined;
  return { content: [{ type: "text", text }], details, isError: false, sourceReply };
}

/** Lets the model send through the outbox: to its source, or to any target that the config can reach. */
export function messageTool(step: Step): OfferedTool {
  return {
    ...MESSAGE_SPEC,
    check(args) {
      const { error } = argumentsSchema.safeParse(args);
      return error && `Invalid arguments:\n${z.prettifyError(error)}`;
    },
    execute: (args, { callId }) => send(step, argumentsSchema.parse(args), callId),
  };
}
