import { isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { Client, type Line } from "irc-framework";
// oxlint-disable-next-line no-restricted-imports -- the library's src/, not ours
import NetTransport from "irc-framework/src/transports/net.js";
import { ChannelError, type ChannelLog, UnansweredError } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import type { Profile } from "./profile.ts";

/** Error numerics, and the three outside their range that also turn a message away. A taken nick is not about one. */
const REFUSAL = /^(?!433)(?:[45]\d\d|263|707|716)$/;
const RPL_USERHOST = "302";

export function inWords({ command, params }: Line): string {
  return `${command}: ${params.at(-1) ?? ""}`;
}

/** The library's own transport, over a socket that is connected already. It knows no HTTP proxy itself. */
function transportOver(tunnel: Socket): typeof NetTransport {
  return class extends NetTransport {
    override connect(): void {
      const { host, tls } = this.options;
      this.socket = tls ? connectTls({ socket: tunnel, host, servername: isIP(host) ? undefined : host }) : tunnel;
      this.incoming_buffer = Buffer.alloc(0);
      this._onSocketCreate(this.options, this.socket);
      // What the server said along with the proxy's answer is waiting in a paused socket.
      this.socket.resume();
    }
  };
}

/** One connection to a server. */
export class Wire {
  readonly client = new Client();
  readonly #watchers = new Set<(line: Line) => void>();
  /** Commands whose PING is not answered yet, oldest first. */
  readonly #unconfirmed: { token: string; refusal?: Line; settle(refusal?: Line): void }[] = [];
  #serial = 0;

  constructor(
    readonly lifetime: Lifetime,
    log: ChannelLog,
  ) {
    this.client.raw_middleware.use((_command, line, _text, _client, next) => {
      // The library throws on a line that lacks a parameter, from a handler that nothing else could catch.
      try {
        next();
        for (const watcher of this.#watchers) watcher(line);
      } catch (error) {
        log.warn(`Skipped an IRC ${line.command} line, which could not be read: ${String(error)}`);
      }
    });
    this.watch((line) => this.#confirm(line));
  }

  async connect({ host, port, tls, route, nick, username, realname, password, nickserv }: Profile): Promise<void> {
    const { client, lifetime } = this;
    const socket = await route.tunnel?.({ traffic: "tcp", host, port });
    if (lifetime.signal.aborted) return void socket?.destroy();
    client.on("socket close", (error) => {
      const cause = error ? `failed: ${withCauses(error)}` : "was closed";
      lifetime.end(new ChannelError("transient", `The connection to ${host}:${port} ${cause}`));
    });
    client.connect({
      ...(socket && { transport: transportOver(socket) }),
      host,
      port,
      tls,
      rejectUnauthorized: true,
      nick,
      username,
      gecos: realname,
      password,
      // Without an object here, the server's password would be tried for SASL.
      account: { account: nickserv?.account, password: nickserv?.password },
      // Answers to CTCP VERSION are not paced, so strangers could use them to have the bot thrown out.
      version: "",
      auto_reconnect: false,
      ping_timeout: 0,
    });
    lifetime.onEnd(() => {
      client.raw("QUIT");
      client.connection.end(undefined, true);
    });
  }

  watch(watcher: (line: Line) => void): void {
    this.#watchers.add(watcher);
  }

  /** The `nick!user@host` of whoever has a nick now. The reply marks an operator with `*`, and who is away with `-`. */
  async holderOf(nick: string): Promise<string | undefined> {
    let holder: string | undefined;
    const watcher = ({ command, params }: Line): void => {
      const [, name = "", address] = /^([^*=]+)\*?=[+-](\S+)/.exec(params.at(-1) ?? "") ?? [];
      if (command === RPL_USERHOST && this.client.caseCompare(name, nick)) holder = `${name}!${address}`;
    };
    this.watch(watcher);
    await this.command(`USERHOST ${nick}`).finally(() => this.#watchers.delete(watcher));
    return holder;
  }

  next(test: (line: Line) => boolean): Promise<Line> {
    const found = new Promise<Line>((resolve) => {
      const watcher = (line: Line): void => {
        if (!test(line)) return;
        this.#watchers.delete(watcher);
        resolve(line);
      };
      this.watch(watcher);
    });
    return this.lifetime.during(found);
  }

  /**
   * Gives a command and returns the server's refusal, if any. IRC is silent on success, but it works in order,
   * so the answer to a PING sent straight after shows that no refusal is still to come.
   */
  async command(text: string): Promise<Line | undefined> {
    this.lifetime.signal.throwIfAborted();
    const token = `sent${++this.#serial}`;
    const confirmed = new Promise<Line | undefined>((settle) => this.#unconfirmed.push({ token, settle }));
    this.client.raw(text);
    this.client.raw(`PING ${token}`);
    return this.lifetime.during(confirmed).catch(() => {
      throw new UnansweredError("The IRC connection ended before the server confirmed the line");
    });
  }

  #confirm(line: Line): void {
    const [oldest] = this.#unconfirmed;
    if (oldest && REFUSAL.test(line.command)) oldest.refusal ??= line;
    if (line.command !== "PONG") return;
    const answered = this.#unconfirmed.findIndex(({ token }) => token === line.params.at(-1));
    for (const entry of this.#unconfirmed.splice(0, answered + 1)) entry.settle(entry.refusal);
  }
}
