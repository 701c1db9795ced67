import type { Command } from "commander";
import { lazily, reportingCommand } from "./declare.ts";
import { commaList, wholeNumber } from "./parsers.ts";

export function addUsageCommand(program: Command): void {
  reportingCommand(program, "usage", "show the tokens and cost of model calls, and how the budgets stand")
    .option("--by <lists>", "day, agent, model or sender, separated by commas (default: all four)", commaList)
    .option("--days <n>", "how many days, the last one included (default: 30)", wholeNumber(1, 3660))
    .option("--from <day>", "the first day, such as 2026-01-01")
    .option("--to <day>", "the last day (default: today)")
    .option("--agent <id>", "only this agent's calls")
    .option("--model <provider/model>", "only the calls to this model")
    .option("--sender <channel:id>", "only this sender's calls, and their budgets")
    .option("--limit <n>", "how many senders, the dearest ones", wholeNumber(1, 1_000_000), 20)
    .action(lazily(() => import("./commands/usage.ts"), "usage"));
}
