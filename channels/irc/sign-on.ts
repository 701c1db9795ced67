import { setTimeout as sleep } from "node:timers/promises";
import type { Line } from "irc-framework";
import { ChannelError, type ChannelLog } from "../contract.ts";
import type { Profile } from "./profile.ts";
import { inWords, type Wire } from "./wire.ts";

const NO_SUCH_NICK = "401";
const END_OF_MOTD = "376";
const NO_MOTD = "422";
const NICK_IN_USE = "433";
const LOGGED_IN = "900";
const SPARE_NICKS = 3;
const NICKSERV_PATIENCE_MS = 10_000;

/** The numerics of permanent failures, and what to do about each. */
const FINAL = new Map([
  ["432", "Choose another nick"],
  ["464", "Check password"],
  ["465", "The server has banned this client"],
  ["902", "The NickServ account is locked"],
  ["904", "Check nickserv.password"],
]);

// Services have no numerics of their own, so success or failure is read from their text.
const ACCEPTED = /\b(?:now|already) (?:identified|logged in|recogni[sz]ed)|password accepted/i;
const REJECTED = /\b(?:invalid|incorrect) password|password incorrect|not (?:a )?registered|isn't registered|failed/i;

/** Resolves once the client is registered with the server and identified to services. */
export async function signOn(wire: Wire, profile: Profile, log: ChannelLog): Promise<void> {
  const seen = new Set<string>();
  wire.watch((line) => {
    seen.add(line.command);
    const problem = problemIn(line, seen.has("001"));
    if (problem) wire.lifetime.end(problem);
  });
  keepNick(wire, profile.nick, log);
  await wire.connect(profile);
  await wire.next(({ command }) => command === END_OF_MOTD || command === NO_MOTD);
  if (profile.nickserv && !seen.has(LOGGED_IN)) await identify(wire, profile.nickserv, log);
}

function problemIn(line: Line, isRegistered: boolean): ChannelError | undefined {
  const advice = isRegistered ? undefined : FINAL.get(line.command);
  if (advice) return new ChannelError("auth", `The IRC server refused the connection (${inWords(line)}). ${advice}`);
  if (line.command !== "ERROR") return undefined;
  // ngIRCd reports a wrong password with no numeric.
  const failure = !isRegistered && /password/i.test(inWords(line)) ? "auth" : "transient";
  return new ChannelError(failure, `The IRC server closed the connection (${inWords(line)})`);
}

/** After a broken connection the old session often still holds the nick. A spare is used until it is free. */
function keepNick(wire: Wire, wanted: string, log: ChannelLog): void {
  const { client } = wire;
  let spares = 0;
  let isRegistered = false;
  wire.watch(({ command, params, nick }) => {
    isRegistered ||= command === "001";
    if (command === NICK_IN_USE && !isRegistered) {
      if (++spares > SPARE_NICKS) wire.lifetime.end(new ChannelError("transient", `The nick ${wanted} is in use`));
      else client.raw(`NICK ${wanted}${"_".repeat(spares)}`);
    }
    if (!isRegistered || spares === 0 || client.caseCompare(client.user.nick, wanted)) return;
    if (command === "001") log.warn(`The nick ${wanted} is in use, so this account is ${client.user.nick} for now`);
    const isReleased = (command === "QUIT" || command === "NICK") && client.caseCompare(nick, wanted);
    if (isReleased || command === "PING" || isKeepAlive(command, params)) client.raw(`NICK ${wanted}`);
  });
}

/** The library's periodic PING carries the time. */
function isKeepAlive(command: string, params: string[]): boolean {
  return command === "PONG" && /^\d+$/.test(params.at(-1) ?? "");
}

/** For networks without SASL. Rooms for registered users can be joined only once this is done. */
async function identify(wire: Wire, nickserv: NonNullable<Profile["nickserv"]>, log: ChannelLog): Promise<void> {
  const { service, account, password } = nickserv;
  const says = ({ command, nick, params }: Line, words: RegExp): boolean =>
    command === "NOTICE" && wire.client.caseCompare(nick, service) && words.test(params.at(-1) ?? "");

  wire.client.raw(`PRIVMSG ${service} :IDENTIFY ${account} ${password}`);
  const verdict = await Promise.race([
    wire.next(
      (line) => [LOGGED_IN, NO_SUCH_NICK].includes(line.command) || says(line, ACCEPTED) || says(line, REJECTED),
    ),
    sleep(NICKSERV_PATIENCE_MS, undefined, { signal: wire.lifetime.signal }),
  ]);
  if (verdict && says(verdict, REJECTED)) {
    throw new ChannelError("auth", `${service} refused the account ${account}. Check nickserv.password`);
  }
  if (!verdict || verdict.command === NO_SUCH_NICK)
    log.warn(`${service} did not answer, so the nick is not identified`);
}
