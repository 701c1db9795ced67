import type { Agent } from "node:https";
import { Browsers, DisconnectReason, makeWASocket, type SocketConfig, type WASocket } from "baileys";
import { z } from "zod";
import { type AccountContext, ChannelError, type ChannelLog } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import type { Route } from "../shared/proxy/rules.ts";
import type { Device } from "./device.ts";
import type { WhatsAppSettings } from "./settings.ts";

const CLIENT_TOO_OLD = 405;
const SESSION_DUMP = /^(?:Closing (?:open )?session|Opening session|Removing old closed session|Session already)/;

// libsignal prints whole sessions to the console, private keys and all, and has no switch for it.
for (const level of ["info", "warn"] as const) {
  const print = console[level];
  console[level] = (...parts: unknown[]) => {
    if (typeof parts[0] !== "string" || !SESSION_DUMP.test(parts[0])) print(...parts);
  };
}

/** WhatsApp does not take the version of its client that was announced. */
export class VersionRejected extends ChannelError {}

export function loginCommand({ accountId }: AccountContext): string {
  return `chartroom channels login whatsapp${accountId === "default" ? "" : ` --account ${accountId}`}`;
}

/** The status that Baileys gives its errors. */
export function statusOf(error: unknown): number | undefined {
  return z.object({ output: z.object({ statusCode: z.number() }) }).safeParse(error).data?.output.statusCode;
}

function whyClosed(error: Error | undefined, account: AccountContext): ChannelError {
  const status = statusOf(error);
  // Baileys keeps the network's own error as the data of its own.
  const { data } = (error ?? {}) as { data?: unknown };
  const closed = `WhatsApp closed the connection (${status}: ${withCauses(data instanceof Error ? data : error)})`;
  if (status === CLIENT_TOO_OLD) {
    const remedy = account.settings.webVersion
      ? "remove webVersion, or update it"
      : "update Baileys, or set webVersion";
    return new VersionRejected("auth", `${closed}. It does not take this version of its client: ${remedy}`);
  }
  const advice = new Map<number | undefined, string>([
    [DisconnectReason.loggedOut, `This device was unlinked: run "${loginCommand(account)} --force"`],
    [DisconnectReason.forbidden, "The number is banned or locked"],
    [DisconnectReason.connectionReplaced, "Another program is using this linked device: give each its own"],
  ]).get(status);
  return advice ? new ChannelError("auth", `${closed}. ${advice}`) : new ChannelError("transient", closed);
}

/** Only the words of warnings are kept. What Baileys logs beside them holds keys and people's messages. */
function loggerFor(log: ChannelLog): SocketConfig["logger"] {
  const ignore = (): void => {};
  const words = (first: unknown, second?: string): void =>
    log.debug(`Baileys: ${second ?? (typeof first === "string" ? first : "a warning")}`);
  const logger: SocketConfig["logger"] = {
    level: "warn",
    child: () => logger,
    trace: ignore,
    debug: ignore,
    info: ignore,
    warn: words,
    error: words,
  };
  return logger;
}

/** Baileys' handlers are async and nothing awaits them, so one bad frame would end the whole process. */
function catchHandlers({ ws }: WASocket, lifetime: Lifetime): void {
  for (const event of ws.eventNames()) {
    for (const handler of ws.listeners(event) as ((...args: unknown[]) => unknown)[]) {
      const run = async (args: unknown[]): Promise<unknown> => handler(...args);
      ws.off(event, handler).on(event, (...args: unknown[]) => void run(args).catch(lifetime.end));
    }
  }
}

type SocketOptions = Pick<WhatsAppSettings, "socketUrl"> &
  Pick<SocketConfig, "version"> &
  Partial<Pick<SocketConfig, "cachedGroupMetadata">>;

/** Connects a device for as long as `lifetime` lasts, and ends that with the reason if WhatsApp closes first. */
export function connect(
  account: AccountContext,
  { socketUrl, version, cachedGroupMetadata }: SocketOptions,
  device: Device,
  lifetime: Lifetime,
  { agent, dispatcher }: Route,
): WASocket {
  const socket = makeWASocket({
    auth: { creds: device.creds, keys: device.keys },
    logger: loggerFor(account.log),
    browser: Browsers.ubuntu("Chartroom"),
    // A device that shows as online silences the phone's notifications.
    markOnlineOnConnect: false,
    syncFullHistory: false,
    emitOwnEvents: false,
    // For the socket, for uploads and for the downloads that Baileys makes itself.
    agent: agent as Agent | undefined,
    fetchAgent: agent as Agent | undefined,
    options: { dispatcher },
    ...(socketUrl && { waWebSocketUrl: socketUrl }),
    ...(cachedGroupMetadata && { cachedGroupMetadata }),
    version,
  });
  catchHandlers(socket, lifetime);
  socket.ev.on("creds.update", () => {
    try {
      // By now the folder may belong to a newer connection.
      if (!lifetime.signal.aborted) device.saveCredentials();
    } catch (error) {
      lifetime.end(error);
    }
  });
  socket.ev.on("connection.update", ({ connection, lastDisconnect }) => {
    if (connection === "close") lifetime.end(whyClosed(lastDisconnect?.error, account));
  });
  lifetime.onEnd(() => void socket.end(undefined));
  return socket;
}
