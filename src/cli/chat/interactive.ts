import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface, emitKeypressEvents } from "node:readline";
import type { EventFrame } from "../../../visualizations/chat/protocol.ts";
import { messageOf } from "../../errors.ts";
import type { GatewayAddress } from "../client.ts";
import { ALREADY_USED, Choices } from "./choices.ts";
import { attach, type ChatOptions } from "./connection.ts";
import { Printer } from "./printer.ts";
import { PromptScreen, type Terminal } from "./screen.ts";

const HINT =
  "[Type to chat, also while a reply is being written. /help lists commands. Ctrl-C stops a run, or leaves.]";
const NOTHING_TO_STOP = new Set(["connecting", "reconnecting", "idle"]);

export async function chatInteractively(
  gateway: GatewayAddress,
  options: ChatOptions,
  keyboard: NodeJS.ReadableStream,
  terminal: Terminal,
): Promise<void> {
  // Left to set this up itself, readline takes a shortcut for pasted text and loses count of its rows.
  emitKeypressEvents(keyboard);
  const input = createInterface({ input: keyboard, output: terminal, terminal: true });
  const screen = new PromptScreen(input, terminal);
  const printer = new Printer(screen, true);
  const choices = new Choices();
  const complain = (error: unknown): void => printer.line(messageOf(error));

  const { client, attached, refused } = attach(gateway, options, {
    event(frame: EventFrame) {
      printer.print(frame);
      choices.follow(frame);
      if (frame.event !== "chat.state") return;
      screen.show({
        state: frame.payload.state,
        waiting: frame.payload.waiting.map(({ text, typed }) => typed ?? text),
      });
    },
    attached: () => printer.caughtUp(),
    disconnected() {
      if (screen.status.state !== "reconnecting") printer.line("[The gateway does not answer. Reconnecting.]");
      screen.show({ state: "reconnecting" });
    },
  });

  const unsent = new Map<string, string>();
  async function send(text: string): Promise<void> {
    if (text.trim() === "") return;
    const key = randomUUID();
    screen.show({ sending: [...unsent.set(key, text).values()] });
    await choices.send(client, text, key).then((runId) => runId ?? printer.line(ALREADY_USED), complain);
    unsent.delete(key);
    screen.show({ sending: [...unsent.values()] });
  }
  // Lines that are read together were pasted, and are one message.
  const lines: string[] = [];
  input.on("line", (line) => {
    if (lines.push(line) === 1) queueMicrotask(() => void send(lines.splice(0).join("\n")));
  });
  input.on("SIGINT", () =>
    NOTHING_TO_STOP.has(screen.status.state) ? input.close() : void client.abort().catch(complain),
  );

  try {
    await Promise.race([once(input, "close"), attached.then(() => printer.line(HINT)).then(() => refused)]);
  } finally {
    client.close();
    input.close();
    if (screen.status.state !== "connecting") terminal.write("\n");
  }
}
