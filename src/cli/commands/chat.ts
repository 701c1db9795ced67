import type { ChatOptions } from "../chat/connection.ts";
import { chatInteractively } from "../chat/interactive.ts";
import { chatPiped } from "../chat/piped.ts";
import { findGateway } from "../client.ts";
import type { StateOptions } from "../state.ts";

export function chat(options: ChatOptions & StateOptions & { port?: number }): Promise<void> {
  const { stdin, stdout } = process;
  const gateway = findGateway(options);
  return stdin.isTTY && stdout.isTTY ? chatInteractively(gateway, options, stdin, stdout) : chatPiped(gateway, options);
}
