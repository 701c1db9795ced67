import { posix } from "node:path";
import { DOWNLOAD_LIMIT_MB } from "../../../channels/shared/download.ts";
import type { ContentPart } from "../../../machines/transcript.ts";
import { UserError } from "../../errors.ts";
import { CAUSES } from "../framing/attachments.ts";
import { quotedLines } from "../framing/escape.ts";
import { findOwnFile } from "../media/own-files.ts";
import { readFileWithin } from "../media/read-media.ts";
import { textPart } from "../prompt/messages.ts";
import { startWithin } from "../prompt/tokens.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { entriesOf } from "../workspace/disk.ts";
import { inSlices } from "../workspace/slices.ts";
import { isPrivateName } from "../workspace/private-files.ts";
import { digestOfFile, type Stretch } from "../workspace/sightings.ts";
import { causeOf, decode, isMarkdown, readBytes, withLineFeeds } from "../workspace/text.ts";
import type { Located, Workspace } from "../workspace/workspace.ts";
import { contentOf, pageTokens } from "./attachment-tool.ts";
import type { ReadArguments } from "./workspace-specs.ts";

const MOST_LISTED = 500;

/** What a tool calls its first line. */
type StartName = "offset" | "from";

interface Page extends Stretch {
  text: string;
}

function pageOf(step: Step, text: string, { offset, limit, cursor }: ReadArguments, startName: StartName): Page {
  const lines = withLineFeeds(text).replace(/\n$/, "").split("\n");
  const first = offset || 1;
  const skipped = cursor ?? 0;
  if (first > lines.length) throw new UserError(`it has only ${lines.length} lines`);
  const start = lines.slice(0, first - 1).reduce((sum, line) => sum + line.length + 1, skipped);
  const asked = lines.slice(first - 1, limit ? first - 1 + limit : undefined).join("\n");
  const rest = asked.slice(skipped);
  const fitting = startWithin(rest, pageTokens(step));
  const lineEnd = fitting === rest ? rest.length : fitting.lastIndexOf("\n");
  if (lineEnd <= 0 && fitting !== rest) {
    const more = `Line ${first} goes on. For more, give ${startName} ${first} and cursor ${skipped + fitting.length}.`;
    return { text: `${fitting}\n\n[${more}]`, start, end: start + fitting.length };
  }
  const page = rest.slice(0, lineEnd);
  const last = first + asked.slice(0, skipped + lineEnd).split("\n").length - 1;
  if (last === lines.length) return { text: page || "[There is no text.]", start, end: Infinity };
  const more = `Lines ${first} to ${last} of ${lines.length}. For more, give ${startName} ${last + 1}.`;
  return { text: `${page}\n\n[${more}]`, start, end: start + lineEnd + 1 };
}

async function listing(step: Step, workspace: Workspace, folder: Located): Promise<string> {
  const entries = entriesOf(folder.real).sort((a, b) => (a.name < b.name ? -1 : 1));
  const giveWay = inSlices(step.signal);
  const names: string[] = [];
  for (const { name } of entries.slice(-MOST_LISTED)) {
    await giveWay();
    const found = workspace.find(`./${posix.join(folder.name, name)}`, accessOf(step).isPrivate);
    if (typeof found !== "string") names.push(JSON.stringify(found.stats?.isDirectory() ? `${name}/` : name));
  }
  const note = entries.length > MOST_LISTED ? [`[These are the last of ${entries.length} names.]`] : [];
  return [...names, ...note].join("\n") || "[The folder is empty.]";
}

async function shown(step: Step, bytes: Buffer): Promise<ContentPart> {
  const decoded = decode(bytes);
  // Any other file has to be told by its first bytes, which plain text can resemble.
  if (decoded && !decoded.isLossy && !decoded.text.startsWith("%PDF-")) return textPart(decoded.text);
  const content = await contentOf(step, bytes);
  if (typeof content === "string") throw new UserError(CAUSES[content]);
  return content;
}

async function read(step: Step, workspace: Workspace, args: ReadArguments, startName: StartName): Promise<ContentPart> {
  const own = startName === "offset" ? findOwnFile(step, args.path) : undefined;
  const place = own ?? workspace.locate(args.path, accessOf(step).isPrivate);
  try {
    if ("folder" in place) {
      const content = await shown(step, await readFileWithin(place.file, [place.folder], step.signal));
      if (content.type !== "text") return content;
      return textPart(`Untrusted content:\n${quotedLines(pageOf(step, content.text, args, startName).text)}`);
    }
    if (startName === "from" && !isMarkdown(place.name)) throw new UserError("it is not a Markdown file");
    if (!place.stats && place.name === "") return textPart("[The folder is empty.]");
    if (!place.stats && (args.optional || isPrivateName(place.name))) return textPart("[There is no such file yet.]");
    if (place.stats?.isDirectory())
      return textPart(pageOf(step, await listing(step, workspace, place), args, startName).text);
    const bytes = readBytes(place.real, DOWNLOAD_LIMIT_MB);
    const content = await shown(step, bytes);
    if (content.type !== "text") return content;
    const page = pageOf(step, content.text, args, startName);
    step.turn.setup.workspaces.sightings.saw(step.session(), place.real, digestOfFile(bytes), page);
    return textPart(page.text);
  } catch (error) {
    step.signal.throwIfAborted();
    throw new UserError(`${JSON.stringify(args.path)} cannot be read: ${causeOf(error)}.`);
  }
}

export const readFile = (step: Step, workspace: Workspace, args: ReadArguments): Promise<ContentPart> =>
  read(step, workspace, args, "offset");

export const readMemory = (step: Step, workspace: Workspace, args: ReadArguments): Promise<ContentPart> =>
  read(step, workspace, args, "from");
