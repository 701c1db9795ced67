import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../errors.ts";

// A flag can put the gateway on a port that the config does not name, so it leaves its address for other commands.
const fileIn = (stateDir: string): string => join(stateDir, "gateway.url");

export function publishAddress(stateDir: string, url: string): void {
  try {
    writeFileSync(fileIn(stateDir), `${url}\n`, { mode: 0o600 });
  } catch (error) {
    throw new UserError(`Cannot write ${fileIn(stateDir)}: ${messageOf(error)}`);
  }
}

export function withdrawAddress(stateDir: string): void {
  rmSync(fileIn(stateDir), { force: true });
}

export function publishedAddress(stateDir: string): string | undefined {
  return (existsSync(fileIn(stateDir)) && readFileSync(fileIn(stateDir), "utf8").trim()) || undefined;
}

/** The address at which this machine reaches a listener. */
export function localUrl(host: string, port: number): string {
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}
