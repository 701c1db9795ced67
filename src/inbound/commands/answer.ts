import { commandText, type InboundMessage } from "../../../machines/message.ts";
import { commandOfButton } from "../../outbound/buttons.ts";

/** An approver's `/approve` or `/deny`, or why it cannot be taken as one. */
export type AnswerCommand = { code: string; isYes: boolean; reason?: string } | { problem: string };

const COMMAND = /^\/(approve|deny)(?::|\s|$)(.*)$/is;
const USAGE = "Use `/approve <id>` or `/deny <id> [reason]`.";
const ONLY_ONCE = "An approval covers one call, so there is no allow-always. Use `/approve <id>`.";

/** OpenClaw's `/approve` takes a decision, before or after the ID. */
const DECISIONS = new Map([
  ...["allow-once", "allowonce", "allow", "once"].map((word) => [word, "yes"] as const),
  ...["allow-always", "allowalways", "always"].map((word) => [word, "always"] as const),
  ...["deny", "reject", "block"].map((word) => [word, "no"] as const),
]);

function readApproval(words: string[]): AnswerCommand {
  const decisions = words.flatMap((word) => DECISIONS.get(word.toLowerCase()) ?? []);
  const [code, ...others] = words.filter((word) => !DECISIONS.has(word.toLowerCase()));
  // Further words may be a condition, which nobody would heed.
  if (code === undefined || others.length > 0 || decisions.length > 1) return { problem: USAGE };
  return decisions[0] === "always" ? { problem: ONLY_ONCE } : { code, isYes: decisions[0] !== "no" };
}

/** Only the sender's own words count, and of a press only the value: the model chooses labels. */
export function readAnswerCommand(message: InboundMessage): AnswerCommand | undefined {
  const { about, forwardedFrom } = message;
  if (forwardedFrom !== undefined || about?.type === "reaction" || about?.type === "deletion") return undefined;
  const text = about?.type === "button" ? commandOfButton(about.value) : commandText(message);
  const [, name, args = ""] = COMMAND.exec(text?.trim() ?? "") ?? [];
  if (name === undefined) return undefined;
  const words = args.split(/\s+/).filter(Boolean);
  if (name.toLowerCase() === "approve") return readApproval(words);
  const [code] = words;
  if (code === undefined) return { problem: USAGE };
  return { code, isYes: false, reason: args.trim().slice(code.length).trim() || undefined };
}
