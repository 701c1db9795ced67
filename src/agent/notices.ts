import type { RunFailure } from "../../machines/failure.ts";
import type { Input } from "../../machines/session/context.ts";
import type { VerboseLevel } from "../../machines/settings.ts";
import type { StepPayload } from "../decisions/scope.ts";
import { codeSpan } from "../outbound/text/code-span.ts";

export type Notice = RunFailure | "stranded";

/** These say how to recover, so they are worth a room's attention. */
const ADVICE: Partial<Record<Notice, (provider: string) => string>> = {
  stranded: () => "I wrote a reply but could not post it here. Please ask again.",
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

/** What to tell the source about a run that ended badly, if anything. */
export function noticeText(
  notice: Notice,
  lead: Input,
  verbose: VerboseLevel,
  { failure }: StepPayload,
): string | undefined {
  if (lead.muted || lead.kind === "room_event") return undefined;
  const advice =
    failure?.advice && notice !== "stranded"
      ? ON_REQUEST[failure.advice]
      : ADVICE[notice]?.(failure?.provider ?? "the provider");
  if (lead.inRoom) return advice;
  const text =
    advice ??
    `${CAUSES[notice] ?? "Something went wrong while I was answering."} Please ask again, or send \`/new\` to start afresh.`;
  return verbose === "full" && failure && notice !== "stranded" ? `${text}\n\n${codeSpan(failure.detail)}` : text;
}
