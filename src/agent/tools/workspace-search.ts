import type { ContentPart } from "../../../machines/transcript.ts";
import { quotedLines } from "../framing/escape.ts";
import { textPart } from "../prompt/messages.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { SearchArguments } from "./workspace-specs.ts";

const DEFAULT_RESULTS = 6;
const MOST_RESULTS = 30;
const LONGEST_QUERY = 2000;

export async function searchMemory(step: Step, workspace: Workspace, args: SearchArguments): Promise<ContentPart> {
  const { workspaces } = step.turn.setup;
  const { isPrivate } = accessOf(step);
  const limit = Math.min(args.maxResults || DEFAULT_RESULTS, MOST_RESULTS);
  const request = { query: args.query.slice(0, LONGEST_QUERY), limit, isPrivate };
  const search = await workspaces.searchOf(workspace.root);
  const { hits, gaps } = await search.search(workspace, request, step.signal);
  for (const gap of gaps) workspaces.warnOnce(`memory_search does not cover all of ${workspace.dir}: ${gap}`);
  const passages = hits.map(
    ({ path, firstLine, lastLine, text }) =>
      `${JSON.stringify(path)}, lines ${firstLine} to ${lastLine}:\n${quotedLines(text)}`,
  );
  return textPart(
    [
      ...(hits.length > 0 ? passages : ["Nothing has those words."]),
      ...(gaps.length > 0 ? ["[Some files could not be searched.]"] : []),
      ...(isPrivate ? [] : ["[The private memory is not searched in this chat.]"]),
    ].join("\n\n"),
  );
}
