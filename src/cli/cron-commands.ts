import { type Command, Option } from "commander";
import { lazily, reportingCommand } from "./declare.ts";
import { NOTES } from "./help-notes.ts";
import { wholeNumber } from "./parsers.ts";

const load = (): Promise<typeof import("./commands/cron.ts")> => import("./commands/cron.ts");

function addAddCommand(cron: Command): void {
  reportingCommand(cron, "add", "schedule a turn", NOTES.cronAdd)
    .alias("create")
    .argument("[when]", 'in place of a flag: "0 9 * * 1-5", "every 1h", 20m or 2030-01-31T09:00')
    .argument("[message]", "in place of --message")
    .requiredOption("--name <name>", "what to call it")
    .option("--message <text>", "what the model is asked; - reads it from standard input")
    .option("--disabled", "do not run it until it is enabled")
    .optionsGroup("When, by one of the first three:")
    .option("--at <time>", "once, at a time such as 2030-01-31T09:00 or after a wait such as 20m")
    .option("--every <interval>", "again and again, such as 30m or 1d")
    .option("--cron <expression>", 'by five or six fields, such as "0 9 * * 1-5"')
    .option("--tz <zone>", "such as Europe/Paris (default: UTC for --at, and the gateway's for --cron)")
    .option("--keep-after-run", "keep a job with --at after its run has succeeded")
    .option("--exact", "changes nothing, since no run is staggered")
    .optionsGroup("Where the answer goes (default: the last route at the time of each run):")
    .option("--channel <id>", "the channel; without --to, its last route as of now")
    .option("--to <target>", "the chat")
    .option("--account <id>", "the account to send from")
    .option("--thread-id <id>", "a thread or topic")
    .addOption(new Option("--announce", "deliver the answer, which is the default").conflicts("deliver"))
    .option("--no-deliver", "keep the answer in its session")
    .optionsGroup("How it runs:")
    .option("--agent <id>", "the agent (default: the default agent)")
    .option("--session <session>", "isolated, main, session:<id> or a session's key (default: isolated)")
    .option("--model <provider/model>", "the model (default: the agent's)")
    .option("--thinking <level>", "how much it reasons, such as off, low or high")
    .option("--timeout-seconds <n>", "how long a run may take; 0 is unlimited", wholeNumber(0, 315_360_000))
    .action(lazily(load, "add"));
}

export function addCronCommands(program: Command): void {
  const cron = program.command("cron").alias("automations").description("schedule turns, and see how they went");
  addAddCommand(cron);
  reportingCommand(cron, "list", "list jobs, reminders and heartbeats, the next to run first", NOTES.cronList)
    .option("--agent <id>", "only this agent's")
    .option("--failing", "only those that are failing, or that the gateway has disabled")
    .option("--all", "changes nothing, since disabled ones are always listed")
    .option("--limit <n>", "how many", wholeNumber(1, 1_000_000), 50)
    .option("--offset <n>", "how many to pass over", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .action(lazily(load, "list"));
  const aboutJob = (name: string, summary: string, notes?: string): Command =>
    reportingCommand(cron, name, summary, notes).argument("<job>", "its ID, or a name that no other job has");
  aboutJob("show", "show a job with its whole message and its last result").action(lazily(load, "show"));
  aboutJob("run", "run a job now, and leave its schedule as it is", NOTES.cronRun).action(lazily(load, "run"));
  aboutJob("enable", "let a job run again, and forget its failures").action(lazily(load, "enable"));
  aboutJob("disable", "keep a job from running; a run that has begun goes on").action(lazily(load, "disable"));
  aboutJob("remove", "remove a job; its session stays, and a run that has begun goes on")
    .aliases(["rm", "delete"])
    .action(lazily(load, "remove"));
}
