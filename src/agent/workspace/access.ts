import { oncePer } from "../../config/setting.ts";
import { mainSessionKey } from "../../routing/session-key.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { accessKey, isOwnersChat, NO_ACCESS, type WorkspaceAccess } from "../../rules/workspace-access.ts";
import type { Step } from "../steps/step.ts";
import { accessFor } from "../turn.ts";

/** Who counts as an owner may have changed since the statechart let several people's messages share the run. */
function isShared({ turn, run, store }: Step, access: WorkspaceAccess): boolean {
  return run.inputs.some(
    ({ id, sender }) =>
      sender !== run.lead.sender &&
      accessKey(accessFor(turn.setup, turn.agentId, store.messages.contentOf(id))) !== accessKey(access),
  );
}

/** WebChat and a job can run in any session, and what they say there is shown to that chat's later turns. */
function isInOthersSession(step: Step): boolean {
  const { config, agentId, key, message, prompt, setup } = step.turn;
  const isFromOutside = message.channel === WEBCHAT || !message.sender || prompt.origin === "operator";
  const origin = isFromOutside && key !== mainSessionKey(config, agentId) ? step.session().origin : undefined;
  return origin !== undefined && !isOwnersChat(setup, origin);
}

/** What a step may have of the workspace: no more than everyone who is in its run. */
export const accessOf = oncePer((step: Step): WorkspaceAccess => {
  const access = step.turn.workspaceAccess;
  if (accessKey(access) === "") return access;
  if (isShared(step, access)) return NO_ACCESS;
  return access.isPrivate && isInOthersSession(step) ? { ...access, isPrivate: false } : access;
});
