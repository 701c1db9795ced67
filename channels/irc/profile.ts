import { z } from "zod";
import { type AccountContext, ChannelError, type Environment } from "../contract.ts";
import { readOptionalCredential } from "../shared/credentials.ts";
import { routeOf } from "../shared/proxy/route.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { parseSettings } from "../shared/settings.ts";
import { ircSettings } from "./settings.ts";

/** RFC 1459 allows a client one line every two seconds. */
const LINE_INTERVAL_MS = 2000;

/** An account's settings, with the environment, its secrets and the defaults filled in. */
export interface Profile {
  host: string;
  port: number;
  tls: boolean;
  route: Route;
  nick: string;
  username: string;
  realname: string;
  password?: string;
  /** Each may be followed by its key. */
  rooms: string[];
  nickserv?: { service: string; account: string; password: string };
  lineIntervalMs: number;
  matchesNicks: boolean;
}

const VARIABLES: Record<string, (text: string) => unknown> = {
  host: String,
  port: Number,
  tls: (text) => z.stringbool().safeParse(text).data ?? text,
  nick: String,
  username: String,
  realname: String,
  channels: (text) => text.split(",").filter((room) => room.trim()),
};

function fromEnvironment(env: Environment): Record<string, unknown> {
  const entries = Object.entries(VARIABLES).flatMap(([key, read]): [string, unknown][] => {
    const text = env[`IRC_${key.toUpperCase()}`]?.trim();
    return text ? [[key, read(text)]] : [];
  });
  return Object.fromEntries(entries);
}

export async function readProfile(account: AccountContext): Promise<Profile> {
  const merged = { ...fromEnvironment(account.env), ...account.settings };
  const settings = parseSettings("IRC", ircSettings, { ...account, settings: merged });
  const { host, nick, tls = true, nickserv = {} } = settings;
  if (host === undefined || nick === undefined) {
    const advice = "set host and nick, or for the default account IRC_HOST and IRC_NICK";
    throw new ChannelError("auth", `IRC needs a server and a nick: ${advice}`);
  }

  const password = (key: string, variable: string): Promise<string | undefined> => {
    const flat = { ...merged, "nickserv.password": nickserv.password, "nickserv.passwordFile": nickserv.passwordFile };
    const credential = { platform: "IRC", name: "password", key, fileKey: `${key}File`, variable };
    return readOptionalCredential({ ...account, settings: flat }, credential);
  };
  const nickPassword = nickserv.enabled !== false && (await password("nickserv.password", "IRC_NICKSERV_PASSWORD"));
  return {
    host,
    port: settings.port ?? (tls ? 6697 : 6667),
    tls,
    route: await routeOf(account),
    nick,
    username: settings.username ?? "chartroom",
    realname: settings.realname ?? "Chartroom",
    password: await password("password", "IRC_PASSWORD"),
    rooms: settings.channels ?? [],
    nickserv: nickPassword
      ? { service: nickserv.service ?? "NickServ", account: nickserv.account ?? nick, password: nickPassword }
      : undefined,
    lineIntervalMs: settings.lineIntervalMs ?? LINE_INTERVAL_MS,
    matchesNicks: settings.dangerouslyAllowNameMatching === true,
  };
}
