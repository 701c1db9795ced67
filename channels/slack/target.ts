import { ChannelError, type Destination } from "../contract.ts";

/** A message's ID, which is also that of the thread under it. */
export const TIMESTAMP = /^\d+\.\d+$/;

const USER = /^(?:user:([UW][A-Z0-9]+)|<@([UW][A-Z0-9]+)(?:\|[^>]*)?>)$/i;
/** A bare ID has a digit, which tells it from a name such as `general`. */
const CHANNEL = /^(?:(?:channel:|(?=.*\d))([A-Z][A-Z0-9]+)|<#([A-Z0-9]+)(?:\|[^>]*)?>)$/i;

export function parseTarget(target: string): Destination {
  for (const [kind, pattern] of Object.entries({ user: USER, channel: CHANNEL })) {
    const [, plain, tagged] = pattern.exec(target.trim()) ?? [];
    const id = plain ?? tagged;
    if (id !== undefined) return { to: `${kind}:${id.toUpperCase()}` };
  }
  const advice = "use channel:<id> or user:<id>, with an ID such as C0123ABCD and not a name";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Slack target: ${advice}`);
}
