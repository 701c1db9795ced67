import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { isFinal, type Verdict } from "../../../machines/fate.ts";
import { UserError } from "../../errors.ts";
import { ALREADY_USED, Choices } from "../chat/choices.ts";
import { attach, type ChatOptions } from "../chat/connection.ts";
import { chatInteractively } from "../chat/interactive.ts";
import { Printer } from "../chat/printer.ts";
import { plainScreen } from "../chat/screen.ts";
import { findGateway, type GatewayAddress } from "../client.ts";
import type { StateOptions } from "../state.ts";

/** Sends each line once the one before it has been dealt with, and prints only the answers. */
async function chatPiped(gateway: GatewayAddress, options: ChatOptions): Promise<void> {
  const printer = new Printer(plainScreen, false);
  const choices = new Choices();
  const verdicts = new Map<number, Verdict>();
  const news = new EventEmitter();
  const lost = new Promise<never>((_, reject) =>
    news.once("lost", () => reject(new UserError("The connection to the gateway was lost."))),
  );
  let isLive = false;
  const { client, attached } = attach(
    gateway,
    options,
    {
      event(frame) {
        choices.follow(frame);
        if (isLive || frame.event === "chat.state") printer.print(frame);
        if (frame.event !== "chat.fate") return;
        verdicts.set(frame.payload.runId, frame.payload);
        news.emit("fate");
      },
      attached() {
        isLive = true;
        printer.caughtUp();
      },
      disconnected: () => news.emit("lost"),
    },
    { isPatient: true },
  );

  const outcomeOf = async (runId: number): Promise<Verdict> => {
    const verdict = verdicts.get(runId);
    if (verdict && isFinal(verdict.fate)) return verdict.into === undefined ? verdict : outcomeOf(verdict.into);
    return once(news, "fate").then(() => outcomeOf(runId));
  };
  const converse = async (): Promise<void> => {
    await attached;
    for await (const line of createInterface({ input: process.stdin })) {
      if (line.trim() === "") continue;
      const runId = await choices.send(client, line, randomUUID());
      if (runId === undefined) {
        printer.line(ALREADY_USED);
        continue;
      }
      const { fate, reason } = await outcomeOf(runId);
      if (fate === "failed" || fate === "set_aside") throw new UserError(`The message was not answered: ${reason}`);
    }
  };
  await Promise.race([converse(), lost]).finally(() => client.close());
}

export function chat(options: ChatOptions & StateOptions & { port?: number }): Promise<void> {
  const { stdin, stdout } = process;
  const gateway = findGateway(options);
  return stdin.isTTY && stdout.isTTY ? chatInteractively(gateway, options, stdin, stdout) : chatPiped(gateway, options);
}
