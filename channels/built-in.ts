import type { ChannelDefinition } from "./contract.ts";
import { discord } from "./discord/definition.ts";
import { googlechat } from "./googlechat/definition.ts";
import { imessage } from "./imessage/definition.ts";
import { irc } from "./irc/definition.ts";
import { line } from "./line/definition.ts";
import { qqbot } from "./qqbot/definition.ts";
import { signal } from "./signal/definition.ts";
import { slack } from "./slack/definition.ts";
import { telegram } from "./telegram/definition.ts";
import { whatsapp } from "./whatsapp/definition.ts";

export const BUILT_IN_CHANNELS: readonly ChannelDefinition[] = [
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
