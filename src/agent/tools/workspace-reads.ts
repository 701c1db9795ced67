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
import { digestOfFile } from "../workspace/sightings.ts";
import { causeOf, decode, isMarkdown, readBytes, withLineFeeds } from "../workspace/text.ts";
import type { Located, Workspace } from "../workspace/workspace.ts";
import { contentOf, pageTokens } from "./attachment-tool.ts";
import type { ReadArguments } from "./workspace-specs.ts";

const MOST_LISTED = 500;

/** What a tool calls its first line. */
type StartName = "offset" | "from";

function pageOf(step: Step, text: string, { offset, limit, cursor }: ReadArguments, startName: StartName): string {
  const lines = withLineFeeds(text).replace(/\n$/, "").split("\n");
  const first = offset || 1;
  if (first > lines.length) throw new UserError(`it has only ${lines.length} lines`);
  const asked = lines.slice(first - 1, limit ? first - 1 + limit : undefined).join("\n");
  const rest = asked.slice(cursor ?? 0);
  const fitting = startWithin(rest, pageTokens(step));
  const lineEnd = fitting === rest ? rest.length : fitting.lastIndexOf("\n");
  if (lineEnd <= 0 && fitting !== rest)
    return `${fitting}\n\n[Line ${first} goes on. For more, give ${startName} ${first} and cursor ${(cursor ?? 0) + fitting.length}.]`;
  const page = rest.slice(0, lineEnd);
  const last = first + asked.slice(0, (cursor ?? 0) + lineEnd).split("\n").length - 1;
  if (last === lines.length) return page || "[There is no text.]";
  return `${page}\n\n[Lines ${first} to ${last} of ${lines.length}. For more, give ${startName} ${last + 1}.]`;
}

function listing(workspace: Workspace, folder: Located, isPrivate: boolean): string {
  const entries = entriesOf(folder.real).sort((a, b) => (a.name < b.name ? -1 : 1));
  const names = entries.slice(-MOST_LISTED).flatMap(({ name }) => {
    const found = workspace.find(`./${posix.join(folder.name, name)}`, isPrivate);
    return typeof found === "string" ? [] : JSON.stringify(found.stats?.isDirectory() ? `${name}/` : name);
  });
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
  const { isPrivate } = accessOf(step);
  const own = startName === "offset" ? findOwnFile(step, args.path) : undefined;
  const place = own ?? workspace.locate(args.path, isPrivate);
  try {
    if ("folder" in place) {
      const content = await shown(step, await readFileWithin(place.file, [place.folder], step.signal));
      if (content.type !== "text") return content;
      return textPart(`Untrusted content:\n${quotedLines(pageOf(step, content.text, args, startName))}`);
    }
    if (startName === "from" && !isMarkdown(place.name)) throw new UserError("it is not a Markdown file");
    if (!place.stats && place.name === "") return textPart("[The folder is empty.]");
    if (!place.stats && args.optional) return textPart("[There is no such file yet.]");
    if (place.stats?.isDirectory())
      return textPart(pageOf(step, listing(workspace, place, isPrivate), args, startName));
    const bytes = readBytes(place.real, DOWNLOAD_LIMIT_MB);
    step.turn.setup.workspaces.sightings.saw(step.turn.key, place.real, { digest: digestOfFile(bytes) });
    const content = await shown(step, bytes);
    return content.type === "text" ? textPart(pageOf(step, content.text, args, startName)) : content;
  } catch (error) {
    step.signal.throwIfAborted();
    throw new UserError(`${JSON.stringify(args.path)} cannot be read: ${causeOf(error)}.`);
  }
}

export const readFile = (step: Step, workspace: Workspace, args: ReadArguments): Promise<ContentPart> =>
  read(step, workspace, args, "offset");

export const readMemory = (step: Step, workspace: Workspace, args: ReadArguments): Promise<ContentPart> =>
  read(step, workspace, args, "from");
