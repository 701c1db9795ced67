import { ChannelError, type Destination } from "../contract.ts";

export const SNOWFLAKE = /^\d{1,20}$/;

const TARGET =
  /^(?:(?:channel:)?(?<channel>\d{1,20})|<#(?<linked>\d{1,20})>|user:(?<user>\d{1,20})|<@!?(?<named>\d{1,20})>)$/i;

export function parseTarget(target: string): Destination {
  const { linked, named, channel = linked, user = named } = TARGET.exec(target.trim())?.groups ?? {};
  if (user !== undefined) return { to: `user:${user}` };
  if (channel !== undefined) return { to: `channel:${channel}` };
  const advice = "use channel:<id>, user:<id> or <@id>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Discord target: ${advice}`);
}
