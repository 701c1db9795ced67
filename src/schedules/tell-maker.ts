import type { Job } from "../../storage/agent/jobs.ts";
import type { Setups } from "../agent/setups.ts";
import { Turn } from "../agent/turn.ts";
import type { Scope } from "../decisions/scope.ts";
import { codeSpan } from "../outbound/text/code-span.ts";
import { shortened } from "../outbound/text/shortened.ts";

const QUOTED_LENGTH = 300;

const WHAT_NEXT = {
  nothing: "",
  retry: " I will try again at its next time.",
  keptFailing: " It keeps failing, so it has ended.",
  lostRight: " I can no longer run reminders for you here, so it has ended.",
};

export type WhatNext = keyof typeof WHAT_NEXT;

/** Says that a reminder was not carried out. Its own words go along, unless a person or a hook would have to see them first. */
export function tellMaker(
  scope: Scope,
  setups: Setups,
  { job, messageId, next }: { job: Job; messageId: number; next: WhatNext },
): void {
  const turn = Turn.inScope(setups, scope, messageId);
  if (turn.muted) return;
  const { hooks } = turn.setup;
  const isScreened = turn.isReviewedBy(turn.config) || hooks.has("beforeSend") || hooks.has("beforeTurn");
  const { name, id = "" } = turn.message.sender ?? {};
  const who = turn.inRoom ? `${codeSpan(name || id)}: ` : "";
  const words = isScreened ? "" : ` It said: ${codeSpan(shortened(job.message, QUOTED_LENGTH))}`;
  turn.postNotice(scope, `${who}I could not carry out a reminder of yours.${WHAT_NEXT[next]}${words}`);
}
