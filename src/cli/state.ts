import { BUILT_IN_CHANNELS } from "../../channels/built-in.ts";
import { ChannelRegistry } from "../../channels/registry.ts";
import type { LoadOptions } from "../config/load.ts";

/** The flags that every command takes. */
export interface StateOptions {
  config?: string;
  stateDir?: string;
}

export const channels = new ChannelRegistry(BUILT_IN_CHANNELS);

export function sourceOf({ config, stateDir }: StateOptions): Omit<LoadOptions, "channels"> {
  return { configFlag: config, stateDirFlag: stateDir, env: process.env };
}
