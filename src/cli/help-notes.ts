// The paragraphs that `--help` and docs/cli.md show under a command's summary.

const paragraphs = (...texts: string[]): string => texts.join("\n\n");

export const NOTES = {
  program: paragraphs(
    "Only `chat` and `inspect` need a running gateway. A command that changes something asks the gateway if one is " +
      "running, and otherwise writes to the stores itself. On a cluster, only a running gateway can change anything.",
    "With `--json`, a command prints its result as JSON on standard output. An error that leaves no result is text " +
      "on standard error. A stack trace means a bug in Chartroom or in a plugin.",
    "The exit code is 0 for success, and 1 if the command failed or found nothing. It is 2 for a wrong flag or an " +
      "invalid config, where running the command again cannot help. `status` exits with 3 if no gateway is running.",
  ),
  init: paragraphs(
    "The config goes to `<state>/chartroom.json5` and the secrets to `<state>/.env`. Only you can read these files. " +
      "Nothing is written beside an `openclaw.json`, which Chartroom loads as it is.",
    "Each flag answers one question. Without a terminal, or with `--no-input`, secrets come from their usual " +
      "variables, such as `ANTHROPIC_API_KEY`, or `HUB_API_KEY` for a provider named `hub`. For `--model`, " +
      "`anthropic` or `openai` alone means that provider's default model.",
    "No server is contacted unless you agree or give `--probe`. The exit code is then that of `doctor --probe`.",
  ),
  status: paragraphs(
    "The `state` in `--json` decides the exit code. `healthy` (0) means that every account is connected and has no " +
      "warning, storage can be written, no file is damaged and no model is failing. Otherwise the state is " +
      "`degraded` (1), or `unresponsive` (1) after 5 seconds without an answer. If the state is `stopped` (3), the " +
      "report comes from the config and the stores. Failing jobs do not change the state.",
    "`--json` also has `tasks`, `jobs` as `{total, failing, givenUp}`, `runsJobs`, `heartbeats`, `outages` as " +
      "`{model, failure, since, waiting}`, `storageFaults` as `{file, kind, fix}`, and each channel's `warnings`. " +
      "`unstoredMessages` is the path of the messages that a damaged database could not take, or `null`. The counts " +
      "leave out what cannot be read.",
    "The command needs a valid config to find the gateway's secret. After a bad edit it reports that edit and exits with 2.",
  ),
  validate:
    "The config is loaded with its includes, variables and plugins. `--json` prints `{valid, file, problems, warnings}`.",
  schema:
    "Save the schema and name that file as `$schema` in the config. The package also ships it as " +
    "`chartroom.schema.json`. The schema allows unknown keys, as the gateway does, and lacks the keys of plugins.",
  doctor: paragraphs(
    "The exit code is 1 for an error, or with `--strict` for a warning that is not advisory. It is 2 for a config " +
      "that the gateway would refuse.",
    "`--json` prints `{ok, stateDir, configFile, strangers, findings, fixed}`. A finding is " +
      "`{severity, check, problem, fix, isAdvisory?}`, and `fixed` lists what `--fix` did. `--probe` adds `probes`, " +
      "each `{kind, name, status, detail}`, where `kind` is `model` or `account` and `status` is `ok`, `failed` or `skipped`.",
    "`strangers` is `{ways, budgets}`. A way is `{where, keys, agent, isGuest, session, tools, workspaceWriters, " +
      "commands, messagesOtherChats, sendsFiles}`. Its `keys` admit the stranger, and its `session` is `own`, `room` or `main`.",
  ),
  gateway:
    "On SIGTERM or Ctrl-C the gateway starts no more runs. It gives the runs under way 3 seconds and their sends 2 " +
    "more, and exits. Unfinished work goes on at the next start. A second signal ends the gateway at once.",
  send: paragraphs(
    'For example: `chartroom send --channel CHANNEL --to CHAT "The build is **green**"`',
    "The command reports `sent`, or fails with the platform's reason. If the gateway or the channel is down it reports " +
      "`queued`, and the text goes out later. The text then joins the context of that chat's session. " +
      "`session.sendPolicy` does not apply, since it governs only what sessions say.",
  ),
  exportSession:
    'The first line is `{"format": 1, "session": {…}}`. Each later line is a transcript entry, ' +
    "`{id, at, turn, entry}`. `at` is in epoch milliseconds, and `turn` is the ID of the message whose run wrote the " +
    "entry. `machines/transcript.ts` defines the entries.",
  exportPerson: paragraphs(
    "The first line has `format: 1` and the `person`. Each later line has `session`, `at` and one of these keys:",
    [
      "- `message`: a message of theirs, with its fate",
      "- `said`: the text of a message that only the transcript still has",
      "- `reply`: the agent's answer to them",
      "- `sent`: anything else that went to their direct chat",
      "- `entry`: a tool call, result, summary or note in their own session",
      "- `task`: an approval, draft or takeover about them, and how it ended",
      "- `job`: their reminder, or a job that delivers to their direct chat",
      "- `file`: `name?`, `mimeType?`, and base64 `data` or, with `--files`, a `path`",
    ].join("\n"),
  ),
  why: "For a turn that nobody typed, `trigger` in `--json` names the job, reminder, heartbeat or webhook that started it.",
  retry:
    "A message goes to its session again as a copy, and the original keeps its fate. An undelivered reply is sent " +
    "again without a model call. A `refused`, `withheld` or `stopped` message can be retried too. If the gateway is " +
    "stopped, the retry happens when it starts.",
  cronAdd: paragraphs(
    'For example: `chartroom cron add --name brief --cron "0 9 * * 1-5" --message "Plan my day." --channel CHANNEL --to CHAT`',
    "A name can have 200 characters and a message 200,000. An interval counts from now. An `isolated` session gives " +
      "each run a fresh context. If you give only part of the destination, the rest comes from the present last " +
      "route of the job's session, or else of the main session.",
    "OpenClaw's `cron edit`, `cron runs`, `--webhook` and `--command` are not supported. In place of " +
      "`--system-event TEXT`, use `--session main --message TEXT`.",
  ),
  cronList:
    "`--json` prints `{jobs, total, next, warnings}`. A heartbeat is listed once a gateway has started with it. " +
    "You can run a heartbeat, but only the config changes it.",
  cronRun:
    "The command prints the turn's ID for `why`, and does not wait for the answer. A disabled job can be run too.",
};
