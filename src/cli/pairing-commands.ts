import { type Command, Option } from "commander";
import { lazily, reportingCommand } from "./declare.ts";

export function addPairingCommands(program: Command): void {
  const pairing = program.command("pairing").description("let in people who have asked to talk");
  const load = (): Promise<typeof import("./commands/pairing.ts")> => import("./commands/pairing.ts");
  reportingCommand(pairing, "list <channel>", "list the requests that are waiting")
    .addOption(new Option("--approved", "list those who are approved instead").conflicts("rejected"))
    .option("--rejected", "list the rejected requests instead")
    .action(lazily(load, "list"));
  reportingCommand(pairing, "approve <channel> <code>", "approve a request")
    .option("--account <id>", "the account that they wrote to")
    .option("--notify", "tell them")
    .action(lazily(load, "approve"));
  reportingCommand(pairing, "reject <channel> <code>", "reject a request, and ignore its sender for a day")
    .option("--account <id>", "the account that they wrote to")
    .action(lazily(load, "reject"));
  reportingCommand(pairing, "revoke <channel> <sender>", "take an approval back")
    .option("--account <id>", "only on this account")
    .action(lazily(load, "revoke"));
}
