import type { Command } from "commander";
import { lazily, reportingCommand } from "./declare.ts";

export function addBlockCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/blocks.ts")> => import("./commands/blocks.ts");
  const aboutSender = (name: string, description: string): Command =>
    reportingCommand(program, name, description)
      .requiredOption("--channel <id>", "the channel that they write on")
      .requiredOption("--sender <id>", "their exact ID, which chartroom why shows")
      .option("--account <id>", "only on this account (default: on all)");
  aboutSender("block", "ban a sender, and stop what they have under way")
    .option("--reason <text>", "a note for operators, which the sender never sees")
    .action(lazily(load, "block"));
  aboutSender("unblock", "lift a sender's blocks").action(lazily(load, "unblock"));
  reportingCommand(program, "blocks", "list who is blocked or in a denyFrom")
    .option("--channel <id>", "only this channel's")
    .action(lazily(load, "list"));
}
