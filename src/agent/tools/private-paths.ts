import type { Json } from "../../../machines/transcript.ts";
import { resolvePath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { ownersOf } from "../../rules/people.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { REFUSALS, Workspace } from "../workspace/workspace.ts";
import { isServerGiven } from "./for-guests.ts";
import type { OfferedTool } from "./tool.ts";

/** By the names of the MCP project's own file server. */
const PATH_ARGUMENTS = ["path", "paths", "source", "destination"];

/** Without an owner, a file server is the only way in which the people in direct chats can keep a memory. */
function isKeptOut(step: Step): boolean {
  const { config, setup, isGuest, inRoom } = step.turn;
  return isGuest || inRoom || (!accessOf(step).isPrivate && ownersOf(config, () => setup.storedOwners()).length > 0);
}

/** A file server on the workspace does not know who asks, so a call that names a private file stops here. */
export function refusePrivatePaths(step: Step, { listed }: OfferedTool, args: Record<string, Json>): void {
  const { turn } = step;
  if (!listed || !isServerGiven(turn.config, listed.server, turn.workspace) || !isKeptOut(step)) return;
  const workspace = new Workspace(turn.setup.workspaces.factsOf(turn));
  for (const path of PATH_ARGUMENTS.flatMap((name) => args[name] ?? [])) {
    if (
      typeof path === "string" &&
      workspace.isPrivate(resolvePath(path.trim().replace(/^["']|["']$/g, ""), workspace.dir))
    )
      throw new UserError(`${JSON.stringify(path)} ${REFUSALS.private}.`);
  }
}
