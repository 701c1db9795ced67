import type { Input } from "../../machines/session/context.ts";
import type { Decide, TaskEffect, Unfinished, WriteEffect } from "../../machines/session/events.ts";
import { isOpen, setFate } from "../decisions/fates.ts";
import { addToHistory } from "../decisions/history.ts";
import type { Scope, StepPayload } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { post, withdraw } from "../outbound/outbox.ts";
import { historyLimit } from "../routing/history-limits.ts";
import { withTrueCause } from "./blame.ts";
import { refuseByHook } from "./hooks/refusal.ts";
import { noticeText } from "./notices.ts";
import type { SessionPorts } from "./ports.ts";
import { MISSING_ANSWER } from "./prompt/history.ts";
import { forgetQuietHeartbeat } from "./quiet-heartbeat.ts";
import { recordInputs } from "./record-inputs.ts";
import { applyDeletion, applyEdit } from "./revisions.ts";
import { askApproval, endApproval, tellWaiting } from "./tasks/approvals.ts";
import { endReview, holdForReview } from "./tasks/reviews.ts";
import { beginTakeover, endTakeovers, keepForPerson } from "./tasks/takeovers.ts";
import { tell, tellLate } from "./tell.ts";
import { requestedCalls, unfinishedResult } from "./tools/results.ts";
import { Turn } from "./turn.ts";
import { changeEntries, finalEntries } from "./unsent.ts";
import { tellOverBudget } from "./usage/over-budget.ts";

const CHOSEN_MODEL = "This session's model was chosen with `/model`. Send `/model default` to undo that.";

/** Turns what a session's statechart emitted into records of the decision. */
export class SessionWrites {
  constructor(
    private readonly scope: Scope,
    private readonly payload: StepPayload,
    private readonly ports: SessionPorts,
  ) {}

  perform(effect: WriteEffect): void {
    const { scope, payload } = this;
    switch (effect.type) {
      case "decide":
        return this.#decide(effect);
      case "tellOverBudget":
        return tellOverBudget(scope, effect, this.ports);
      case "tellSharedBudget":
        return tell(scope, this.ports.setups, effect.messages, "sharedBudget");
      case "refuseByHook":
        return refuseByHook(scope, effect, payload.refused, this.ports.setups);
      case "tellLate":
        return tellLate(scope, this.ports.setups, effect);
      case "keepAsHistory":
        return effect.messages.forEach((id) => this.#keepAsHistory(id));
      case "recordInputs":
        return recordInputs(scope, effect, this.ports.setups);
      case "applyEdit":
        return applyEdit(scope, effect);
      case "applyDeletion":
        effect.chatter?.forEach((id) => this.#keepAsHistory(id));
        return applyDeletion(scope, effect);
      case "recordStep":
        return this.#recordStep(effect.lead);
      case "closeCalls":
        return this.#closeCalls(effect.lead, effect.calls, effect.why);
      case "cutShort":
        // What a run said before it failed still stands, and the model was told that it would be delivered.
        if (effect.why !== "failed") withdraw(scope, this.#turn(effect.lead).address, effect.lead);
        return this.#markMissingAnswer(effect.lead, effect.why);
      case "postReply":
        if (payload.reply) post(scope, this.#turn(effect.lead.id).reply(payload.reply.kind, payload.reply.chunks));
        return;
      case "withhold": {
        const { lead, final } = effect;
        const facts = { session: scope.key, message: lead.id, mode: lead.visibleReplies, final: final.kind };
        const withheld = { ...facts, substantive: final.substantive, chunks: payload.reply?.chunks.length };
        if (final.kind === "text" && lead.kind === "request" && (lead.muted || effect.isOnlyAnswer))
          changeEntries(scope, finalEntries(scope, lead.id), { unsent: "withheld" });
        if (final.kind === "silent" && scope.contentOf(lead.id).prompt?.trigger?.kind === "heartbeat")
          forgetQuietHeartbeat(scope, lead.id);
        return this.ports.log.debug(withheld, "dispatch complete (queuedFinal=false, replies=0)");
      }
      case "postNotice": {
        const turn = this.#turn(effect.lead.id);
        const text = noticeText(effect, turn, payload);
        const wayBack =
          effect.lead.model !== undefined && payload.failure && !turn.hidesFailures ? `\n\n${CHOSEN_MODEL}` : "";
        if (text !== undefined) turn.postNotice(scope, text + wayBack);
        return;
      }
      default:
        return this.#performTask(effect);
    }
  }

  #performTask(effect: TaskEffect): void {
    const { scope, payload, ports } = this;
    switch (effect.type) {
      case "askApproval":
        return askApproval(scope, effect, ports);
      case "endApproval":
        return endApproval(scope, effect, payload.answer);
      case "tellWaiting":
        return tellWaiting(scope, effect, ports);
      case "holdForReview":
        return holdForReview(scope, effect, payload, ports);
      case "endReview":
        return endReview(scope, effect, payload.answer, ports);
      case "beginTakeover":
        return beginTakeover(scope, effect, payload, ports);
      case "keepForPerson":
        return keepForPerson(scope, effect.messages, ports);
      case "endTakeover":
        return endTakeovers(scope, effect, payload.answer, ports);
    }
  }

  #turn(messageId: number): Turn {
    return Turn.inScope(this.ports.setups, this.scope, messageId);
  }

  #decide({ messages, verdict, backlog, stoppedBy, owed = [] }: Decide): void {
    const { scope, payload } = this;
    const inBacklog = backlog === undefined ? [] : scope.stored.messages.backlog(scope.key);
    const ids = [...messages, ...inBacklog.filter((id) => backlog === "all" || id === backlog)];
    // In a session that several chats share, the others would not know why no answer comes.
    const elsewhere =
      stoppedBy === undefined
        ? []
        : ids.filter((id) => isOpen(scope, id) && !stoppedBy.startsWith(scope.contentOf(id).source));
    const detail = verdict.fate === "failed" && payload.failure ? ` (${payload.failure.detail})` : "";
    const { config } = this.ports.setups.current;
    const told = { ...verdict, reason: verdict.reason + detail };
    for (const id of ids) setFate(scope, id, withTrueCause(scope, config, id, told));
    tell(scope, this.ports.setups, elsewhere, "stopped");
    tell(scope, this.ports.setups, owed, "queueFull");
  }

  #keepAsHistory(id: number): void {
    const { scope } = this;
    const { config, channels } = this.ports.setups.current;
    const { message, source, prompt } = scope.contentOf(id);
    const limit = historyLimit(config, channels.traits(message.channel), message);
    const gate = prompt?.gate ?? { reason: "the room needs a mention" };
    if (limit.value > 0) addToHistory(scope, source, id, limit.value);
    setFate(scope, id, { fate: limit.value > 0 ? "history" : "refused", ...gate });
  }

  #recordStep(lead: Input): void {
    const { scope } = this;
    const { entries = [], asides = [], announcements = [] } = this.payload;
    for (const entry of entries) appendEntry(scope, lead.id, entry);
    if (lead.muted || lead.kind === "room_event" || asides.length + announcements.length === 0) return;
    const turn = this.#turn(lead.id);
    post(scope, turn.reply("aside", asides));
    for (const { text, chunks } of announcements) {
      if (text !== "") appendEntry(scope, lead.id, { role: "notice", text });
      post(scope, turn.reply("notice", chunks));
    }
  }

  #closeCalls(lead: number, ids: string[], why: Unfinished): void {
    if (ids.length === 0) return;
    for (const call of requestedCalls(this.scope.lastEntry("assistant")).filter(({ id }) => ids.includes(id)))
      appendEntry(this.scope, lead, unfinishedResult(call, why));
  }

  /** A `/compact` put nothing in the transcript, so nothing there is left unanswered. */
  #markMissingAnswer(lead: number, why: keyof typeof MISSING_ANSWER): void {
    if (this.scope.messageState(lead)?.entryId)
      appendEntry(this.scope, lead, { role: "marker", side: "assistant", text: MISSING_ANSWER[why] });
  }
}
