import { ChannelError, type Destination } from "../contract.ts";
import { phoneNumber } from "../shared/phone.ts";

const GROUP_OR_HIDDEN = /^(?:\d+(?:-\d+)?@g\.us|\d+@lid)$/;

export function parseTarget(target: string): Destination {
  const text = target.trim().replace(/^(?:user|group):/i, "");
  if (GROUP_OR_HIDDEN.test(text)) return { to: text };
  const number = phoneNumber(text.replace(/(?::\d+)?@(?:s\.whatsapp\.net|c\.us)$/, "").replace(/^\+?/, "+"));
  if (number) return { to: number };
  const advice = "use a number such as +15550001111, or a group's <id>@g.us";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a WhatsApp target: ${advice}`);
}

export function jidOf(target: string): string {
  const { to } = parseTarget(target);
  return to.startsWith("+") ? `${to.slice(1)}@s.whatsapp.net` : to;
}
