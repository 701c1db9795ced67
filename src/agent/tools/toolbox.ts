import type { ToolCallPart } from "../../../machines/transcript.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import type { Step } from "../steps/step.ts";
import { attachmentTool } from "./attachment-tool.ts";
import { cronTool, offersCron } from "./cron-tool.ts";
import { handoffTool } from "./handoff-tool.ts";
import { messageTool } from "./message-tool.ts";
import { isJsonObject } from "./results.ts";
import type { OfferedTool } from "./tool.ts";
import { workspaceTools } from "./workspace-tools.ts";

async function allButMessage(step: Step): Promise<OfferedTool[]> {
  const { tools: policy, message, setup } = step.turn;
  const tools = await setup.tools();
  // A plugin may have had a tool of that name first.
  const unlessTaken = (tool: OfferedTool): OfferedTool[] =>
    tools.some(({ name }) => name === tool.name) ? [] : [tool];
  // The chat of a job or a webhook has a session of its own, which would go on answering.
  const { trigger } = step.turn.prompt;
  const isChatsOwn = !trigger || trigger.kind === "reminder";
  const handsOff = policy.names(handoffTool) && message.channel !== WEBCHAT && isChatsOwn;
  return [
    ...(handsOff ? unlessTaken(handoffTool) : []),
    ...tools,
    ...(offersCron(step.turn) ? unlessTaken(cronTool(step)) : []),
    ...workspaceTools(step).flatMap(unlessTaken),
    ...unlessTaken(attachmentTool(step)),
  ];
}

/** The tools that policy lets a run use. A recovery is there to send one message, and gets nothing else. */
export async function toolsFor(step: Step): Promise<OfferedTool[]> {
  const policy = step.turn.tools;
  const others = step.run.purpose === "recovery" ? [] : await allButMessage(step);
  return [messageTool(step), ...others].filter((tool) => policy.allows(tool).allowed);
}

/** Why a call will not be run, in words for the model. */
export function rejectionOf(call: ToolCallPart, tool: OfferedTool | undefined): string | undefined {
  if (!tool) return `There is no tool called ${JSON.stringify(call.name)} here.`;
  return isJsonObject(call.arguments) ? tool.check?.(call.arguments) : "The arguments must be a JSON object.";
}

/** The config key by which a call needs a person's approval, if one does. */
export function whatAsks({ turn }: Step, { arguments: args }: ToolCallPart, tool: OfferedTool): string | undefined {
  const isHarmless = tool.effect === "readOnly" || (isJsonObject(args) && tool.staysInChat?.(args) === true);
  return turn.tools.asks(tool, isHarmless) ?? tool.askedBy;
}
