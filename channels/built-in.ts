import { discord } from "./discord/definition.ts";
import { googlechat } from "./googlechat/definition.ts";
import { imessage } from "./imessage/definition.ts";
import { irc } from "./irc/definition.ts";
import { line } from "./line/definition.ts";
import type { Manual } from "./manual.ts";
import type { BuiltInChannel } from "./platform.ts";
import { qqbot } from "./qqbot/definition.ts";
import { signal } from "./signal/definition.ts";
import { slack } from "./slack/definition.ts";
import { telegram } from "./telegram/definition.ts";
import { whatsapp } from "./whatsapp/definition.ts";

export const BUILT_IN_CHANNELS: readonly BuiltInChannel[] = [
  telegram,
  discord,
  slack,
  line,
  googlechat,
  qqbot,
  irc,
  signal,
  imessage,
  whatsapp,
];

export async function loadManuals(): Promise<(Manual & { id: string })[]> {
  const loading = BUILT_IN_CHANNELS.map(async (channel) => ({ id: channel.id, ...(await channel.manual()).manual }));
  return (await Promise.all(loading)).sort((a, b) => a.position - b.position);
}
