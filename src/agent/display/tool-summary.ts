import type { ToolCallPart, ToolResultMessage } from "../../../machines/transcript.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { textIn } from "../prompt/messages.ts";

const ARGUMENTS_LENGTH = 200;
const OUTPUT_LENGTH = 1000;

export function describeCall({ name, arguments: args }: ToolCallPart, withArguments: boolean): string {
  const detail = withArguments ? ` ${codeSpan(shortened(JSON.stringify(args), ARGUMENTS_LENGTH))}` : "";
  return `Running ${codeSpan(name)}${detail}`;
}

/** The output is indented into a code block, which nothing inside it can close. */
export function describeResult({ toolName, content, isError }: ToolResultMessage): string {
  const lines = shortened(textIn(content), OUTPUT_LENGTH).split(/\r\n?|\n/);
  return `${codeSpan(toolName)} ${isError ? "failed" : "returned"}:\n\n${lines.map((line) => `    ${line}`).join("\n")}`;
}
