import type { Command } from "commander";
import { lazily, reportingCommand } from "./declare.ts";

export function addPairingCommands(program: Command): void {
  const pairing = program.command("pairing").description("let in people who have asked to talk");
  const load = (): Promise<typeof import("./commands/pairing.ts")> => import("./commands/pairing.ts");
  reportingCommand(pairing, "list <channel>", "list the requests that are waiting").action(lazily(load, "list"));
  reportingCommand(pairing, "approve <channel> <code>", "approve a request")
    .option("--account <id>", "the account that they wrote to")
    .option("--notify", "tell them")
    .action(lazily(load, "approve"));
}
