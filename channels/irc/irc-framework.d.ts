// The part of irc-framework that is used here. The package has no types.
declare module "irc-framework" {
  export interface Line {
    command: string;
    params: string[];
    /** Empty if the server itself speaks. */
    nick: string;
  }

  export interface Said {
    nick: string;
    ident: string;
    hostname: string;
    target: string;
    /** The `@` of `@#room`. */
    group?: string;
    message: string;
    time?: number;
    tags: Record<string, string | undefined>;
    batch?: { type: string };
  }

  interface Options {
    host: string;
    port: number;
    tls: boolean;
    rejectUnauthorized: boolean;
    nick: string;
    username: string;
    gecos: string;
    password?: string;
    account: { account?: string; password?: string };
    version: string;
    auto_reconnect: boolean;
    ping_timeout: number;
    transport?: typeof import("irc-framework/src/transports/net.js").default;
  }

  type Middleware = (command: string, line: Line, text: string, client: Client, next: () => void) => void;

  export class Client {
    user: { nick: string };
    network: { isChannelName(name: string): boolean };
    connection: { end(lastLine?: string, destroy?: boolean): void };
    raw_middleware: { use(middleware: Middleware): void };
    connect(options: Options): void;
    raw(line: string): void;
    caseLower(name: string): string;
    caseCompare(a: string, b: string): boolean;
    on(event: "privmsg" | "action" | "ctcp request", listener: (said: Said) => void): this;
    on(event: "socket close", listener: (error: Error | false) => void): this;
  }
}

declare module "irc-framework/src/transports/net.js" {
  import type { Socket } from "node:net";

  export default class NetTransport {
    options: { host: string; tls: boolean };
    socket: Socket | null;
    incoming_buffer: Buffer;
    connect(): void;
    _onSocketCreate(options: object, socket: Socket): void;
  }
}
