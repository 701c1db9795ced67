import type { Socket } from "node:net";
import { Agent, buildConnector } from "undici";
import { type Route, targetOf } from "../shared/proxy/rules.ts";

/** Connects one WebSocket along a route. It keeps why that failed, which the library does not tell. */
export class Dialler {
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
