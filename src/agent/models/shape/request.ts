import type { ModelMessage } from "../../../../machines/transcript.ts";
import { assistantText, userText } from "../../prompt/messages.ts";
import type { Facts } from "../facts/facts.ts";
import type { ModelRequest } from "../model.ts";
import { hasImages, shapeImages } from "./images.ts";
import { isBlank, type Reader, shapeParts } from "./parts.ts";
import { hasPdfs, shapePdfs } from "./pdfs.ts";
import { withCallsAsText } from "./plain.ts";
import { type ShapedTool, shapeTools } from "./tools.ts";

export interface ShapedRequest {
  system: string | undefined;
  messages: ModelMessage[];
  tools: ShapedTool[];
}

const OPENING = userText("[Earlier messages are not shown.]");
const BRIDGE = assistantText("[A new message came before I had answered.]", "gateway", "marker");
const CLOSING = userText("[Go on.]");

/** Makes roles alternate, start with the user and not end with the assistant, as many chat templates require. */
function shapeRoles(messages: readonly ModelMessage[], userAfterTool: boolean): ModelMessage[] {
  const shaped: ModelMessage[] = messages[0]?.role === "user" ? [] : [OPENING];
  for (const message of messages) {
    const last = shaped.at(-1);
    if (message.role === "user" && last?.role === "user") {
      shaped[shaped.length - 1] = { role: "user", content: [...last.content, ...message.content] };
    } else if (message.role === "assistant" && last?.role === "assistant") {
      shaped[shaped.length - 1] = { ...message, content: [...last.content, ...message.content] };
    } else {
      if (message.role === "user" && last?.role === "toolResult" && !userAfterTool) shaped.push(BRIDGE);
      shaped.push(message);
    }
  }
  if (shaped.at(-1)?.role === "assistant") shaped.push(CLOSING);
  return shaped;
}

/**
 * Turns any conversation into one that this model and its server accept. The APIs only change its notation. Earlier
 * messages come out the same way each time, so that a provider's cache holds.
 */
export async function shapeRequest(
  request: Pick<ModelRequest, "system" | "messages" | "tools">,
  reader: Reader,
  facts: Facts,
  warn: (warning: string) => void,
): Promise<ShapedRequest> {
  const system = isBlank(request.system) ? undefined : request.system.toWellFormed();
  let messages = facts.tools ? request.messages : request.messages.map(withCallsAsText);
  if (system && !facts.systemRole) messages = [userText(system), ...messages];
  if (hasPdfs(messages)) messages = shapePdfs(messages, facts);
  if (hasImages(messages)) messages = await shapeImages(messages, facts, warn);
  return {
    system: facts.systemRole ? system : undefined,
    messages: shapeRoles(shapeParts(messages, reader, facts.callId), facts.userAfterTool),
    tools: shapeTools(request.tools, facts, warn),
  };
}
