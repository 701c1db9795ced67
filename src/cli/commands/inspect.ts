import { once } from "node:events";
import { WebSocket } from "ws";
import { PAGE_PATH, SOCKET_PATH, toParams } from "../../../visualizations/inspector/protocol.ts";
import { UserError } from "../../errors.ts";
import { authorization, findGateway, gatewayAbsent, secretRefused } from "../client.ts";
import { print, type ReportOptions } from "../output.ts";

interface InspectOptions extends ReportOptions {
  port?: number;
  reveal?: boolean;
}

export async function inspect(sessionKey: string | undefined, options: InspectOptions): Promise<void> {
  const { reveal = false, json } = options;
  const gateway = findGateway(options);
  const params = toParams({ sessionKey, reveal });
  const socket = new WebSocket(`${gateway.url}/${SOCKET_PATH}?${params.toString()}`, {
    headers: authorization(gateway),
  });
  const ended = new Promise<never>((_, reject) => {
    socket.on("error", ({ message }) =>
      reject(message.endsWith("401") ? secretRefused(gateway) : gatewayAbsent(gateway)),
    );
    socket.on("close", (_code, reason) =>
      reject(new UserError(reason.toString() || "The connection to the gateway was lost.")),
    );
  });
  if (json) {
    socket.on("message", (data: Buffer) => process.stdout.write(`${data.toString()}\n`));
    // A reader such as `head` may leave first.
    await Promise.race([ended, once(process.stdout, "error")]);
    return;
  }

  // The first event shows that the link will work.
  await Promise.race([ended, once(socket, "message")]);
  socket.close();
  if (gateway.isGenerated && gateway.secret) params.set("token", gateway.secret);
  print(`Open the inspector at\n\n  ${gateway.url}/${PAGE_PATH}#${params.toString()}\n`);
  print("Once you agree there, your browser loads Stately's page from stately.ai and hands it the events.");
  print(reveal ? "They include message text and IDs." : "They hold no message text, and IDs are replaced by aliases.");
}
