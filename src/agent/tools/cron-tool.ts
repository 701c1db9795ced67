import type { z } from "zod";
import { chatKey, hasSender, type InboundMessage, sourceKey } from "../../../machines/message.ts";
import type { Json } from "../../../machines/transcript.ts";
import { type Job, makerKey } from "../../../storage/agent/jobs.ts";
import { removeJob } from "../../decisions/jobs.ts";
import { jobsOfAgent } from "../../decisions/scope-keys.ts";
import { UserError } from "../../errors.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { maySetReminders } from "../../rules/guests.ts";
import { FieldError, machineZone, runsJobs, scheduleInWords } from "../../rules/schedule.ts";
import { timeInWords } from "../framing/header.ts";
import { textPart } from "../prompt/messages.ts";
import type { Step } from "../steps/step.ts";
import type { Turn } from "../turn.ts";
import { CRON_SPEC, cronArguments, LONGEST_NAME } from "./cron-spec.ts";
import type { OfferedTool, ToolContext } from "./tool.ts";

const ID_LENGTH = 16;
const LISTED_LENGTH = 300;

type Arguments = z.output<typeof cronArguments>;
type Maker = NonNullable<Job["maker"]>;

/** Only a sender has reminders, and of the turns that nobody typed only a reminder's has one. */
export function offersCron({ config, prompt, message, isGuest }: Turn): boolean {
  const isSenders = hasSender(message) && (!prompt.origin || prompt.trigger?.kind === "reminder");
  return isSenders && runsJobs(config) && maySetReminders(config, isGuest);
}

/** Who wrote the run's newest message, and where, without anything that they said. */
function makerOf(step: Step): Maker {
  const { channel, accountId, peer, threadId, formerly, to, guildId, teamId, roomName, sender, selfId } =
    step.newestMessage() as InboundMessage;
  return { channel, accountId, peer, threadId, formerly, to, guildId, teamId, roomName, sender, selfId };
}

/** It first makes the agent's jobs current, which a sender's limit is counted in. */
async function ownReminders(step: Step, maker: Maker): Promise<Job[]> {
  const { ports, store, turn } = step;
  const all = await ports.reader.read([jobsOfAgent(turn.agentId)], () => store.jobs.list({ maker: makerKey(maker) }));
  // Where each answer opens a thread, "cancel that reminder" may never come from the one that it was set in.
  const placeOf = turn.traits.repliesOpenThreads ? chatKey : sourceKey;
  return all.filter((job) => job.maker && placeOf(job.maker) === placeOf(maker));
}

function whenInWords({ config }: Turn, { schedule, nextAt, disabled }: Job): string {
  const zone = schedule.kind === "cron" ? schedule.timeZone : config.agents?.defaults?.userTimezone;
  const repeats = schedule.kind === "at" ? "once" : `repeating ${scheduleInWords(schedule)}`;
  // The cause may name keys of the config, which are not for every sender.
  if (disabled !== undefined) return "switched off, and will not run";
  return nextAt === null ? "having its last run" : `${timeInWords(nextAt, zone)}, ${repeats}`;
}

async function add(step: Step, args: Extract<Arguments, { action: "add" }>, context: ToolContext): Promise<string> {
  const { turn, ports, number } = step;
  const { message, name = shortened(message.replace(/\s+/g, " "), LONGEST_NAME - 1), at, every, cron, tz } = args;
  const maker = makerOf(step);
  await ownReminders(step, maker);
  const job = await ports.addReminder(turn.key, {
    step: number,
    id: (context.idempotencyKey ?? "").slice(0, ID_LENGTH),
    name,
    message,
    maker,
    // A zone changes nothing about an interval, so it is no mistake.
    when: { at, every, cron, tz: every === undefined ? tz : undefined },
    zone: turn.config.agents?.defaults?.userTimezone ?? machineZone(),
  });
  return `The reminder ${job.id} is set. Its first run: ${whenInWords(turn, job)}.`;
}

async function list(step: Step): Promise<string> {
  const lines = (await ownReminders(step, makerOf(step))).map((job) => {
    const [name, message] = [job.name, shortened(job.message, LISTED_LENGTH)].map((text) => JSON.stringify(text));
    return `${job.id} ${name} (${whenInWords(step.turn, job)})${message === name ? "" : `: ${message}`}`;
  });
  return lines.join("\n") || "The sender has no reminders in this chat.";
}

async function remove(step: Step, id: string): Promise<string> {
  const job = (await ownReminders(step, makerOf(step))).find((one) => one.id === id);
  // One answer for "missing" and "another's".
  if (!job) throw new FieldError("id", "the sender has no such reminder in this chat. It may have run or been removed");
  step.signal.throwIfAborted();
  await step.ports.writer.request(job.sessionKey, removeJob, { id });
  return `The reminder ${id} is removed.`;
}

function problemWith(step: Step, args: Record<string, Json>): string | undefined {
  const { data, error } = cronArguments.safeParse(args);
  if (error) return error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n");
  const isTyped = !step.turn.prompt.origin && !step.newestMessage().sender?.isBot;
  return data.action === "add" && !isTyped ? "action: only a person's own message can add a reminder" : undefined;
}

/** Lets the model set, list and remove the reminders of one sender in one conversation, and no others. */
export function cronTool(step: Step): OfferedTool {
  const perform = (args: Arguments, context: ToolContext): Promise<string> => {
    if (args.action === "add") return add(step, args, context);
    return args.action === "list" ? list(step) : remove(step, args.id);
  };
  return {
    ...CRON_SPEC,
    staysInChat: ({ action }) => action === "list",
    check: (args) => problemWith(step, args),
    async execute(args, context) {
      const problem = problemWith(step, args);
      if (problem !== undefined) throw new UserError(problem);
      return { content: [textPart(await perform(cronArguments.parse(args), context))], isError: false };
    },
  };
}
