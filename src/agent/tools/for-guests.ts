import { resolve } from "node:path";
import type { ToolCallPart, ToolResultEntry } from "../../../machines/transcript.ts";
import { isInside, resolvePath } from "../../config/paths.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { messageOf, UserError } from "../../errors.ts";
import { closeWorkspaceInbox } from "../media/inbox.ts";
import type { Step } from "../steps/step.ts";
import { errorResult } from "./results.ts";
import type { OfferedTool } from "./tool.ts";

// What is different about a tool call in a guest's turn.

const FAILED = "The tool failed. Why is not shown in this conversation.";
/** JSON-RPC's code for invalid parameters, which the model has to read to correct its call. */
const INVALID_PARAMS = -32602;

/** Whether an argument of the server names a folder that holds this one, as a file server's root does. */
export function isServerGiven({ mcp }: Config, server: string, folder: string): boolean {
  const { args = [], cwd = "." } = own(mcp?.servers, server) ?? {};
  return args.some((argument) => argument !== "" && isInside(resolvePath(argument, resolve(cwd)), folder));
}

/** An MCP server may read the workspace, and does not know who asks. So other people's files leave it first. */
export async function hideOthersFiles({ turn, ports }: Step, tool: OfferedTool): Promise<void> {
  if (!turn.isGuest || tool.origin !== "mcp" || turn.config.guests?.inboxInWorkspace) return;
  const { inboxes } = turn;
  if (tool.listed && isServerGiven(turn.config, tool.listed.server, inboxes.private))
    throw new Error(
      `mcp.servers.${tool.listed.server} is given a folder that holds everyone's files (${inboxes.private}), so guests cannot use it. Give it a narrower one, or set guests.inboxDir`,
    );
  const moved = await closeWorkspaceInbox(inboxes);
  if (moved === 0) return;
  ports.log.warn(
    { moved, from: inboxes.inWorkspace, to: inboxes.private },
    "a guest's turn uses an MCP server, so received files are now kept out of the workspace (guests.inboxInWorkspace)",
  );
}

/** A plugin tells the model of a failure by throwing a plain error. Those of systems and libraries have more to them. */
function isForModel(error: unknown, tool: OfferedTool | undefined): boolean {
  if (!(error instanceof Error)) return false;
  const { cause } = error;
  if (error instanceof UserError || (cause instanceof Error && "code" in cause && cause.code === INVALID_PARAMS))
    return true;
  return tool?.origin === "plugin" && error.constructor === Error && cause === undefined && !("code" in error);
}

/** The result of a call that threw. A model repeats what it reads, and an exception may name hosts, paths or keys. */
export function thrownResult(
  { turn, ports, signal }: Step,
  call: ToolCallPart,
  error: unknown,
  tool?: OfferedTool,
): ToolResultEntry {
  if (!turn.hidesDetails || isForModel(error, tool)) return errorResult(call, messageOf(error));
  if (!signal.aborted)
    ports.log.warn({ session: turn.key, tool: call.name }, `a tool failed in a guest's turn: ${messageOf(error)}`);
  return { ...errorResult(call, FAILED), details: { error: messageOf(error) } };
}
