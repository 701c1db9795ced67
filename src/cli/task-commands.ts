import type { Command } from "commander";
import { lazily, reportingCommand } from "./declare.ts";
import { seconds, wholeNumber } from "./parsers.ts";

const load = (): Promise<typeof import("./commands/tasks.ts")> => import("./commands/tasks.ts");

function listCommand(parent: Command, usage: string, description: string): Command {
  return reportingCommand(parent, usage, description)
    .option("--all", "the most recent ones, also those that have ended")
    .option("--limit <n>", "how many (default: all that wait, or 50 with --all)", wholeNumber(1, 1_000_000));
}

export function addTaskCommands(program: Command): void {
  const approvals = program.command("approvals").description("decide on tool calls that wait for approval");
  listCommand(approvals, "list", "list them, the oldest first").action(lazily(load, "listApprovals"));
  reportingCommand(approvals, "approve <id>", "let a call run, once").action(lazily(load, "approve"));
  reportingCommand(approvals, "deny <id>", "refuse a call")
    .option("--reason <text>", "what to tell the model")
    .action(lazily(load, "deny"));

  const drafts = program.command("drafts").description("decide on replies that are held for review");
  listCommand(drafts, "list", "list them, the oldest first").action(lazily(load, "listDrafts"));
  reportingCommand(drafts, "send <id>", "send a draft as it is").action(lazily(load, "sendDraft"));
  reportingCommand(
    drafts,
    "edit <id> <text...>",
    "send this Markdown in its place; - reads it from standard input",
  ).action(lazily(load, "editDraft"));
  reportingCommand(drafts, "discard <id>", "send nothing")
    .option("--reason <text>", "what to tell the model")
    .action(lazily(load, "discardDraft"));
}

export function addTakeoverCommands(sessions: Command): void {
  const inChat = (usage: string, description: string): Command =>
    reportingCommand(sessions, usage, description).option(
      "--chat <channel:id>",
      "which chat, if several share the session",
    );
  inChat("takeover <key>", "answer a chat yourself, and keep the model out of it")
    .option("--lapse <time>", "hand it back this long after your last reply, such as 30m; 0 is never", seconds)
    .action(lazily(load, "takeover"));
  inChat("reply <key> <text...>", "send Markdown to a chat that is taken over; - reads it from standard input").action(
    lazily(load, "reply"),
  );
  inChat("release <key>", "hand a chat back to the model").action(lazily(load, "release"));
  listCommand(sessions, "takeovers", "list the chats that a person has, or that wait for one").action(
    lazily(load, "listTakeovers"),
  );
}
