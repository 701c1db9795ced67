import { BUILT_IN_CHANNELS } from "../../channels/built-in.ts";
import { ChannelRegistry } from "../../channels/registry.ts";
import { unknownChannel } from "../config/channel-blocks.ts";
import type { LoadOptions } from "../config/load.ts";
import { UsageError } from "../errors.ts";
import type { Installation } from "../installation.ts";
import { WEBCHAT } from "../routing/subject.ts";

/** The flags that every command takes. */
export interface StateOptions {
  config?: string;
  stateDir?: string;
}

export const channels = new ChannelRegistry(BUILT_IN_CHANNELS);

export function sourceOf({ config, stateDir }: StateOptions): Omit<LoadOptions, "channels"> {
  return { configFlag: config, stateDirFlag: stateDir, env: process.env };
}

/** A misspelt channel would get an answer that looks right: the default agent, or nobody waiting. */
export function checkChannel({ config, registry }: Installation, channel: string): void {
  const problem = channel === WEBCHAT ? undefined : unknownChannel(config, registry, channel);
  if (problem) throw new UsageError(problem);
}
