import type { ChatCall, ChatFile } from "./protocol.ts";

/** Where replies go through the message tool, its text is the answer that people get. */
export function sentBy({ name, arguments: given }: ChatCall): string | undefined {
  const sent = name === "message" && given instanceof Object && "message" in given ? given.message : undefined;
  return typeof sent === "string" ? sent : undefined;
}

export function describeFile({ fileName, mimeType }: ChatFile): string {
  return `The agent sent a file, which WebChat cannot show: ${fileName ?? mimeType}`;
}
