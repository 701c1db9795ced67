import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { counted } from "../../../visualizations/console/usage-words.ts";
import { UserError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import type { Unreached } from "../../operator/deletion/copies.ts";
import type { Outcome } from "../../operator/deletion/deleter.ts";
import type { ExportedFile } from "../../operator/deletion/export.ts";
import type { SessionReport } from "../../operator/deletion/findings.ts";
import type { Forgotten } from "../../operator/deletion/operations.ts";
import type { Who } from "../../operator/deletion/subject.ts";
import { operate } from "../operate.ts";
import { EXIT, report, type ReportOptions, table, writeLine } from "../output.ts";
import { checkChannel, sourceOf } from "../state.ts";

export interface PersonOptions extends ReportOptions {
  channel: string;
  sender: string;
  name?: string[];
}

const COLUMNS = ["messages", "entries", "files", "sends", "tasks", "summaries", "revised"] as const;
const OUTSIDE =
  "Not reached: backups, the platform, the model's provider, logs, and files that a tool has written in a workspace.";
const ON_CLUSTER =
  "Every other gateway wipes its own copy now, or when it next starts, and logs that. " +
  "Restate's log and snapshots keep the words until it trims them: see docs/deletion.md.";
const SHARED =
  "In a shared session, what others wrote about them stays, and so does what the model has put in its own words. " +
  "`chartroom sessions delete` removes such a session whole.";

async function whoIn(options: PersonOptions): Promise<Who> {
  checkChannel(await loadInstallation(sourceOf(options)), options.channel.trim().toLowerCase());
  return { channel: options.channel, senderId: options.sender, names: options.name };
}

function sessionTable(sessions: SessionReport[]): string {
  const rows = sessions.map((session) => [
    session.key ?? `(sends of ${session.agentId})`,
    session.isWhole ? "whole" : "their part",
    ...COLUMNS.map((column) => String(session[column])),
  ]);
  return table([["SESSION", "WHAT", ...COLUMNS.map((column) => column.toUpperCase())], ...rows]);
}

const listed = (heading: string, items: Unreached[]): string[] =>
  items.length === 0 ? [] : [[heading, ...items.map(({ path, why }) => `  ${path}: ${why}`)].join("\n")];

function jobsInWords(sessions: SessionReport[]): string[] {
  const reminders = sessions.reduce((sum, session) => sum + session.reminders, 0);
  const jobs = sessions.flatMap((session) => session.jobs.map(({ id, name }) => [`  ${id}`, name]));
  return [
    ...(reminders > 0 ? [`That includes ${counted(reminders, "reminder")}.`] : []),
    ...(jobs.length > 0 ? [`These jobs deliver to their direct chat, and so go too:\n${table(jobs)}`] : []),
  ];
}

/** `ofPerson` follows the table, which has to stand right under the heading. */
function outcomeInWords(outcome: Outcome, ofPerson: string[] = []): string[] {
  const { sessions, copies, unreached, failed, unfinished, isCluster } = outcome;
  const unattributed = sessions.filter((session) => session.unattributed > 0);
  return [
    ...(sessions.length > 0 ? [sessionTable(sessions)] : []),
    ...jobsInWords(sessions),
    ...ofPerson,
    ...(sessions.some(({ isWhole, key }) => key !== null && !isWhole) ? [SHARED] : []),
    ...unattributed.map(
      ({ key, unattributed: count }) => `${key} keeps ${count} imported messages that name no sender.`,
    ),
    ...(copies.length > 0 ? [`The same goes for these copies: ${copies.join(", ")}`] : []),
    ...listed("Left as it is, and it may hold what was deleted:", unreached),
    ...listed("Could not be changed:", failed),
    ...listed("Not finished. A running gateway keeps trying, and so does the next start:", unfinished),
    ...(isCluster ? [ON_CLUSTER] : []),
    OUTSIDE,
  ];
}

function forgottenInWords(result: Forgotten): string {
  const { channel, senderId, isDone, sessions, pairings, wasOwner, isBlocked, linkedName } = result;
  const person = `${channel}:${senderId}`;
  const isKnown = sessions.length + pairings > 0;
  const limit = result.failed.length + result.unfinished.length > 0 ? ", but not everywhere" : "";
  const heading = isDone ? `Forgot ${person}${limit}.` : `This would be removed of ${person}:`;
  const ofPerson = [
    ...(pairings > 0 ? [`Their pairing goes${wasOwner ? ", and with it their being an owner" : ""}.`] : []),
    ...(isBlocked ? ["They stay blocked. The block keeps their ID and your reason for it."] : []),
    ...(linkedName ? [`session.identityLinks knows them as "${linkedName}". Forget each of their other IDs too.`] : []),
  ];
  return [
    isKnown
      ? heading
      : `No session or pairing has anything of ${person}. Is that their ID, as \`chartroom why\` shows it?`,
    ...outcomeInWords(result, ofPerson),
    ...(isDone ? [] : ["Nothing has been changed. Add --yes to do it, which cannot be undone."]),
  ].join("\n\n");
}

function setExitCode({ failed, unfinished }: Outcome): void {
  if (failed.length + unfinished.length > 0) process.exitCode = EXIT.failed;
}

export async function forget(options: PersonOptions & { yes?: boolean }): Promise<void> {
  const result = await operate(options, "people/forget", { ...(await whoIn(options)), yes: options.yes });
  report(options, result, forgottenInWords);
  setExitCode(result);
}

export async function deleteSession(key: string, options: ReportOptions): Promise<void> {
  const result = await operate(options, "sessions/delete", { key });
  report(options, result, () => [`Deleted ${result.sessions[0]?.key}.`, ...outcomeInWords(result)].join("\n\n"));
  setExitCode(result);
}

/** Returns what stands for the file in the export. The number keeps two files of one name apart. */
async function writeOut(folder: string, number: number, { name, mimeType, data }: ExportedFile): Promise<object> {
  const { default: mime } = await import("mime");
  const given = name ?? `file.${mime.getExtension(mimeType ?? "") ?? "bin"}`;
  const path = join(folder, `${number}-${given.replace(/[^\p{L}\p{N}_.-]+/gu, "_").slice(-50)}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, Buffer.from(data, "base64"), { mode: 0o600, flag: "wx" }).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === "EEXIST" ? new UserError(`${path} exists. Give --files a new folder.`) : error;
    },
  );
  return { name, mimeType, path };
}

export async function exportPerson(options: PersonOptions & { files?: string }): Promise<void> {
  const { channel, sender, files } = options;
  const { person, items } = await operate(options, "people/export", await whoIn(options));
  if (items.length + person.pairing.length === 0) throw new UserError(`Nothing is stored of ${channel}:${sender}.`);
  await writeLine({ format: 1, person });
  let count = 0;
  for (const item of items)
    await writeLine(
      "file" in item && files !== undefined ? { ...item, file: await writeOut(files, ++count, item.file) } : item,
    );
}
