import type { InboundMessage } from "../../machines/message.ts";

function fallbackText(message: InboundMessage): string {
  return message.CommandBody ?? message.RawBody ?? message.Body ?? "";
}

/** The current text for the model. */
export function agentText(message: InboundMessage): string {
  return message.BodyForAgent ?? fallbackText(message);
}

/** The text that is searched for commands and directives. */
export function commandText(message: InboundMessage): string {
  return message.BodyForCommands ?? fallbackText(message);
}
