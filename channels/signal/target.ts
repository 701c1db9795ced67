import { ChannelError, type Destination } from "../contract.ts";
import { phoneNumber } from "../shared/phone.ts";

export interface Recipient {
  kind: "phone" | "uuid" | "group" | "username";
  id: string;
}

const FORMS = [
  ["uuid", /^(?:uuid:)?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i],
  ["group", /^group:([A-Za-z\d+/]+=*)$/i],
  ["username", /^(?:username|u):([\w.]+)$/i],
] as const;

export function recipientOf(target: string): Recipient {
  const text = target.trim().replace(/^user:/i, "");
  const phone = phoneNumber(text);
  for (const [kind, pattern] of FORMS) {
    const id = pattern.exec(text)?.[1];
    if (id) return { kind, id: kind === "uuid" ? id.toLowerCase() : id };
  }
  if (phone) return { kind: "phone", id: phone };
  const advice = "use a number such as +15550001111, uuid:<id>, group:<id> or username:<name>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Signal target: ${advice}`);
}

export function parseTarget(target: string): Destination {
  const { kind, id } = recipientOf(target);
  return { to: kind === "phone" ? id : `${kind}:${id}` };
}
