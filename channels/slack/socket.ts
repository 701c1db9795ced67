import type { Socket } from "node:net";
import { SocketModeClient } from "@slack/socket-mode";
import { WebClient } from "@slack/web-api";
import { Agent, buildConnector } from "undici";
import { ChannelError, type ChannelLog, type Link } from "../contract.ts";
import { noAnswer, Refusal } from "../shared/http.ts";
import { type Route, targetOf } from "../shared/proxy/rules.ts";
import { NO_LOG, type SlackClient, toChannelError } from "./client.ts";
import type { Receiver } from "./receiver.ts";

/** The library pings three times in this span, and closes a connection that answers none. */
const PONG_TIMEOUT_MS = 15_000;
const APP_TOKEN = "appToken, which starts with xapp- and needs the scope connections:write";

interface Envelope {
  type: string;
  body: unknown;
  ack(answer?: object): Promise<void>;
}

function whyNoSocket(error: unknown): ChannelError {
  const failure = toChannelError(error, "apps.connections.open", APP_TOKEN);
  return failure instanceof Refusal ? new ChannelError("auth", `${failure.message}. Check ${APP_TOKEN}`) : failure;
}

/** Connects one WebSocket along a route. It keeps why that failed, which the library does not tell. */
class Dialler {
  readonly dispatcher: Agent;
  failure: Error | undefined;
  #socket: Socket | undefined;

  constructor(route: Route) {
    const direct = buildConnector({});
    this.dispatcher = new Agent({
      connect: (options, done) => {
        const connected = (socket: Socket): void => done(null, (this.#socket = socket));
        const failed = (error: Error): void => done((this.failure = error), null);
        const tunnel = route.tunnel?.(targetOf(new URL(`${options.protocol}//${options.host}`)));
        if (tunnel) tunnel.then(connected, failed);
        else direct(options, (error, socket) => (error ? failed(error) : connected(socket)));
      },
    });
  }

  /** Given a dispatcher, the library no longer cuts a socket that has stalled. */
  cut(): void {
    this.#socket?.destroy();
  }
}

/** Asks for a socket's address and does not use it, so no event is taken from a running gateway. */
export async function checkAppToken(appToken: string, client: SlackClient, signal: AbortSignal): Promise<void> {
  const api = new WebClient(appToken, { ...client.options(signal), logger: NO_LOG });
  await api.apps.connections.open().catch((error: unknown) => Promise.reject(whyNoSocket(error)));
}

/** Receives over one Socket Mode connection. Slack sends an event again unless it is acknowledged. */
export async function receiveOverSocket(
  appToken: string,
  client: SlackClient,
  log: ChannelLog,
  link: Link,
  receive: Receiver,
): Promise<void> {
  link.signal.throwIfAborted();
  const dialler = new Dialler(client.route);
  const socket = new SocketModeClient({
    appToken,
    logger: NO_LOG,
    autoReconnectEnabled: false,
    clientPingTimeout: PONG_TIMEOUT_MS,
    clientOptions: client.options(link.signal),
    dispatcher: dialler.dispatcher,
  });
  socket.on("slack_event", (envelope: Envelope) => {
    receive(envelope.body)
      .then((answer) => envelope.ack(answer))
      .catch((error: unknown) => {
        const result = envelope.type === "events_api" ? "Slack will send it again" : "its sender sees an error";
        log.warn(`A Slack event was not acknowledged, so ${result}: ${String(error)}`);
      });
  });
  const closed = new Promise((resolve) => socket.once("disconnected", resolve)).then(() => dialler.cut());
  link.signal.addEventListener("abort", () => void socket.disconnect(), { once: true });

  await socket.start().catch((error: unknown) => {
    if (dialler.failure) throw noAnswer("Slack's socket", dialler.failure);
    if (error === undefined) throw new ChannelError("transient", "Slack's socket closed before it said hello");
    throw whyNoSocket(error);
  });
  link.ready();
  link.alive();
  await closed;
}
