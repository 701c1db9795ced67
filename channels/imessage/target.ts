import { ChannelError, type Destination } from "../contract.ts";
import { phoneNumber } from "../shared/phone.ts";

export const CHAT = /^(?:chat_id:[1-9]\d{0,14}|chat_(?:guid|identifier):\S+)$/;
const SERVICE = /^(imessage|sms|auto):/i;
const EMAIL = /^[^\s@:]+@[^\s@]+$/;

export function parseTarget(target: string): Destination {
  const [prefix = ""] = SERVICE.exec(target.trim()) ?? [];
  const rest = target.trim().slice(prefix.length).trim();
  if (CHAT.test(rest)) return { to: rest };
  const handle = EMAIL.test(rest) ? rest.toLowerCase() : phoneNumber(rest);
  if (handle) return { to: prefix.toLowerCase() + handle };
  const advice =
    "use a number such as +15550001111, an email address, chat_id:<n>, chat_guid:<g> or chat_identifier:<i>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not an iMessage target: ${advice}`);
}

/** The parameters by which imsg knows a chat or a person. */
export function selectorOf(to: string, defaultService: string): Record<string, string | number> {
  if (CHAT.test(to)) {
    const key = to.slice(0, to.indexOf(":"));
    const value = to.slice(to.indexOf(":") + 1);
    return { [key]: key === "chat_id" ? Number(value) : value };
  }
  return { to: to.replace(SERVICE, ""), service: SERVICE.exec(to)?.[1] ?? defaultService };
}
