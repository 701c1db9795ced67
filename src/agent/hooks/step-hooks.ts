import type { Chunk } from "../../../machines/chunk.ts";
import type { Address } from "../../../machines/message.ts";
import type { Run } from "../../../machines/session/context.ts";
import type { StepResult } from "../../../machines/session/events.ts";
import { postsAutomatically } from "../../../machines/session/replies.ts";
import type { ToolCallPart, TranscriptEntry } from "../../../machines/transcript.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Refused, StepPayload } from "../../decisions/scope.ts";
import { messageOf } from "../../errors.ts";
import { wordsOf } from "../../outbound/reply-chunks.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { callsIn, errorResult, isJsonObject } from "../tools/results.ts";
import type { Turn } from "../turn.ts";
import { UNCHECKED } from "./chain.ts";
import { factsOf } from "./facts.ts";

// The model is not told a hook's reason, since it could pass that on.
export const CALL_REFUSED = "The operator's rules refused this call, so it was not made.";
export const SEND_REFUSED = "Not sent: the operator's rules refused it.";
const ANOTHER_REFUSED = "Not made, since the operator's rules refused another call.";

/** Ends a tool call, and its run with it. The message is for the model. */
export class HookRefusal extends Error {
  constructor(
    message: string,
    readonly refused: Refused,
  ) {
    super(message);
  }
}

export type Report = [result: StepResult, payload?: StepPayload];

interface Outgoing {
  chunks: Chunk[];
  text?: string;
  address?: Address;
}

/** An entry as it stands once what came with it has been refused. In WebChat a reply is its entry, so the text goes. */
function asUnsent(entry: TranscriptEntry, { held }: StepPayload, { channel }: Address): TranscriptEntry {
  if (entry.role === "assistant")
    return { ...entry, unsent: "withheld", unspoken: true, ...(channel === WEBCHAT && { content: [] }) };
  if (entry.role !== "toolResult" || !held || held.kind === "notice") return entry;
  return errorResult({ type: "toolCall", id: entry.toolCallId, name: entry.toolName, arguments: {} }, SEND_REFUSED);
}

/** Asks the plugins' hooks about what one step of a run would do. */
export class StepHooks {
  constructor(private readonly step: { turn: Turn; run: Run; store: AgentStore; signal: AbortSignal }) {}

  async refusalOfCall(
    { name: tool, arguments: args }: ToolCallPart,
    isApproved: boolean,
  ): Promise<Refused | undefined> {
    const { turn, signal } = this.step;
    const call = { tool, arguments: isJsonObject(args) ? args : {}, isApproved };
    return turn.setup.hooks.ask("beforeTool", { ...this.#facts(), ...call }, signal);
  }

  async refusalOfSend(outgoing: Outgoing, kind: "reply" | "aside" = "reply"): Promise<Refused | undefined> {
    const { turn, signal } = this.step;
    const { chunks, address: destination = turn.address, text = chunks.map(wordsOf).join("\n") } = outgoing;
    if (chunks.length === 0) return undefined;
    const files = chunks.flatMap(({ media }) => media ?? []);
    return turn.setup.hooks.ask("beforeSend", { ...this.#facts(), kind, destination, text, files }, signal);
  }

  /** What the session is told in place of a step's report: the same, the same without an aside, or a refusal. */
  async screen(result: StepResult, payload: StepPayload = {}): Promise<Report> {
    try {
      const refusal = (await this.#screenCalls(result, payload)) ?? (await this.#screenSends(result, payload));
      if (refusal) return refusal;
      const { asides = [] } = payload;
      const isLeftOut = !this.step.run.lead.muted && (await this.refusalOfSend({ chunks: asides }, "aside"));
      return [result, isLeftOut ? { ...payload, asides: [] } : payload];
    } catch (error) {
      const reason = `the hooks could not be asked: ${messageOf(error)}`;
      return [{ type: "hook.refused" }, { refused: { reason, notice: UNCHECKED } }];
    }
  }

  /** No person is asked to approve what a hook would refuse. Any other call is asked about as it is about to run. */
  async #screenCalls(result: StepResult, { entries = [] }: StepPayload): Promise<Report | undefined> {
    const [reply] = entries;
    if (result.type !== "model.calledTools" || reply?.role !== "assistant") return undefined;
    const accepted = new Map(result.calls.map((call) => [call.id, call]));
    const calls = callsIn(reply.content).filter(({ id }) => accepted.has(id));
    for (const call of calls.filter(({ id }) => accepted.get(id)?.approval)) {
      const refused = await this.refusalOfCall(call, false);
      if (!refused) continue;
      const results = calls.map((one) => errorResult(one, one === call ? CALL_REFUSED : ANOTHER_REFUSED));
      return [{ type: "hook.refused" }, { entries: [...entries, ...results], refused }];
    }
    return undefined;
  }

  async #screenSends(result: StepResult, payload: StepPayload): Promise<Report | undefined> {
    const { lead } = this.step.run;
    const { reply, held, announcements = [], entries = [] } = payload;
    const callId = result.type === "tool.finished" ? result.callId : undefined;
    // The model's text may be private, and what is announced beside it is the gateway's own.
    const ofModel = postsAutomatically(lead) ? [reply, held] : [];
    const ofTool = lead.muted ? [] : [held, ...announcements];
    for (const outgoing of callId === undefined ? ofModel : ofTool) {
      const refused = outgoing && (await this.refusalOfSend(outgoing));
      if (!refused) continue;
      return [
        { type: "hook.refused", callId },
        { entries: entries.map((entry) => asUnsent(entry, payload, this.step.turn.address)), refused },
      ];
    }
    return undefined;
  }

  #facts(): ReturnType<typeof factsOf> {
    const { turn, run, store } = this.step;
    return factsOf(turn, store.messages.contentOf(run.inputs.at(-1)?.id ?? turn.id).message);
  }
}
