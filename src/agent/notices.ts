import type { RunFailure } from "../../machines/failure.ts";
import type { WriteEffect } from "../../machines/session/events.ts";
import type { VerboseLevel } from "../../machines/settings.ts";
import type { StepPayload } from "../decisions/scope.ts";
import { codeSpan } from "../outbound/text/code-span.ts";

export type Notice = RunFailure | "stranded" | "set_aside";

/** These say how to recover, so they are worth a room's attention. */
const ADVICE: Partial<Record<Notice, (provider: string) => string>> = {
  stranded: () => "I wrote a reply but could not post it here. Please ask again.",
  set_aside: () => "Something kept going wrong while I worked on that, so I gave up. Please ask in another way.",
  rate_limit: () => "The model provider's rate limit was reached. Please wait a minute and ask again.",
  overloaded: () => "The model provider is overloaded right now. Please try again in a few minutes.",
  auth: (provider) =>
    `The credentials for ${provider} are missing or were refused. Whoever runs this bot should check its API key.`,
  billing: (provider) => `The ${provider} account is out of credit. Whoever runs this bot should check its billing.`,
  model_not_found: (provider) =>
    `The chosen model is not available from ${provider}. Whoever runs this bot should check its name.`,
  context_overflow: () => "This conversation no longer fits the model. Send `/new` to start afresh.",
  refusal: () => "The model declined to answer that. Please ask in another way, or send `/new` to start afresh.",
  empty: () => "The model gave an empty answer. Please ask again, perhaps in other words.",
};

const BUSY = "I am too busy to answer right now. Please try again in a few minutes.";
export const OUT_OF_ORDER = "I cannot answer at the moment. Please try again later.";

/** In place of advice that tells of the bot's provider or its account. */
const FOR_GUESTS: Partial<Record<Notice, string>> = {
  rate_limit: BUSY,
  overloaded: BUSY,
  auth: OUT_OF_ORDER,
  billing: OUT_OF_ORDER,
  model_not_found: OUT_OF_ORDER,
};

/** For a request that the provider refused because of what was in it. */
const ON_REQUEST = {
  rephrase:
    "The model's provider refused that request. Please ask again in another way, or send `/new` to start afresh.",
  shorten: "That message is too long for the model. Please send it in smaller parts.",
};

const CAUSES: Partial<Record<Notice, string>> = {
  timeout: "That took too long, so I stopped.",
  step_limit: "That took too many steps, so I stopped.",
};

const ASK_AGAIN = "Please ask again, or send `/new` to start afresh.";
const GENERIC = "Something went wrong while I was answering.";

export const TOLD = {
  crashed: `${GENERIC} ${ASK_AGAIN}`,
  late: "My answer will be late, because the model's provider is not responding. I have your message and will keep trying.",
  queueFull:
    "Too many messages are waiting here, so I could not take them all. If yours gets no answer, please ask again.",
  awaitsApproval: "This needs a person's approval, which I have asked for. I will answer once they have decided.",
  behindApproval:
    "I have your message. An earlier request still waits for a person's approval, and I will answer after that.",
  handedOff: "I have asked a person to take over. They will answer you here.",
  notCompacted: "A person is answering this chat, so I have not summarised it. Send `/compact` again once I am back.",
  lapsed: "Nobody has been able to answer you, so I am back. Please ask again if you still need something.",
  sharedBudget: "I had to stop, because somebody else in this turn has reached their limit. Please ask again.",
  stopped: "I was stopped from another conversation before I had answered you. Please ask again.",
};

/** What to tell the source about a run that ended badly, if anything. */
export function noticeText(
  { notice, lead, wasToldLate }: Extract<WriteEffect, { type: "postNotice" }>,
  { verbose, hidesFailures }: { verbose: VerboseLevel; hidesFailures: boolean },
  { failure }: StepPayload,
): string | undefined {
  // Nobody there asked, and whoever made a job hears of its failure from the scheduler.
  if (lead.muted || lead.kind === "room_event" || lead.origin) return undefined;
  const advice =
    failure?.advice && notice !== "stranded"
      ? ON_REQUEST[failure.advice]
      : ((hidesFailures ? FOR_GUESTS[notice] : undefined) ?? ADVICE[notice]?.(failure?.provider ?? "the provider"));
  // A room that was promised an answer must hear that none will come.
  if (lead.inRoom && !wasToldLate) return advice;
  const text = advice ?? `${CAUSES[notice] ?? GENERIC} ${ASK_AGAIN}`;
  return verbose === "full" && !hidesFailures && !lead.inRoom && failure && notice !== "stranded"
    ? `${text}\n\n${codeSpan(failure.detail)}`
    : text;
}
