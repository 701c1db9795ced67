import { ChannelError, type Destination } from "../contract.ts";

const TARGET = /^(?:(?:user|group|room):)?([UCR][0-9a-fA-F]{32})$/;

export function parseTarget(target: string): Destination {
  const [, to] = TARGET.exec(target.trim()) ?? [];
  if (to !== undefined) return { to };
  const advice = "use a capital U (user), C (group) or R (room) and 32 hex digits";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a LINE target: ${advice}`);
}
