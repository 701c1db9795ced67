import { addressInWords } from "../../../visualizations/console/job-words.ts";
import { resolveStateDir } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { type Explanation, explain } from "../../operator/why.ts";
import { canonicalKey } from "../../routing/parse-key.ts";
import { excerpt, report, type ReportOptions, table, timestamp } from "../output.ts";
import { readingAgents } from "../reading.ts";

const NOT_FOUND = `If it is recent, it never reached the gateway: check that the gateway runs, that its log says the channel
is connected, and that the platform lets the bot see such messages. Fates older than retention.fateDays are deleted.`;

const EVENTS = { edit: "edit of ", deletion: "deletion of ", reaction: "reaction to ", button: "press on " };

const indented = (text: string): string => text.replace(/^/gm, "  ");

/** The error of a send that was given up is in the timeline. */
function sendInWords({ kind, status, error }: Explanation["sends"][number]): string {
  const isOwed = status === "pending" || status === "sending";
  return `${kind} ${status}${isOwed && error ? ` (last try: ${error})` : ""}`;
}

function originOf({ sender, peer, channel, accountId, platformId, event, trigger }: Explanation): string[][] {
  if (trigger) {
    const { startedBy, jobId, dueAt, address } = trigger;
    return [
      ["Started by", `${startedBy}${jobId === undefined ? "" : `, ID ${jobId}`}`],
      ["Answers to", address ? addressInWords(address) : "its session only"],
      ...(dueAt === undefined ? [] : [["Due", timestamp(dueAt)]]),
    ];
  }
  const who = sender.name === undefined ? sender.id : `${sender.name} (${sender.id})`;
  const where = `${peer.kind === "direct" ? "" : ` in ${peer.id}`} on ${channel} account "${accountId}"`;
  const which = platformId === undefined ? "" : `, ${event ? EVENTS[event] : ""}message ${platformId}`;
  return [["From", `${who}${where}${which}`]];
}

function inWords(message: Explanation): string {
  const { id, receivedAt, timeline, sends, advice, joined } = message;
  const facts = table([
    ...originOf(message),
    ["Received", timestamp(receivedAt)],
    ["Session", message.sessionKey],
    ...(sends.length > 0 ? [["Sends", sends.map(sendInWords).join(", ")]] : []),
  ]);
  const steps = table(
    timeline.map(({ at, fate, reason, key }) => [
      `+${((at - receivedAt) / 1000).toFixed(3)} s`,
      fate,
      key === undefined ? reason : `${reason} (${key})`,
    ]),
  );
  const details = [facts, steps, advice && `What to do: ${advice}`, joined && `See ${inWords(joined)}`];
  return `${id} ${message.fate}: ${excerpt(message.text)}\n${indented(details.filter(Boolean).join("\n"))}`;
}

export async function why(
  words: string[],
  options: ReportOptions & { session?: string; limit: number },
): Promise<void> {
  const about = words.length > 0 ? words.join(" ") : undefined;
  const sessionKey = options.session && canonicalKey(options.session.trim());
  const found = await readingAgents(options, (stores) => explain(stores, { about, sessionKey, limit: options.limit }));
  if (found.length === 0) {
    const what = `${about === undefined ? "" : ` that matches "${about}"`}${sessionKey ? ` in ${sessionKey}` : ""}`;
    const hint = sessionKey ? " `chartroom sessions list` shows the keys." : "";
    const stateDir = resolveStateDir(options.stateDir, process.env);
    throw new UserError(`${stateDir} has no message${what}.${hint}\n${NOT_FOUND}`);
  }
  report(options, found, () => found.map(inWords).join("\n\n"));
}
