import { ChannelError, type Destination } from "../contract.ts";

// Neither holds a space, comma or control character, so a name is always exactly one parameter of a command.
export const NICK = /^[\p{L}[\]\\`_^{|}][\p{L}\p{M}\p{N}[\]\\`_^{|}/-]*$/u;
export const ROOM = /^[#&+!][^\s,\p{Cc}]*$/u;

export function parseTarget(target: string): Destination {
  const name = target.trim().replace(/^(?:user|channel|group|room):/i, "");
  // A sender ID is a target too.
  const to = ROOM.test(name) ? name : name.replace(/!\S+@\S+$/, "");
  if (ROOM.test(to) || NICK.test(to)) return { to };
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not an IRC target: use #room or a nick`);
}
