import { ChannelError, type Destination } from "../contract.ts";

const TARGET = /^(?:(users\/\d+)|(spaces\/[\w-]+)(\/threads\/[\w-]+)?)$/;

export function parseTarget(target: string): Destination {
  const [, user, space, thread] = TARGET.exec(target.trim()) ?? [];
  if (user !== undefined) return { to: user };
  if (space !== undefined) return { to: space, ...(thread !== undefined && { threadId: space + thread }) };
  const advice = "use spaces/<id>, spaces/<id>/threads/<id> or users/<number>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Google Chat target: ${advice}`);
}
