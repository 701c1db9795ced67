import { z } from "zod";
import type { ContentPart } from "../../../machines/transcript.ts";
import { UserError } from "../../errors.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { OfferedTool } from "./tool.ts";
import { readFile, readMemory } from "./workspace-reads.ts";
import { searchMemory } from "./workspace-search.ts";
import {
  EDIT_SPEC,
  MEMORY_GET_SPEC,
  MEMORY_SEARCH_SPEC,
  READ_SPEC,
  type WorkspaceSpec,
  WRITE_SPEC,
} from "./workspace-specs.ts";
import { checkWrite, editFile, writableFile, writeFile } from "./workspace-writes.ts";

type Perform<Args> = (step: Step, workspace: Workspace, args: Args) => ContentPart | Promise<ContentPart>;

function toolOf<Args>(
  step: Step,
  spec: WorkspaceSpec<Args>,
  perform: Perform<Args>,
  /** Throws for a call that is bound to be refused, so that nobody is asked to approve it. */
  foresee?: (step: Step, workspace: Workspace, args: Args) => unknown,
): OfferedTool {
  const { name, origin, description, inputSchema, effect } = spec;
  const workspace = (): Workspace => new Workspace(step.turn.setup.workspaces.factsOf(step.turn));
  const parse = (given: Parameters<typeof spec.parse>[0]): Args => {
    const parsed = spec.parse(given);
    if (!parsed.success) throw new UserError(`Invalid arguments:\n${z.prettifyError(parsed.error)}`);
    return parsed.data;
  };
  return {
    name,
    origin,
    description,
    inputSchema,
    effect,
    check(given) {
      try {
        const args = parse(given);
        return void foresee?.(step, workspace(), args);
      } catch (error) {
        if (error instanceof UserError) return error.message;
        throw error;
      }
    },
    execute: async (given) => ({ content: [await perform(step, workspace(), parse(given))], isError: false }),
  };
}

/** The tools on the agent's workspace that the step's run may have. */
export function workspaceTools(step: Step): OfferedTool[] {
  const { tools } = accessOf(step);
  if (tools.length === 0) return [];
  return [
    toolOf(step, READ_SPEC, readFile),
    toolOf(step, WRITE_SPEC, writeFile, checkWrite),
    toolOf(step, EDIT_SPEC, editFile, writableFile),
    toolOf(step, MEMORY_SEARCH_SPEC, searchMemory),
    toolOf(step, MEMORY_GET_SPEC, readMemory),
  ].filter(({ name }) => tools.includes(name));
}
