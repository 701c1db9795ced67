import { fileURLToPath } from "node:url";
import { z } from "zod";
import { jsonIn } from "../../../channels/json.ts";
import type { Json } from "../../../machines/transcript.ts";
import { EDIT_TOOL, MEMORY_GET_TOOL, MEMORY_SEARCH_TOOL, READ_TOOL, WRITE_TOOL } from "../../config/tool-rules.ts";
import { isJsonObject } from "./results.ts";
import type { Tool } from "./tool.ts";

// The parameters have OpenClaw's names, since a model imitates the calls in an imported history.

const MOST_EDITS = 100;
/** Names that older versions of OpenClaw took, and that models know from other programs. */
const OTHER_NAMES = new Map<string, string>([
  ["file_path", "path"],
  ["filePath", "path"],
  ["file", "path"],
  ...["old_string", "oldString", "old_text"].map((name) => [name, "oldText"] as const),
  ...["new_string", "newString", "new_text"].map((name) => [name, "newText"] as const),
]);

const renamed = (given: Record<string, Json>): Record<string, Json> => ({
  ...Object.fromEntries(Object.entries(given).map(([name, value]) => [OTHER_NAMES.get(name) ?? name, value])),
  ...given,
});

/** One replacement may stand beside the path, and some models send the list as text. */
function withEdits({ path, edits, oldText, newText }: Record<string, Json>): unknown {
  const given = (typeof edits === "string" ? jsonIn(edits, edits) : edits) ?? [];
  if (!Array.isArray(given)) return { path, edits: given };
  const list = (given as Json[]).map((edit) => (isJsonObject(edit) ? renamed(edit) : edit));
  const isListed = list.some((edit) => isJsonObject(edit) && edit.oldText === oldText);
  return {
    path,
    edits:
      isListed || (!oldText && (list.length > 0 || newText === undefined)) ? list : [...list, { oldText, newText }],
  };
}

/** OpenClaw takes a file URL, and `@` before a name, as people write it in a message. */
function plainPath(text: string): string {
  try {
    return text.startsWith("file://") ? fileURLToPath(text) : text.replace(/^@(?=.)/, "");
  } catch {
    return text;
  }
}

const path = z
  .string()
  .trim()
  .min(1)
  .max(4096)
  .transform(plainPath)
  .refine((text) => !text.includes("\0"), "A path has no NUL character");
const number = z.coerce.number().int().min(0).nullish();
const NO_OLD_TEXT = "Give text that the file has. To add to it, replace its last line with that line and the new ones";
const replacement = z.object({ oldText: z.string(NO_OLD_TEXT).min(1, NO_OLD_TEXT), newText: z.string() });

export interface WorkspaceSpec<Args> extends Omit<Tool, "execute"> {
  parse(given: Record<string, Json>): z.ZodSafeParseResult<Args>;
}

const parserOf =
  <Args>(shape: z.ZodType<Args>, prepare: (given: Record<string, Json>) => unknown = (given) => given) =>
  (given: Record<string, Json>): z.ZodSafeParseResult<Args> =>
    shape.safeParse(prepare(renamed(given)));

const schemaOf = (properties: object, ...required: string[]): Tool["inputSchema"] => ({
  type: "object",
  properties,
  required,
});

const PATH = { type: "string", description: "Relative to the workspace." };
const FIRST_LINE = { type: "integer", description: "The first line, counted from 1." };
const LINE_COUNT = { type: "integer", description: "How many lines." };
const CURSOR = { type: "integer", description: "Characters to skip in the first line." };

const readShape = z.object({ path, offset: number, limit: number, cursor: number, optional: z.boolean().nullish() });
export type ReadArguments = z.output<typeof readShape>;

export const READ_SPEC: WorkspaceSpec<ReadArguments> = {
  ...READ_TOOL,
  description: "Reads a file in your workspace: text, a PDF or an image. Given a folder, lists it.",
  inputSchema: schemaOf({ path: PATH, offset: FIRST_LINE, limit: LINE_COUNT, cursor: CURSOR }, "path"),
  effect: "readOnly",
  parse: parserOf(readShape),
};

export const MEMORY_GET_SPEC: WorkspaceSpec<ReadArguments> = {
  ...MEMORY_GET_TOOL,
  description: "Reads lines of a Markdown file that memory_search found.",
  inputSchema: schemaOf({ path: PATH, from: FIRST_LINE, lines: LINE_COUNT, cursor: CURSOR }, "path"),
  effect: "readOnly",
  parse: parserOf(
    z
      .object({ path, from: number, lines: number, cursor: number })
      .transform(({ from, lines, ...rest }) => ({ ...rest, offset: from, limit: lines, optional: true })),
  ),
};

const writeShape = z.object({ path, content: z.string() });
export type WriteArguments = z.output<typeof writeShape>;

export const WRITE_SPEC: WorkspaceSpec<WriteArguments> = {
  ...WRITE_TOOL,
  description: "Creates a text file in your workspace, or replaces all of one. Read a file before you replace it.",
  inputSchema: schemaOf({ path: PATH, content: { type: "string" } }, "path", "content"),
  // Made again after a crash, it would undo whatever has been written to the file since.
  effect: "unknown",
  parse: parserOf(writeShape),
};

const editShape = z.object({ path, edits: z.array(replacement).min(1).max(MOST_EDITS) });
export type EditArguments = z.output<typeof editShape>;

export const EDIT_SPEC: WorkspaceSpec<EditArguments> = {
  ...EDIT_TOOL,
  description: "Replaces text in a file in your workspace. Each oldText has to occur exactly once.",
  inputSchema: schemaOf(
    {
      path: PATH,
      edits: {
        type: "array",
        items: schemaOf({ oldText: { type: "string" }, newText: { type: "string" } }, "oldText", "newText"),
      },
    },
    "path",
    "edits",
  ),
  effect: "unknown",
  parse: parserOf(editShape, withEdits),
};

const searchShape = z.object({ query: z.string(), maxResults: number });
export type SearchArguments = z.output<typeof searchShape>;

export const MEMORY_SEARCH_SPEC: WorkspaceSpec<SearchArguments> = {
  ...MEMORY_SEARCH_TOOL,
  description:
    "Searches your memory and the workspace's other Markdown. It matches words, not meanings, so give several.",
  inputSchema: schemaOf({ query: { type: "string" }, maxResults: { type: "integer" } }, "query"),
  effect: "readOnly",
  parse: parserOf(searchShape),
};
