import { EDIT_TOOL, MEMORY_SEARCH_TOOL, READ_TOOL, type ToolFacts, WRITE_TOOL } from "../../config/tool-rules.ts";
import { ownersOf } from "../../rules/people.ts";
import type { Model } from "../models/model.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { type PromptFile, promptFiles } from "../workspace/prompt-files.ts";
import { NO_STRETCH } from "../workspace/sightings.ts";
import { unownedMemory } from "../workspace/unowned.ts";
import { roomForRecent } from "./tokens.ts";

/** The files may take three quarters of the room that the newest turns leave, at four characters a token. */
const CHARS_PER_TOKEN_OF_ROOM = 3;

const PERSONA = "The files below are from your workspace. Be who they say that you are, and speak as they say.";
const KEEP =
  "Your memory is files in your workspace, and only what you save there outlasts this conversation. When asked to remember something, save it at once, keeping what the file already has: lasting facts in MEMORY.md, and a day's notes in memory/YYYY-MM-DD.md.";
const RECALL = "Before you answer about earlier conversations, people or plans, look with memory_search.";
const NOT_HERE =
  "USER.md, MEMORY.md and memory/ are private, and you can neither read nor change them in this chat. An owner's direct chat has them.";

const CANNOT_SAVE =
  "In this chat you have no tool that saves a file, whatever those files say. Do not claim to have saved anything.";

/** OpenClaw's stock instructions say to write things down. A plugin's or a server's tool may be able to. */
const asksInVain = (files: readonly PromptFile[], tools: readonly ToolFacts[]): boolean =>
  files.some(({ text }) => text.includes("MEMORY.md")) &&
  !tools.some(
    ({ name, origin }) => ["mcp", "plugin"].includes(origin) || name === WRITE_TOOL.name || name === EDIT_TOOL.name,
  );

function guidance(step: Step, has: (tool: ToolFacts) => boolean): string {
  const { isPrivate, tools } = accessOf(step);
  if (!isPrivate) return tools.length > 0 ? NOT_HERE : "";
  return [(has(WRITE_TOOL) || has(EDIT_TOOL)) && KEEP, has(MEMORY_SEARCH_TOOL) && RECALL].filter(Boolean).join(" ");
}

function cutNotice(files: readonly PromptFile[], canRead: boolean): string {
  const names = files.filter(({ isCut }) => isCut).map(({ name }) => name);
  if (names.length === 0) return "";
  return `[Too long to be given whole: ${names.join(", ")}.${canRead ? " Use read for the rest." : ""}]`;
}

function warnIfUnowned({ turn }: Step): void {
  const { config, setup } = turn;
  if (turn.inRoom || turn.isGuest || ownersOf(config, () => setup.storedOwners()).length > 0) return;
  const warning = unownedMemory(turn.workspace);
  if (warning) setup.workspaces.warnOnce(warning);
}

/** What the system prompt has of the workspace. It changes only when a file does. */
export function workspacePrompt(step: Step, model: Model, tools: readonly ToolFacts[]): string {
  const { turn } = step;
  const { workspaces } = turn.setup;
  const { isPrivate } = accessOf(step);
  const has = (wanted: ToolFacts): boolean =>
    tools.some(({ name, origin }) => name === wanted.name && origin === wanted.origin);
  const windowChars = roomForRecent(model) * CHARS_PER_TOKEN_OF_ROOM;
  const { files, warnings, hasFolder } = promptFiles(workspaces.factsOf(turn), isPrivate, windowChars);
  for (const warning of warnings) workspaces.warnOnce(warning);
  if (!isPrivate && hasFolder) warnIfUnowned(step);
  const session = files.length > 0 && has(WRITE_TOOL) && step.session();
  if (session)
    for (const { real, digest, isCut } of files)
      workspaces.sightings.saw(session, real, digest, isCut ? NO_STRETCH : undefined);
  return [
    guidance(step, has),
    files.some(({ name }) => name === "SOUL.md" || name === "IDENTITY.md") && PERSONA,
    ...files.map(({ name, text }) => text && `<file name="${name}">\n${text}\n</file>`),
    cutNotice(files, has(READ_TOOL)),
    asksInVain(files, tools) && CANNOT_SAVE,
  ]
    .filter(Boolean)
    .join("\n\n");
}
