import { codeSpan } from "../../outbound/text/code-span.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { SessionPorts } from "../ports.ts";
import { postNotice, reachOwners } from "../tasks/approvers.ts";
import type { Balance } from "../../../machines/usage.ts";
import { isSpent } from "./budgets.ts";
import { countTold, isFirstTold, type Subject } from "./told.ts";
import { balanceInWords, percentOf, waitInWords } from "../../../visualizations/console/usage-words.ts";

const WARNED_AT = 0.8;
/** For each sender budget and its period. On a public bot, the rest would bury the warnings that matter. */
const MOST_SENDERS = 5;

export interface Warning extends Subject {
  balance: Balance;
  /** The sender or agent whose budget it is. Empty for the total. */
  about: string;
}

/** A sender who runs out has been told, and is nothing that an owner has to act on. */
export function warningFor(balance: Balance, agentId: string, payer: string): Warning | undefined {
  const { key, holder, used, limit, until } = balance;
  if (used < limit * WARNED_AT) return undefined;
  // With the limit in it, one that has been raised is warned of again.
  const kind = `${key}=${limit}${isSpent(balance) && holder !== "sender" ? " spent" : ""}`;
  return { kind, about: { sender: payer, agent: agentId, total: "" }[holder], until, balance };
}

function inWords({ balance, about }: Warning, now: number): string {
  const { key, holder, until } = balance;
  const who = {
    sender: `The sender ${codeSpan(about)} has`,
    agent: `The agent ${codeSpan(about)} has`,
    total: "All agents together have",
  };
  const share = `${percentOf(balance)} of \`${key}\``;
  const wait = waitInWords(until - now);
  return [
    `${who[holder]} used ${share}: ${balanceInWords(balance)}.`,
    isSpent(balance)
      ? `Messages are refused for the next ${wait}, unless you raise it.`
      : `It starts afresh in ${wait}.`,
  ].join(" ");
}

export function warnOwners(scope: Scope, warning: Warning, { setups, storedOwners, log }: SessionPorts): void {
  const earlier = warning.balance.holder === "sender" ? countTold(scope, warning.kind) : 0;
  if (earlier >= MOST_SENDERS || !isFirstTold(scope, warning)) return;
  const last = " You are told of no more senders for this budget until then: `chartroom usage --by sender` lists them.";
  const markdown = inWords(warning, scope.now) + (earlier + 1 === MOST_SENDERS ? last : "");
  const { addresses, problems } = reachOwners(setups.current, storedOwners);
  log.warn({ key: warning.balance.key }, markdown);
  for (const problem of problems) log.warn({ key: warning.balance.key }, problem);
  for (const address of addresses) postNotice(scope, setups.current, address, { markdown });
}
