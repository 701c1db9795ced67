import type { Command } from "commander";
import { lazily, reportingCommand } from "./declare.ts";
import { NOTES } from "./help-notes.ts";

const load = (): Promise<typeof import("./commands/forget.ts")> => import("./commands/forget.ts");

function personCommand(program: Command, name: string, summary: string, notes?: string): Command {
  return reportingCommand(program, name, summary, notes)
    .requiredOption("--channel <id>", "the channel that they write on")
    .requiredOption("--sender <id>", "their ID there, as `why` shows it")
    .option(
      "--name <name>",
      "a name of theirs, for old and imported entries that have no ID; repeat it for several",
      (one: string, earlier: string[] | undefined) => [...(earlier ?? []), one],
    );
}

export function addDeleteCommand(sessions: Command): void {
  reportingCommand(sessions, "delete <key>", "delete a session with its messages and files, for good").action(
    lazily(load, "deleteSession"),
  );
}

export function addPersonCommands(program: Command): void {
  personCommand(
    program,
    "export",
    "write all that is stored of a person, with their files, as JSON lines",
    NOTES.exportPerson,
  )
    .option("--files <dir>", "write their files into this folder, and not into the lines")
    .action(lazily(load, "exportPerson"));
  personCommand(program, "forget", "delete a person's words and files from every session")
    .option("--yes", "do it; without this it only shows what it would remove")
    .action(lazily(load, "forget"));
}
