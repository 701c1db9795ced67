import type { InboundMessage, PeerKind } from "../../machines/message.ts";
import type { Account } from "../config/accounts.ts";
import { isLoopback } from "../config/listener.ts";
import type { Config } from "../config/schema.ts";
import type { Installation } from "../installation.ts";
import { checkAccess } from "../rules/access/check-access.ts";
import type { Finding } from "./finding.ts";

/** An ID that no config lists. */
export const STRANGER = "\0";

const risk = (problem: string, fix: string): Finding => ({ severity: "warning", check: "access", problem, fix });

/** Asks the gateway's own access check about a stranger, so that defaults and inheritance count as they will. */
export function checkOpenPolicies({ config, registry }: Installation, { channel, id: accountId }: Account): Finding[] {
  const keyThatAdmits = (kind: PeerKind, more?: Partial<InboundMessage>): string | undefined => {
    const message = { channel, accountId, peer: { kind, id: STRANGER }, sender: { id: STRANGER }, ...more };
    const { outcome, key } = checkAccess(config, registry.traits(channel), message, { paired: false });
    return outcome === "admit" ? key : undefined;
  };
  const direct = keyThatAdmits("direct");
  const inRooms = keyThatAdmits("channel", { guildId: STRANGER });
  const findings: Finding[] = [];
  if (direct !== undefined) {
    const problem = `${direct} lets anyone on ${channel} send direct messages, and so use your model and its tools.`;
    findings.push(risk(problem, 'Unless the bot is public, set dmPolicy to "pairing", with no "*" in allowFrom.'));
  }
  if (inRooms !== undefined) {
    const problem = `${inRooms} lets anyone on ${channel} use the bot in any room that it is added to.`;
    const fix = 'Unless the bot is public, set groupPolicy to "allowlist", and list the rooms and senders by ID.';
    findings.push(risk(problem, fix));
  }
  return findings;
}

export function checkListener({ gateway = {} }: Config): Finding[] {
  const { bind, customBindHost = "", auth } = gateway;
  if (bind === "lan" || (bind === "custom" && !isLoopback(customBindHost.trim() || "localhost"))) {
    const problem = `gateway.bind is "${bind}" and the gateway has no TLS, so its secret and the chats cross the network in the clear.`;
    return [risk(problem, 'Unless that network is private, set it to "loopback" behind a reverse proxy with TLS.')];
  }
  if (auth?.mode !== "none") return [];
  const problem = 'gateway.auth.mode is "none", so every user and program on this machine can read and send as you.';
  return [risk(problem, "Remove that key, and the gateway makes a token of its own.")];
}
