import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { IMPORT_STEPS } from "../legacy/report.ts";
import { addBlockCommands } from "./block-commands.ts";
import { addCronCommands } from "./cron-commands.ts";
import { command, lazily, reportingCommand } from "./declare.ts";
import { addDeleteCommand, addPersonCommands } from "./deletion-commands.ts";
import { NOTES } from "./help-notes.ts";
import { addPairingCommands } from "./pairing-commands.ts";
import { commaList, keyValue, peer, wholeNumber } from "./parsers.ts";
import { addTakeoverCommands, addTaskCommands } from "./task-commands.ts";
import { addUsageCommand } from "./usage-command.ts";

const port = wholeNumber(0, 65535);
const limit = wholeNumber(1, 1_000_000);

function addSetupCommands(program: Command): void {
  command(program, "init", "choose a model and a channel, and write a config", NOTES.init)
    .option("--model <provider/model>", "the model, such as ollama/llama3.3, or demo")
    .option(
      "--base-url <url>",
      "the address of an OpenAI-compatible server, needed for a provider that is not built in",
    )
    .option("--channel <id>", "the channel, such as telegram, or none")
    .option("--set <key=value>", "an answer about the channel, such as nick=mo; secrets come from variables", keyValue)
    .option("--force", "replace a config that is there, and keep a copy")
    .option("--probe", "then try the model and the channel, as doctor --probe does")
    .option("--no-input", "ask nothing, even on a terminal")
    .action(lazily(() => import("./commands/init.ts"), "init"));

  reportingCommand(program, "migrate", "move from OpenClaw, by default in ~/.openclaw, and list what is lost")
    .option("--dry-run", "say what would carry over and what would be lost, and change nothing")
    .option("--keys", "copy the API keys that OpenClaw has stored (default: ask, on a terminal)")
    .option("--no-keys", "copy none, and do not ask")
    .action(lazily(() => import("./commands/migrate.ts"), "migrate"));

  reportingCommand(
    program,
    "status",
    "say whether the gateway runs, how its channels are and what waits",
    NOTES.status,
  ).action(lazily(() => import("./commands/status.ts"), "status"));

  const config = program.command("config").description("check the config, or print its JSON Schema");
  const load = (): Promise<typeof import("./commands/config.ts")> => import("./commands/config.ts");
  reportingCommand(config, "validate [file]", "check a config as the gateway would, and change nothing", NOTES.validate)
    .option("--strict", "fail on warnings too")
    .action(lazily(load, "validate"));
  reportingCommand(config, "schema", "print the JSON Schema, for an editor", NOTES.schema).action(
    lazily(load, "schema"),
  );
}

function addDoctorCommand(program: Command): void {
  const step = new Option(
    "--session-sqlite <step>",
    "take one step of the import of OpenClaw's sessions, and no check",
  );
  const agent = new Option("--session-sqlite-agent <id>", "for this agent (default: the default agent)");
  const all = new Option("--session-sqlite-all-agents", "for every store that is found");
  const store = new Option("--session-sqlite-store <file>", "for this openclaw-agent.sqlite or sessions.json");
  reportingCommand(
    program,
    "doctor",
    "check the config, credentials and stores, and say how to fix what is wrong",
    NOTES.doctor,
  )
    .option("--fix", "back the config up, rewrite its older spellings, and import what OpenClaw has stored")
    .option("--probe", "also make one small real request to each model and each account's platform")
    .option("--strict", "fail on warnings too, unless they are advisory")
    .addOption(step.choices(IMPORT_STEPS).conflicts(["fix", "probe", "strict"]))
    .addOption(agent.conflicts([all.attributeName(), store.attributeName()]))
    .addOption(all.conflicts(store.attributeName()))
    .addOption(store)
    .action(lazily(() => import("./commands/doctor.ts"), "doctor"));
}

function addSessionCommands(program: Command): void {
  const sessions = program.command("sessions").description("look at, export, reset, delete and take over sessions");
  const load = (): Promise<typeof import("./commands/sessions.ts")> => import("./commands/sessions.ts");
  reportingCommand(sessions, "list", "list sessions, the most recent first")
    .option("--agent <id>", "only this agent's")
    .option("--limit <n>", "how many", limit, 50)
    .action(lazily(load, "list"));
  reportingCommand(sessions, "show <key>", "show a session and the end of its transcript")
    .option("--limit <n>", "how many entries", limit, 20)
    .action(lazily(load, "show"));
  reportingCommand(
    sessions,
    "reset <key>",
    "stop a session and give it a fresh context; its transcript is kept",
  ).action(lazily(load, "reset"));
  reportingCommand(
    sessions,
    "export <key>",
    "write a session and its whole transcript as JSON lines",
    NOTES.exportSession,
  ).action(lazily(load, "exportSession"));
  addDeleteCommand(sessions);
  addTakeoverCommands(sessions);
}

function addFateCommands(program: Command): void {
  reportingCommand(program, "why [message...]", "explain what became of a message, found by its ID or text", NOTES.why)
    .option("--session <key>", "only this session's messages")
    .option("--limit <n>", "how many, the most recent ones", limit, 3)
    .action(lazily(() => import("./commands/why.ts"), "why"));

  reportingCommand(program, "replay <key>", "run a session's journal through its statechart, and check the result")
    .option("--last <n>", "start at a checkpoint about this many events from the end", limit)
    .option("--export [file]", "write a fixture for a test, without text or names (default: standard output)")
    .action(lazily(() => import("./commands/replay.ts"), "replayCommand"));

  const failed = program.command("failed").description("list and retry messages and replies that did not get through");
  const load = (): Promise<typeof import("./commands/failed.ts")> => import("./commands/failed.ts");
  reportingCommand(failed, "list", "list them, the oldest first")
    .option("--limit <n>", "how many, the most recent ones", limit, 50)
    .action(lazily(load, "list"));
  reportingCommand(failed, "retry <ids...>", "try them again", NOTES.retry).action(lazily(load, "retry"));
}

function addBackupCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/backup.ts")> => import("./commands/backup.ts");
  reportingCommand(program, "backup <dir>", "copy the state to a new directory, also while the gateway runs").action(
    lazily(load, "backup"),
  );
  reportingCommand(program, "restore <dir>", "put a backup in place, while the gateway is stopped")
    .option("--force", "move aside the state that is there")
    .action(lazily(load, "restore"));
}

function addClusterCommands(program: Command): void {
  const cluster = program.command("cluster").description("work with a Restate cluster");
  reportingCommand(cluster, "import", "move this gateway's data into an empty cluster, while it is stopped").action(
    lazily(() => import("./commands/cluster.ts"), "clusterImport"),
  );
  reportingCommand(
    cluster,
    "migrate",
    "bring a cluster's data to today's format, while its gateways are stopped",
  ).action(lazily(() => import("./commands/cluster.ts"), "clusterMigrate"));
  reportingCommand(cluster, "export", "copy a stopped cluster into this state directory, to go on without it")
    .option("--as-is", "keep only what the directory has: it is a restored backup, or Restate's data is lost")
    .action(lazily(() => import("./commands/cluster.ts"), "clusterExport"));
}

function addChannelCommands(program: Command): void {
  const channels = program.command("channels").description("set up channel accounts");
  command(channels, "login <channel>", "link a WhatsApp account by scanning a QR code")
    .option("--account <id>", "the account (default: the channel's default)")
    .option("--force", "replace the link that it has")
    .action(lazily(() => import("./commands/channels.ts"), "login"));
}

export function createProgram(): Command {
  const program = new Command("chartroom")
    .description(`${manifest.description}\n\n${NOTES.program}`)
    .version(manifest.version)
    .exitOverride();
  program.showHelpAfterError("Add --help to see how it is used.");
  program.hook("preAction", async (_program, chosen) => (await import("./state-dir.ts")).checkStateDir(chosen.opts()));

  addSetupCommands(program);
  addDoctorCommand(program);
  command(program, "gateway", "run the gateway", NOTES.gateway)
    .option("--port <n>", "the port for WebChat and the API (default: 18789)", port)
    .action(lazily(() => import("./commands/gateway.ts"), "gateway"));

  command(program, "chat", "chat with the running gateway in this terminal")
    .option("--agent <id>", "the agent whose main session to open")
    .option("--session <key>", "another session to open")
    .option("--port <n>", "the gateway's port, if it cannot be found from the state directory", port)
    .action(lazily(() => import("./commands/chat.ts"), "chat"));

  command(program, "inspect [key]", "watch the router and running sessions, or one session, in the Stately inspector")
    .option("--reveal", "include message text and real IDs")
    .option("--json", "print the inspector's events as JSON lines, and load nothing from Stately")
    .option("--port <n>", "the gateway's port, if it cannot be found from the state directory", port)
    .action(lazily(() => import("./commands/inspect.ts"), "inspect"));

  reportingCommand(program, "route", "explain which agent and session a message would go to")
    .requiredOption("--channel <id>", "the channel, such as telegram")
    .requiredOption("--peer <kind:id>", "the conversation, such as direct:55 or group:-10077", peer)
    .option("--account <id>", "the account (default: the channel's default)")
    .option("--thread <id>", "a thread or topic in it")
    .option("--guild <id>", "the Discord guild")
    .option("--roles <ids>", "the sender's Discord roles, separated by commas", commaList)
    .option("--team <id>", "the Slack team")
    .action(lazily(() => import("./commands/route.ts"), "route"));

  reportingCommand(
    program,
    "send <text...>",
    "send Markdown through the outbox; - reads it from standard input",
    NOTES.send,
  )
    .option("--channel <id>", "the channel (default: the target's prefix, or the last one used)")
    .option("--to <target>", "the chat (default: the last one used)")
    .option("--account <id>", "the account to send from")
    .option("--thread <id>", "a thread or topic")
    .option("--agent <id>", "the agent whose last route and outbox to use")
    .option("--idempotency-key <key>", "a repeat with this key posts nothing")
    .action(lazily(() => import("./commands/send.ts"), "send"));

  addSessionCommands(program);
  addCronCommands(program);
  addTaskCommands(program);
  addPairingCommands(program);
  addBlockCommands(program);
  addPersonCommands(program);
  addChannelCommands(program);
  addFateCommands(program);
  addUsageCommand(program);
  addBackupCommands(program);
  addClusterCommands(program);
  return program;
}
