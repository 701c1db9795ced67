import type { Fate } from "../../machines/fate.ts";
import { agentText } from "../../machines/message.ts";
import { EDITED_AWAY } from "../../machines/session/stopping.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import { UNANSWERED_FATES } from "../../visualizations/console/protocol.ts";
import { isBan } from "../rules/access/bans.ts";

const OMITTED = { text: "the end of its text", files: "its files", quote: "what it quoted or was forwarded from" };
export const WHILE_BANNED = "It cannot be retried while its sender is banned.";
const listed = new Intl.ListFormat("en-GB");

const isUnansweredFate = (fate: Fate): boolean => UNANSWERED_FATES.some((one) => one === fate);

/** It got no answer, has not been retried, and its sender has not taken it back. */
export const isUnanswered = ({ fate, joined, message }: StoredMessage): boolean =>
  isUnansweredFate(fate) && joined === null && message.revised !== "deleted";

/**
 * A turn that nobody typed, if it was refused or could not start. A copy would pass for its maker's own message, or lack
 * the target and model that it was to have.
 */
export function triggerObstacle({ fate, prompt, timeline }: StoredMessage): string | undefined {
  if (!prompt?.trigger || (fate !== "refused" && timeline[0]?.fate !== "failed")) return undefined;
  const { jobId } = prompt.trigger;
  const instead = jobId === undefined ? "Send the webhook again." : `\`chartroom cron run ${jobId}\` starts it afresh.`;
  return `It cannot be retried, since its turn never began. ${instead}`;
}

/** Why an unanswered message cannot be tried again, if it cannot. */
export function retryObstacle(stored: StoredMessage): string | undefined {
  const { fate, message, prompt, timeline } = stored;
  const ofTrigger = triggerObstacle(stored);
  if (ofTrigger || fate === "failed" || fate === "set_aside") return ofTrigger;
  const { key, reason = "" } = timeline.at(-1) ?? {};
  if (fate === "refused") {
    // An excerpt no longer shows what else was wrong with it, so it would get past a check that it had failed.
    if (key === undefined && !isBan({ reason })) return "It cannot be retried, since no setting refused it.";
    if (message.about) return "It cannot be retried, since it is not a message of its own.";
    return agentText(message) === "" ? "It cannot be retried: it had no text, and its files were not kept." : undefined;
  }
  if (reason === EDITED_AWAY.reason) return "It cannot be retried, since its sender has changed it.";
  if (!prompt) return "It cannot be retried: it was a command, and has been carried out.";
  return prompt.kind === "unaddressed" ? "It cannot be retried, since it did not address the bot." : undefined;
}

/** How a retry differs from the message as it was sent, if it does. */
export function retryCaveat({ fate, message, prompt }: StoredMessage): string | undefined {
  if (fate !== "refused" || prompt) return undefined;
  const { omitted } = message;
  if (!omitted) return "Only an excerpt was kept: at most 500 characters, with no file, quote or mention.";
  if (omitted.length === 0) return undefined;
  return `Only an excerpt was kept, so a retry lacks ${listed.format(omitted.map((part) => OMITTED[part]))}.`;
}
