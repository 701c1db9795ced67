import type { ToolCallPart } from "../../../machines/transcript.ts";
import type { Step } from "../steps/step.ts";
import { messageTool } from "./message-tool.ts";
import { isJsonObject } from "./results.ts";
import type { OfferedTool } from "./tool.ts";

/** The tools that policy lets a run use. A recovery is there to send one message, and gets nothing else. */
export async function toolsFor(step: Step): Promise<OfferedTool[]> {
  const policy = step.turn.tools;
  const others = step.run.purpose === "recovery" ? [] : await step.turn.setup.tools();
  return [messageTool(step), ...others].filter((tool) => policy.allows(tool).allowed);
}

/** Why a call will not be run, in words for the model. */
export function rejectionOf(call: ToolCallPart, tool: OfferedTool | undefined): string | undefined {
  if (!tool) return `There is no tool called ${JSON.stringify(call.name)} here.`;
  return isJsonObject(call.arguments) ? tool.check?.(call.arguments) : "The arguments must be a JSON object.";
}
