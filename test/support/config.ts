import { ChannelRegistry } from "../../channels/registry.ts";
import { parseConfig } from "../../src/config/parse.ts";

/** A checked config from keys written as a user would write them. A platform's own keys need its definition. */
export function configOf(raw = {}, channels = new ChannelRegistry([])) {
  return parseConfig(raw, { channels }).config;
}
