import type { ComponentChildren, VNode } from "preact";
import type { ModelFailure } from "../../../machines/failure.ts";
import { isRunning } from "../../chat/protocol.ts";
import { duration } from "../format.ts";
import { useNow } from "../hooks.ts";
import { type JournalStep, leavesOf, type SessionView } from "../protocol.ts";
import type { Conversation, ConversationState } from "./conversation.ts";
import { StartedBy } from "./said.tsx";
import { Answer } from "./transcript.tsx";

const FAILURES: Record<ModelFailure, string> = {
  rate_limit: "the provider's rate limit was reached",
  overloaded: "the provider is overloaded",
  transient: "the provider had an error, or did not answer",
  auth: "its credentials are missing or were refused",
  billing: "the account is out of credit",
  model_not_found: "the provider has no such model",
  context_overflow: "the conversation does not fit",
  refusal: "it declined to answer",
  invalid: "the request was refused",
};

function NextTry({ step: { value, context } }: { step: JournalStep }): ComponentChildren {
  const left = (context.deadlines.retry ?? 0) - useNow(250);
  const wait = left < 60_000 ? `${Math.ceil(left / 1000)} s` : duration(left);
  if (left <= 0) return context.run?.model ? "Trying a fallback model…" : "Trying again…";
  if (leavesOf(value).includes("awaitingProvider"))
    return `Trying again when the provider is back, for the last time in ${wait}.`;
  return `Next try in ${wait}.`;
}

interface UnderwayProps {
  conversation: Conversation;
  chat: ConversationState;
  view: SessionView | undefined;
  onCancel(this: void): void;
}

/** What is not in the transcript yet: the answer being written or tried again, and the messages behind it. */
export function Underway({ conversation, chat, view, onCancel }: UnderwayProps): VNode {
  const { draft, waiting, sending, failureDetail } = chat;
  const isWaitingForModel = !draft?.text && isRunning(chat);
  const cancel = (runId: number): void => {
    conversation.stop(runId);
    onCancel();
  };
  return (
    <>
      {draft && (
        <div class="stack draft">
          <Answer text={draft.text} thinking={draft.thinking} />
        </div>
      )}
      {isWaitingForModel && view?.failure && (
        <div class="retrying">
          <p role="status">The model call failed: {failureDetail ?? FAILURES[view.failure]}</p>
          <p>
            <NextTry step={view.latest} />
          </p>
        </div>
      )}
      {isWaitingForModel && !view?.failure && <p class="working">Working…</p>}
      {waiting.map(({ runId, text, typed = text, startedBy }) => (
        <div key={runId} class="said unsettled">
          {startedBy && <StartedBy what={startedBy} />}
          <p dir="auto">{typed}</p>
          <small>
            Waiting ·{" "}
            <button type="button" class="link" onClick={() => cancel(runId)}>
              Cancel
            </button>
          </small>
        </div>
      ))}
      {sending.map(({ key, text }) => (
        <div key={key} class="said unsettled">
          <p dir="auto">{text}</p>
          <small>Sending…</small>
        </div>
      ))}
    </>
  );
}
