import type { Json } from "../../../machines/transcript.ts";
import { resolvePath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import type { Step } from "../steps/step.ts";
import { REFUSALS, Workspace } from "../workspace/workspace.ts";
import { isServerGiven } from "./for-guests.ts";
import type { OfferedTool } from "./tool.ts";

/** By the names of the MCP project's own file server. */
const PATH_ARGUMENTS = ["path", "paths", "source", "destination"];

/** A file server on the workspace does not know who asks, so a room's or a guest's call that names a private file stops here. */
export function refusePrivatePaths({ turn }: Step, { listed }: OfferedTool, args: Record<string, Json>): void {
  if (!listed || !(turn.isGuest || turn.inRoom) || !isServerGiven(turn.config, listed.server, turn.workspace)) return;
  const workspace = new Workspace(turn.setup.workspaces.factsOf(turn));
  for (const path of PATH_ARGUMENTS.flatMap((name) => args[name] ?? [])) {
    if (
      typeof path === "string" &&
      workspace.isPrivate(resolvePath(path.trim().replace(/^["']|["']$/g, ""), workspace.dir))
    )
      throw new UserError(`${JSON.stringify(path)} ${REFUSALS.private}.`);
  }
}
